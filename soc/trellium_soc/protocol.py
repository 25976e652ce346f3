"""What the host and the firmware server agree on. The server's `protocol.h` is generated from here."""

import struct
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from trellium.isa.registers import BUFFERS, Status

VERSION = 4
MAX_DATA_BYTES = 2048
TOKEN_BYTES = 8
SEED_BYTES = 32

# Sequence number, command, and a span's offset and length.
REQUEST = struct.Struct("<BBII")
# Protocol version, the identity of the core that the firmware is for, and the arena's address and size.
HELLO = struct.Struct("<4I")


class Command(IntEnum):
    HELLO = 0
    WRITE = 1
    READ = 2
    CLEAR = 3
    RUN = 4
    SEED = 5
    CLOSE = 6


class Reply(IntEnum):
    OK = 0
    DAMAGED_FRAME = 1
    BAD_REQUEST = 2
    NO_SESSION = 3


class Function(IntEnum):
    """A user's image, the function of the C library with this name, or the server's Monte Carlo loop."""

    IMAGE = 0
    ML_KEM_KEYGEN = 1
    ML_KEM_KEYGEN_DERAND = 2
    ML_KEM_ENCAPS = 3
    ML_KEM_ENCAPS_DERAND = 4
    ML_KEM_DECAPS = 5
    ML_KEM_CHECK_PUBLIC_KEY = 6
    ML_KEM_CHECK_PRIVATE_KEY = 7
    ML_DSA_KEYGEN = 8
    ML_DSA_KEYGEN_DERAND = 9
    ML_DSA_PUBLIC_KEY = 10
    ML_DSA_SIGN = 11
    ML_DSA_SIGN_DERAND = 12
    ML_DSA_SIGN_DETERMINISTIC = 13
    ML_DSA_VERIFY = 14
    ML_DSA_BEGIN_MU = 15
    SHA3_DIGEST_CUSTOM = 16
    SHA3_BEGIN_CUSTOM = 17
    SHA3_ABSORB = 18
    SHA3_SQUEEZE = 19
    SHA3_FINISH = 20
    SHA3_MONTE_CARLO = 21
    RANDOM_BYTES = 22
    KEM_KEYGEN = 23
    KEM_KEYGEN_DERAND = 24
    KEM_ENCAPS = 25
    KEM_ENCAPS_DERAND = 26
    KEM_DECAPS = 27
    SIGNATURE_KEYGEN = 28
    SIGNATURE_KEYGEN_DERAND = 29
    SIGNATURE_SIGN = 30
    SIGNATURE_SIGN_DERAND = 31
    SIGNATURE_VERIFY = 32
    RLIZARD_KEYGEN = 33
    RLIZARD_KEYGEN_DERAND = 34
    RLIZARD_ENCAPS = 35
    RLIZARD_ENCAPS_DERAND = 36
    RLIZARD_DECAPS = 37


class Span(NamedTuple):
    """Bytes of the arena."""

    offset: int
    length: int


NOTHING = Span(0, 0)


class Report(NamedTuple):
    status: Status
    core_cycles: int
    call_cycles: int
    retries: int


# A job in the arena is these words, the report's, the entropy's span, and the buffers' spans.
JOB_WORDS = ("function", "parameter_set", "form", "identity", "outputs", "buffer_count", "cycle_limit")
JOB = struct.Struct(f"<{len(JOB_WORDS)}I{4 * len(Report._fields)}x{2 * (1 + BUFFERS)}I")
REPORT = struct.Struct(f"<{4 * len(JOB_WORDS)}x{len(Report._fields)}I{8 * (1 + BUFFERS)}x")

# What comes before the code of a set that is not in the ROM: its `draw_bytes`, and its buffers' extents.
UPLOAD = struct.Struct(f"<I{BUFFERS - 1}I")

DEFAULT_CYCLE_LIMIT = 100_000


@dataclass(frozen=True)
class Job:
    """One call. `buffers` are in the order of the C function's arguments. An ML-DSA message is two of
    them, its data and its context, and `form`. Unless `entropy` is empty, it stands in for the generator.

    For an image, buffer 0 is the code, `outputs` has a bit for each buffer that it writes, `identity` is that
    of the core it was built for, and the firmware aborts it after `cycle_limit` cycles. A `KEM` or
    `SIGNATURE` function has `identity` too, and its program in the last buffer, after an `UPLOAD`. So has
    an `RLIZARD` one, whose decapsulation has `decrypt` in the buffer before, and `encrypt` in the last.
    """

    function: Function
    buffers: tuple[Span, ...] = ()
    parameter_set: int = 0
    form: int = 0
    entropy: Span = NOTHING
    identity: int = 0
    outputs: int = 0
    cycle_limit: int = DEFAULT_CYCLE_LIMIT

    @property
    def buffer_count(self) -> int:
        return len(self.buffers)

    def __bytes__(self) -> bytes:
        spans = [self.entropy, *self.buffers, *[NOTHING] * (BUFFERS - self.buffer_count)]
        return JOB.pack(
            *(getattr(self, name) for name in JOB_WORDS), *(word for span in spans for word in span)
        )


def read_reports(table: bytes) -> list[Report]:
    return [Report(Status(status), *counts) for status, *counts in REPORT.iter_unpack(table)]


CHAIN_CUSTOMISATION_BYTES = 18


class Chain(NamedTuple):
    """A Monte Carlo test between two checkpoints, which are `links` hashes apart. Lengths are in bytes.

    After each hash the next length is `shortest + tail % modulus // divisor * step`, where `tail` is the
    output's last two bytes, big-endian.
    """

    links: int
    next_length: int
    shortest: int
    modulus: int = 1
    divisor: int = 1
    step: int = 1
    last_length: int = 0
    customisation_length: int = 0
    customisation: bytes = b""


CHAIN = struct.Struct(f"<{len(Chain._fields) - 1}I{CHAIN_CUSTOMISATION_BYTES}s2x")
