"""The random generator as the manual describes it."""

import hashlib

KEY_BYTES, LONGEST_OUTPUT = 32, 104


def generator_key(key, entropy):
    """The key after `entropy` is mixed in."""
    return hashlib.shake_256(key + hashlib.shake_256(entropy).digest(KEY_BYTES)).digest(KEY_BYTES)


def draw(key, length):
    """The next key, and the output."""
    output = b""
    while len(output) < length:
        block = hashlib.shake_256(key).digest(KEY_BYTES + LONGEST_OUTPUT)
        key, output = block[:KEY_BYTES], output + block[KEY_BYTES:]
    return key, output[:length]
