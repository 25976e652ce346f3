"""The random generator as the manual describes it."""

import hashlib

KEY_BYTES, POOL_BYTES = 32, 224


class Generator:
    def __init__(self, entropy, key=bytes(KEY_BYTES)):
        self.key = key
        self.mix(entropy)

    def _advance(self, digest=b""):
        block = hashlib.shake_256(self.key + digest).digest(KEY_BYTES + POOL_BYTES)
        self.key, self.pool = block[:KEY_BYTES], block[KEY_BYTES:]

    def mix(self, entropy):
        self._advance(hashlib.shake_256(entropy).digest(KEY_BYTES))

    def draw(self, length):
        output = b""
        while len(output) + len(self.pool) < length:
            output += self.pool
            self._advance()
        rest = length - len(output)
        output, self.pool = output + self.pool[:rest], self.pool[rest:]
        return output
