"""NIST's generator of known-answer tests: its random source, and the cases of its `.rsp` files."""

from collections.abc import Iterator
from dataclasses import replace

from Crypto.Cipher import AES

from trellium.isa.registers import Status

from .calls import Call
from .device import Device
from .families import Kem, Signature, decapsulation, require_agreement
from .ml_dsa import Message

KEY_BYTES = 32
SEED_BYTES = KEY_BYTES + AES.block_size
MESSAGE_STEP_BYTES = 33

Case = dict[str, int | bytes]


class Drbg:
    """SP 800-90A's CTR_DRBG with AES-256 and no derivation function."""

    def __init__(self, seed: bytes) -> None:
        self._state = bytes(SEED_BYTES)
        self._state = self._encrypt(seed)

    def _encrypt(self, data: bytes) -> bytes:
        key, counter = self._state[:KEY_BYTES], int.from_bytes(self._state[KEY_BYTES:])
        first = (counter + 1) % (1 << 8 * AES.block_size)
        return AES.new(key, AES.MODE_CTR, nonce=b"", initial_value=first).encrypt(data)

    def read(self, length: int) -> bytes:
        stream = self._encrypt(bytes(length + -length % AES.block_size + SEED_BYTES))
        self._state = stream[-SEED_BYTES:]
        return stream[:length]

    def outputs(self, device: Device, call: Call) -> tuple[bytes, ...]:
        """Of a plain form, with this as its `randombytes`. A way to draw that is too short runs out."""
        start = self._state
        for lengths in call.draws or [[call.random_bytes]]:
            self._state = start
            result = device.call(replace(call, entropy=b"".join(map(self.read, filter(None, lengths)))))
            if result.status != Status.NO_ENTROPY:
                break
        return result.checked()


def _exchange(device: Device, kem: Kem, random: Drbg) -> Case:
    pk, sk, *_ = random.outputs(device, kem.keygen())
    ct, ss = random.outputs(device, kem.encaps(pk))
    require_agreement(kem, ss, random.outputs(device, decapsulation(kem, pk, sk, ct))[0])
    return {"pk": pk, "sk": sk, "ct": ct, "ss": ss}


def _signature(device: Device, dsa: Signature, random: Drbg, text: bytes) -> Case:
    pk, sk = random.outputs(device, dsa.keygen())
    (signature,) = random.outputs(device, dsa.sign(sk, Message(text)))
    device.outputs(dsa.verify(pk, Message(text), signature))
    signed = signature + text
    return {"mlen": len(text), "msg": text, "pk": pk, "sk": sk, "smlen": len(signed), "sm": signed}


def cases(device: Device, scheme: Kem | Signature, count: int) -> Iterator[str]:
    """The text of each case."""
    requests = Drbg(bytes(range(SEED_BYTES)))
    for number in range(count):
        seed = requests.read(SEED_BYTES)
        case: Case = {"count": number, "seed": seed}
        if isinstance(scheme, Kem):
            case |= _exchange(device, scheme, Drbg(seed))
        else:
            case |= _signature(device, scheme, Drbg(seed), requests.read(MESSAGE_STEP_BYTES * (number + 1)))
        yield "".join(
            f"{name} = {value.hex().upper() if isinstance(value, bytes) else value}\n"
            for name, value in case.items()
        )
