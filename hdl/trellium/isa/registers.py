"""The register map and the status codes. The gateware, the C header and the manual all come from here."""

from dataclasses import dataclass
from enum import IntEnum

BUFFERS = 8
PROGRAM_BUFFER = 0
LENGTH_BITS = 24


class Status(IntEnum):
    """How an operation ended. The core reports the codes below 16; the C library adds the others."""

    meaning: str

    def __new__(cls, code: int, meaning: str = "") -> Status:
        member = int.__new__(cls, code)
        member._value_ = code
        member.meaning = meaning
        return member

    OK = 0, "success"
    ABORTED = 1, "the operation was aborted"
    BAD_INSTRUCTION = 2, "the program holds an unknown or impossible instruction"
    BUS_ERROR = 3, "the bus answered a transfer with an error"
    BAD_ACCESS = 4, "the program went outside a buffer, or against its direction"
    BAD_PUBLIC_KEY = 5, "the public key holds a coefficient that is out of range"
    BAD_PRIVATE_KEY = 6, "the private key does not match its own hash, or has a coefficient out of range"
    CHECK_FAILED = 7, "a check in the program failed"
    BAD_SIGNATURE = 8, "the signature is not valid"
    TOO_MANY_ATTEMPTS = 9, "no attempt at signing passed its checks"
    BAD_LENGTH = 16, "a buffer has the wrong length"
    OVERLAP = 17, "an output overlaps another buffer"
    BUSY = 18, "another operation is still running"
    NO_ENTROPY = 19, "the random source failed"
    WRONG_CORE = 20, "the core is not the one that the program was built for"


STATUS_BITS = 4


@dataclass(frozen=True)
class Field:
    name: str
    offset: int
    width: int
    meaning: str

    @property
    def bits(self) -> slice:
        return slice(self.offset, self.offset + self.width)

    @property
    def mask(self) -> int:
        return ((1 << self.width) - 1) << self.offset


@dataclass(frozen=True)
class Register:
    """A 32-bit register at byte `offset`, or `count` of them, `stride` bytes apart."""

    name: str
    offset: int
    access: str
    fields: tuple[Field, ...]
    count: int = 1
    stride: int = 4

    def __getitem__(self, name: str) -> Field:
        return {field.name: field for field in self.fields}[name]

    def address(self, index: int = 0) -> int:
        return self.offset + index * self.stride


IDENTITY = Register(
    "identity", 0x00, "read", (Field("value", 0, 32, "A digest of the instruction set and the profile"),)
)
CONTROL = Register(
    "control",
    0x04,
    "write",
    (
        Field("start", 0, 1, "Runs the program in buffer 0, after any wipe. Ignored while busy"),
        Field("abort", 1, 1, "Stops the program, with status `ABORTED`. Ignored unless busy"),
        Field("acknowledge", 2, 1, "Clears `done`, and so the interrupt"),
    ),
)
STATE = Register(
    "state",
    0x08,
    "read",
    (
        Field("busy", 0, 1, "From `start` until the program ends"),
        Field("done", 1, 1, "From the program's end until `start` or `acknowledge`"),
        Field("wiping", 2, 1, "The core is clearing what the last program left"),
        Field("status", 8, STATUS_BITS, "How the last program ended"),
    ),
)
INTERRUPT = Register(
    "interrupt", 0x0C, "read, write", (Field("enable", 0, 1, "The interrupt line follows `done`"),)
)
CYCLES = Register("cycles", 0x10, "read", (Field("value", 0, 32, "Cycles from the last `start` to `done`"),))
RETRIES = Register(
    "retries",
    0x14,
    "read",
    (Field("value", 0, 16, "How often the last program ran `cancel`: its failed attempts"),),
)
BUFFER_BASE = Register(
    "buffer_base",
    0x40,
    "write",
    (
        Field(
            "address", 0, 32, "Any byte address; buffer 0's is at a word of the DMA's bus. Ignored while busy"
        ),
    ),
    count=BUFFERS,
    stride=8,
)
BUFFER_EXTENT = Register(
    "buffer_extent",
    0x44,
    "write",
    (
        Field("length", 0, LENGTH_BITS, "Bytes. Returns to 0 when a program ends. Ignored while busy"),
        Field("output", 31, 1, "1 if the core may only write the buffer, 0 if it may only read it"),
    ),
    count=BUFFERS,
    stride=8,
)

REGISTERS = (IDENTITY, CONTROL, STATE, INTERRUPT, CYCLES, RETRIES, BUFFER_BASE, BUFFER_EXTENT)
REGION_BYTES = 0x80
