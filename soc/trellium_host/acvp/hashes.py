"""ACVP's questions about SHA-3, SHAKE and cSHAKE."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from trellium_soc.protocol import CHAIN, Chain

from ..device import Device
from ..sha3 import Sha3
from .case import Case, Question, Readers
from .vector_set import Json

ALGORITHMS = (
    "SHA3-224",
    "SHA3-256",
    "SHA3-384",
    "SHA3-512",
    "SHAKE-128",
    "SHAKE-256",
    "CSHAKE-128",
    "CSHAKE-256",
)
CHECKPOINTS = 100
LINKS = 1000
SHAKE_MESSAGE_BYTES = 16
TAIL_BYTES = 2


@dataclass(frozen=True)
class MonteCarlo:
    """Each message is the last output, cut or padded to `message_bytes`. The firmware runs from one
    checkpoint to the next."""

    function: Sha3
    seed: bytes
    message_bytes: int
    start: Chain

    def checkpoints(self, device: Device) -> Iterator[Json]:
        chain, output = self.start, self.seed
        while True:
            message = output[: self.message_bytes].ljust(self.message_bytes, b"\0")
            state, padded = device.outputs(self.function.monte_carlo(chain, message, self.start.next_length))
            chain = Chain(*CHAIN.unpack(state))
            output = padded[: chain.last_length]
            yield {"md": output.hex().upper()} | (
                {} if self.function.digest_bytes else {"outLen": 8 * len(output)}
            )

    def __call__(self, device: Device) -> Json:
        return {"resultsArray": list(islice(self.checkpoints(device), CHECKPOINTS))}


def _monte_carlo(case: Case, function: Sha3, seed: bytes) -> MonteCarlo:
    if length := function.digest_bytes:
        # The versions differ only in the seed's length.
        case.choice("mctVersion", ("standard", "alternate"), "standard")
        return MonteCarlo(function, seed, len(seed), Chain(LINKS, length, length))
    case.choice("mctVersion", ("standard",), "standard")
    shortest = case.whole_bytes("minOutLen", least=TAIL_BYTES)
    longest = case.whole_bytes("maxOutLen", least=shortest)
    chain = Chain(LINKS, longest, shortest, modulus=longest - shortest + 1)
    if function.customisable:
        if case.flag("hexCustomization", False):
            raise case.error("Monte Carlo tests with hexCustomization are not supported")
        # cSHAKE's test picks its lengths in bits.
        step = case.whole_bytes("outLenIncrement", least=1)
        chain = chain._replace(modulus=8 * (longest - shortest) + 1, divisor=8 * step, step=step)
    return MonteCarlo(function, seed, SHAKE_MESSAGE_BYTES, chain)


def _strings(case: Case) -> list[bytes]:
    """cSHAKE's N and S."""

    def encoded(name: str) -> bytes:
        return case.bounded(name, case.text(name, "").encode(errors="replace"), most=1024)

    if case.flag("hexCustomization", False):
        return [
            encoded("functionName"),
            case.hex("customizationHex" if "customizationHex" in case.fields else "customization", most=1024),
        ]
    return [encoded("functionName"), encoded("customization")]


def _hashing(case: Case) -> Question:
    function = Sha3(case.text("algorithm"), case.profile)
    if case.fields.get("testType") == "LDT":
        raise case.error("large data tests (LDT) hash gigabytes, and are not supported in simulation")
    test = case.choice("testType", ("AFT", "VOT", "MCT"))
    length = case.whole_bytes("len")
    # Older prompts write the empty message as one zero byte.
    message = case.hex("msg", length) if length else b""
    if test == "MCT":
        return _monte_carlo(case, function, message)
    if function.digest_bytes:
        return case.ask(function.digest(message, function.digest_bytes), "md")
    length = case.whole_bytes("outLen")
    call = function.digest(message, length, *(_strings(case) if function.customisable else ()))
    more = {} if case.fields.get("revision") == "FIPS202" else {"outLen": 8 * length}
    return case.ask(call, "md", **more)


READERS: Readers = {(algorithm, ""): _hashing for algorithm in ALGORITHMS}
