"""The instruction table. The encoder, the decoder's layout, the disassembler and the manual come from it."""

from dataclasses import dataclass, replace
from enum import Flag, IntEnum, auto
from functools import reduce
from operator import or_
from typing import Any

from .registers import BUFFERS, STATUS_BITS, Status

INSTRUCTION_BYTES = 8
STREAM_BYTES = 8
STREAM_BITS = 8 * STREAM_BYTES
CALL_DEPTH = 2
# The most bytes that `span` measures out.
SPAN_BYTES = 2048
# `ball`, `scatter` and `gather` work on an array of this many bytes, and a list of positions that follows it.
ARRAY_BYTES = 256
LIST_BYTES = 128
# A window is made of groups of so many coefficients, which are whole rows for any number of lanes.
GROUP = 16
DRAW_BYTES = 3
# The convolver takes a magnitude of SMALL_BITS with SMALL_OFFSET added, or terms, times a factor.
SMALL_BITS = 5
SMALL_OFFSET = 1 << SMALL_BITS
TERM_BYTES = 2
FACTOR_BITS = 13
DENSE_SUM_BITS = 27
SPARSE_SUM_BITS = 12
# Of each of a group's coefficients, which make Trivium's key.
SEED_BITS = 5


class ProgramError(ValueError):
    """A program that cannot be built or encoded."""


class Option(Flag):
    """Gateware that the standards do not need."""

    NONE = 0
    WINDOWS = auto()
    MIRROR = auto()
    LOGIC = auto()
    SCALARS = auto()
    SAMPLERS = auto()
    CONVOLVER = auto()


class Unit(IntEnum):
    """Who runs an instruction. Up to LANES, the value is the number of its first queue."""

    DMA = 0
    ABSORB = 1
    UNPACK = 2
    PACK = 3
    LANES = 4
    SEQUENCER = -1


class Accumulate(IntEnum):
    NONE = 0
    ADD = 1
    SUBTRACT = 2


class Spread(IntEnum):
    NONE = 0
    EVEN = 1
    ODD = 2


class End(IntEnum):
    MORE = 0
    PAD = 1
    SAVE = 2


class Map(IntEnum):
    REDUCE = 0
    REJECT = 1
    BINOMIAL = 2
    CENTRE = 3
    SMALL = 4
    BOUNDED = 5


REJECTING_MAPS = (Map.REJECT, Map.SMALL, Map.BOUNDED)


class Bitwise(IntEnum):
    AND = 0
    OR = 1
    XOR = 2


class Operator(IntEnum):
    AND = 0
    OR = 1
    XOR = 2
    MOVE = 3
    ADD = 4
    SUBTRACT = 5
    LESS = 6
    MULTIPLY = 7
    LEFT = 8
    RIGHT = 9


class Sign(IntEnum):
    PLUS = 0
    MINUS = 1
    DRAWN = 2


class Feed(IntEnum):
    FACTOR = 0
    SMALL = 1
    TERMS = 2
    SEED = 3


class Sink(IntEnum):
    WRITE = 0
    COMPARE = 1
    IF_SET = 2
    IF_CLEAR = 3


@dataclass(frozen=True)
class Operand:
    name: str
    offset: int
    width: int
    meaning: str
    choices: type[IntEnum] | None = None
    option: Option = Option.NONE

    @property
    def mask(self) -> int:
        return ((1 << self.width) - 1) << self.offset


OPCODE = Operand("opcode", 0, 6, "Which instruction")
# An absorb has no other bit left. So an instruction that has a channel takes two opcodes, 32 apart.
CHANNEL = Operand("channel", 5, 1, "Which sponge, or which of the units around it")
COUNTER = Operand("counter", 6, 2, "A counter that is added to `value`, modulo 2^24; 0 for none")
VALUE = Operand("value", 40, 24, "A number")
D = Operand("d", 8, 7, "A polynomial slot")
A = Operand("a", 15, 7, "A polynomial slot")
B = Operand("b", 22, 7, "A polynomial slot")
C = Operand("c", 29, 7, "A polynomial slot")
THREAD = Operand("thread", 36, 2, "Which of the lanes' queues")
ACCUMULATE = Operand("accumulate", 38, 2, "Whether slot `c` takes part, and with which sign", Accumulate)
SPREAD = Operand("spread", 40, 2, "Narrow only: use one coefficient of each pair of `b` for both", Spread)
SCALAR = Operand("scalar", 22, 1, "1 to take the scalar register in place of `value`, or of a factor of 1")
AMOUNT = Operand("amount", 22, 5, "A power of two to divide by, at most a coefficient's width")
TABLE = Operand("table", 40, 12, "A table's first row in the twiddle RAM, a multiple of its size")
ADDRESS = Operand("address", 29, 11, "A place in the scratch RAM, in words of 8 bytes")
LENGTH = Operand("length", 8, 12, "Bytes; 4095 stands for what the last `span` measured")
SPANNED = (1 << LENGTH.width) - 1
BUFFER = Operand("buffer", 20, (BUFFERS - 1).bit_length(), "One of the caller's buffers; 0 is the program")
RATE = Operand("rate", 20, 5, "The sponge's rate, in words of 8 bytes")
TAIL = Operand("tail", 25, 2, "How many bytes of `value` follow the data")
END = Operand("end", 27, 2, "Whether the message goes on, is padded, or is left unpermuted to be read", End)
WIDTH = Operand("width", 15, 5, "Bits in a field")
MAP = Operand("map", 20, 3, "How a field becomes a coefficient", Map)
FLAG = Operand("flag", 23, 2, "One of three flags; 0 for none")
LAST = Operand("last", 25, 1, "1 to free the sponge for the next message")
DROP = Operand("drop", 26, 3, "Top bits of a field that are ignored")
SINK = Operand("sink", 26, 2, "Write, compare and set `flag` on a difference, or write if `flag` is so", Sink)
STATUS = Operand("status", 8, STATUS_BITS, "How the program ends", Status)
TARGET = Operand("target", 8, 15, "An instruction's number")
OVER = Operand("over", 23, BUFFER.width, "One of the caller's buffers")
CENTRED = Operand("centred", 28, 1, "Wide only: 1 to pack `value` less each coefficient, plus q if negative")
DOWN = Operand("down", 27, 1, "1 to round ties down, 0 to round them up")
WEIGHT = Operand("weight", 8, 7, "How many positions: tau, or at most omega")
ROWS = Operand("rows", 15, 4, "How many polynomials a hint is for, at most 8")
INTO = Operand("into", 8, 2, "The counter to write, 1 to 3")
LOG_N = Operand("log_n", 8, 4, "A polynomial has 2^`log_n` coefficients")
NARROW = Operand("narrow", 12, 1, "1 for two 12-bit coefficients in a word, 0 for one of 24 bits")
SHIFT = Operand("shift", 8, 5, "The modulus's bit length, less 2")
RECIPROCAL = Operand("reciprocal", 13, 26, "(2^(`shift` + 27) - 1) / q, rounded down")
FIRST = Operand("first", 8, 7, f"A window's first group of {GROUP} coefficients")
GROUPS = Operand("groups", 15, 8, "How many groups a window has")
SOURCE = Operand("source", 23, 7, "The group where the lanes start to read slot `a`")
EXTENT = Operand("extent", 30, ADDRESS.width, "How many words of 8 bytes a `decode` with rejection may use")
EVENS = Operand("evens", 22, 1, "1 to take the first coefficient of each pair")
ODDS = Operand("odds", 23, 1, "1 to take the second, or with `evens` their sum")
REVERSED = Operand("reversed", 24, 1, "1 to read the rows in bit-reversed order, from the first")
MIRRORED = Operand("mirrored", 22, 1, "Wide only: 1 if `a` and `d` are bit-reversed", option=Option.MIRROR)
REGISTER = Operand("register", 25, 2, "Which scalar register", option=Option.SCALARS)
BITWISE = Operand("bitwise", 27, 2, "A bitwise operation", Bitwise)
ONES = Operand("ones", 27, 1, "1 to add or subtract the factor alone, and not `a` times it")
KEEP = Operand("keep", 27, 1, "1 to keep the sum for the next `dot` to add to, and write no register")
OPERATOR = Operand("operator", 8, 4, "An operation on numbers of 24 bits, modulo 2^24", Operator)
WITH_OTHER = Operand("with_other", 12, 1, "1 to take register `other` in place of `value`")
OTHER = Operand("other", 13, 2, "A second scalar register")
DRAWS = Operand("draws", 8, 8, "The most draws to make; 0 for no limit")
RESUME = Operand("resume", 16, 1, "1 to go on with the array and the count that the last `place` left")
SIGN = Operand("sign", 17, 2, "The sign of each new coefficient", Sign)
LISTED = Operand("listed", 19, 1, "1 to list the terms after the count, as drawn", option=Option.CONVOLVER)
KIND = Operand("kind", 8, 2, "What the convolver is given", Feed)
SPARSE = Operand("sparse", 8, 1, "1 if u is `value` terms, and 0 if it is n small coefficients")
CYCLIC = Operand("cyclic", 9, 1, "1 to multiply modulo X^n - 1, and 0 modulo X^n + 1")
HIGH = Operand("high", 22, 1, "1 for each sum's top 3 bits as a signed number, plus 4, and 0 for its low 24")
SCALAR_REGISTERS = 1 << REGISTER.width


@dataclass(frozen=True)
class Operation:
    """A row of the table. `reads` and `writes` name slots, and `scratch`, `sponge`, `table`, `scalar`,
    `other` (a second scalar register), `total` (the sum that a `dot` keeps) or `convolver`."""

    mnemonic: str
    unit: Unit
    operands: tuple[Operand, ...]
    meaning: str
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    option: Option = Option.NONE

    def within(self, options: Option) -> Operation:
        """Without the operands that need other options."""
        return replace(self, operands=tuple(x for x in self.operands if x.option in options))

    @property
    def opcode(self) -> int:
        return OPCODES[self.mnemonic]

    @property
    def mask(self) -> int:
        """The bits that may be set."""
        return reduce(or_, (operand.mask for operand in (OPCODE, *self.operands)))

    def runner_number(self, i: Any) -> Any:
        return i.thread if THREAD in self.operands else i.channel if CHANNEL in self.operands else 0

    @property
    def opcodes(self) -> tuple[int, ...]:
        return (self.opcode, self.opcode | CHANNEL.mask) if CHANNEL in self.operands else (self.opcode,)


_NUMBER = (VALUE, COUNTER)
_TRANSFER = (BUFFER, ADDRESS, LENGTH, *_NUMBER)
_TRANSFORM = (THREAD, D, A, C, TABLE, MIRRORED)
_ELEMENTWISE = (THREAD, D, A, C, ACCUMULATE)

# fmt: off
OPERATIONS = (
    Operation("halt", Unit.SEQUENCER, (STATUS,), "Waits for every unit, then ends the program"),
    Operation("check", Unit.SEQUENCER, (FLAG, STATUS), "Ends the program if the flag is set"),
    Operation("branch", Unit.SEQUENCER, (FLAG, TARGET), "Clears the flag, and jumps if it was set"),
    Operation("jump", Unit.SEQUENCER, (TARGET, *_NUMBER), "Jumps unless `value` is 0"),
    Operation("call", Unit.SEQUENCER, (TARGET,), f"Calls a routine, at most {CALL_DEPTH} deep"),
    Operation("return", Unit.SEQUENCER, (), "Returns from a routine"),
    Operation("set", Unit.SEQUENCER, (INTO, *_NUMBER), "Writes `value` to a counter"),
    Operation("span", Unit.SEQUENCER, (OVER, TARGET, *_NUMBER),
              f"Measures a buffer from offset `value`, up to {SPAN_BYTES} bytes. Jumps if there are none"),
    Operation("fence", Unit.SEQUENCER, (), "Waits for every unit"),
    Operation("cancel", Unit.SEQUENCER, (),
              "Waits for the DMA, then drops all other unfinished instructions, leaving what they write "
              "undefined. Clears the sponge, the flags and the scalar register"),
    Operation("modulus", Unit.SEQUENCER, (VALUE, SHIFT, RECIPROCAL),
              "Waits for every unit, then sets q to `value`"),
    Operation("ring", Unit.SEQUENCER, (LOG_N, NARROW),
              "Waits for every unit, then sets the size of a slot. Slots are undefined after a change"),
    Operation("load", Unit.DMA, _TRANSFER,
              "Copies bytes from offset `value` of a buffer, and fills the last word with zeros",
              writes=("scratch",)),
    Operation("store", Unit.DMA, _TRANSFER, "Copies bytes to offset `value` of a buffer", reads=("scratch",)),
    Operation("absorb", Unit.ABSORB, (CHANNEL, ADDRESS, LENGTH, RATE, TAIL, END, *_NUMBER),
              "Starts or continues a message. To be padded, it must end in its suffix byte, in the tail",
              reads=("scratch",)),
    Operation("decode", Unit.UNPACK, (CHANNEL, D, ADDRESS, WIDTH, DROP, MAP, FLAG, VALUE),
              "Cuts bytes into fields. `REDUCE` subtracts q from a field that reaches it, and sets `flag`. "
              "`CENTRE` gives `value` less the field, and sets `flag` if the field is above twice `value`",
              reads=("scratch",), writes=("d",)),
    Operation("sample", Unit.UNPACK, (CHANNEL, D, WIDTH, DROP, MAP, LAST, VALUE),
              "The same from the sponge. `REJECT` keeps the fields below `value`, and `SMALL` is FIPS 204's "
              "CoeffFromHalfByte for an eta of `value`. `BOUNDED` is `CENTRE`, but rejects what that would "
              "flag. Those three must be `last`",
              writes=("d", "sponge")),
    Operation("twiddles", Unit.UNPACK, (TABLE, ADDRESS, WIDTH), "Decodes a polynomial into the twiddle RAM",
              reads=("scratch",), writes=("table",)),
    Operation("encode", Unit.PACK, (CHANNEL, D, ADDRESS, WIDTH, SINK, FLAG, CENTRED, VALUE),
              "Packs the low `width` bits of each coefficient of `d`", reads=("d",), writes=("scratch",)),
    Operation("squeeze", Unit.PACK, (CHANNEL, ADDRESS, LENGTH, SINK, FLAG, LAST),
              "Takes whole words from the sponge", writes=("scratch", "sponge")),
    Operation("ball", Unit.PACK, (CHANNEL, ADDRESS, WEIGHT, LAST),
              "FIPS 204's SampleInBall from the sponge, as 256 bytes, each 1 less its coefficient. Must be "
              "`last`",
              writes=("scratch", "sponge")),
    Operation("scatter", Unit.PACK, (ADDRESS, WEIGHT, ROWS, FLAG),
              "HintBitUnpack of the list at byte 256, into 256 bytes with a bit for each row. A malformed "
              "list sets `flag`, and leaves those undefined", writes=("scratch",)),
    Operation("gather", Unit.PACK, (ADDRESS, WEIGHT, ROWS, FLAG),
              "HintBitPack of 32 bytes for each row, into the list at byte 256. Positions beyond `weight` "
              "are dropped, and set `flag`", writes=("scratch",)),
    Operation("ntt", Unit.LANES, _TRANSFORM,
              "Transforms `a` into `d`. Layers write `d` and `c` in turn, and the first must not write `a`",
              reads=("a", "table"), writes=("d", "c")),
    Operation("intt", Unit.LANES, _TRANSFORM, "The inverse, in the same way, halving in each layer",
              reads=("a", "table"), writes=("d", "c")),
    Operation("multiply", Unit.LANES, (*_ELEMENTWISE, B, SPREAD), "d = c ± a * b",
              reads=("a", "b", "c"), writes=("d",)),
    Operation("scale", Unit.LANES, (*_ELEMENTWISE, SCALAR, REGISTER, *_NUMBER), "d = c ± a * value",
              reads=("a", "c", "scalar"), writes=("d",)),
    Operation("twist", Unit.LANES, (THREAD, D, A, TABLE),
              "Narrow only: swaps the coefficients of each pair of `a`, then multiplies by a table",
              reads=("a", "table"), writes=("d",)),
    Operation("divide", Unit.LANES, (*_ELEMENTWISE, VALUE),
              "d = (a ± c mod q) * value / q, rounded to nearest, modulo `value`",
              reads=("a", "c"), writes=("d",)),
    Operation("shift", Unit.LANES, (*_ELEMENTWISE, AMOUNT, DOWN, VALUE),
              "d = (a ± c mod q) * value / 2^amount, rounded to nearest. The result must be below q",
              reads=("a", "c"), writes=("d",)),
    Operation("hint", Unit.LANES, (THREAD, D, A, C, AMOUNT, VALUE),
              "Wide only: FIPS 204's UseHint on `a`, by bit `amount` of `c`. `value` is (q - 1) / gamma2, "
              "below 128",
              reads=("a", "c"), writes=("d",)),
    Operation("limit", Unit.LANES, (*_ELEMENTWISE, SCALAR, REGISTER, FLAG, VALUE),
              "Wide only: d = c ± a, and sets `flag` if a coefficient is `value` or more away from 0",
              reads=("a", "c", "scalar"), writes=("d",)),
    Operation("get", Unit.LANES, (THREAD, A, REGISTER, *_NUMBER),
              "Copies coefficient `value` to the scalar register", reads=("a",), writes=("scalar",)),
    Operation("put", Unit.LANES, (THREAD, D, REGISTER, *_NUMBER),
              "Copies the scalar register, modulo q, to coefficient `value`",
              reads=("scalar",), writes=("d",)),
    Operation("await", Unit.SEQUENCER, (A, B, C), "Waits until these slots are written",
              reads=("a", "b", "c")),
    Operation("window", Unit.SEQUENCER, (FIRST, GROUPS, SOURCE, EXTENT),
              "The next instruction reads and writes only these coefficients of its slots, but reads `a` "
              "from `source` on, wrapping round", option=Option.WINDOWS),
    Operation("pick", Unit.LANES, (THREAD, D, A, EVENS, ODDS, REVERSED),
              "d[i] = a[2i], a[2i + 1] or their sum, wrapping round",
              reads=("a",), writes=("d",), option=Option.WINDOWS),
    Operation("slide", Unit.LANES, (THREAD, D, A), "d[i] = a[i - 1], wrapping round",
              reads=("a",), writes=("d",), option=Option.WINDOWS),
    Operation("offset", Unit.LANES, (THREAD, D, C, ACCUMULATE, SCALAR, REGISTER, *_NUMBER), "d = c ± value",
              reads=("c", "scalar"), writes=("d",), option=Option.LOGIC),
    Operation("logic", Unit.LANES, (THREAD, D, C, BITWISE, SCALAR, REGISTER, VALUE),
              "d = (c `bitwise` value) mod q. As with a `multiply`'s b, c need not be below q",
              reads=("c", "scalar"), writes=("d",), option=Option.LOGIC),
    Operation("reverse", Unit.LANES, (THREAD, D, C, AMOUNT),
              "d = c's 24 bits in reverse order, over 2^amount, rounded to nearest. It must be below q",
              reads=("c",), writes=("d",), option=Option.LOGIC),
    Operation("compare", Unit.LANES, (*_ELEMENTWISE, ONES, SCALAR, REGISTER, *_NUMBER),
              "d = c + a where a is below `value`, and c - a elsewhere",
              reads=("a", "c", "scalar"), writes=("d",), option=Option.LOGIC),
    Operation("dot", Unit.LANES, (THREAD, A, C, KEEP, REGISTER),
              "Writes the sum of a[i] * c[i], modulo q, to the scalar register",
              reads=("a", "c", "total"), writes=("scalar", "total"), option=Option.SCALARS),
    Operation("compute", Unit.LANES, (THREAD, OPERATOR, WITH_OTHER, OTHER, REGISTER, FLAG, *_NUMBER),
              "register = register `operator` value, and sets `flag` unless that is 0",
              reads=("scalar", "other"), writes=("scalar",), option=Option.SCALARS),
    Operation("place", Unit.PACK, (ADDRESS, DRAWS, RESUME, SIGN, LISTED, LAST, VALUE),
              "Draws positions from the sponge until `value` different ones are set, in n bytes as `ball` "
              "has them; their count follows, in a word. A draw is a big-endian position of 2 bytes, modulo "
              "n, then a byte that is odd for minus. Must be `last`",
              writes=("scratch", "sponge"), option=Option.SAMPLERS),
    Operation("feed", Unit.LANES, (THREAD, C, KIND, FLAG, VALUE),
              "Gives c + value to the convolver, and sets `flag` if that is too large. `FACTOR` is v, below "
              f"2^{FACTOR_BITS}. `SMALL` is u plus {SMALL_OFFSET}, from 1 to {2 * SMALL_OFFSET - 1}. `TERMS` "
              "are each twice a position below n, plus 1 for minus. `SEED` keys the masks with the low "
              f"{SEED_BITS} bits of its last {GROUP} coefficients",
              reads=("c",), writes=("convolver",), option=Option.CONVOLVER),
    Operation("convolve", Unit.LANES, (THREAD, SPARSE, CYCLIC, VALUE),
              f"Starts u * v, in signed sums of {DENSE_SUM_BITS} bits, or if `sparse` {SPARSE_SUM_BITS}, "
              "which wrap round. Only the convolver's own instructions wait for it. A `cancel` forgets the "
              "seed",
              writes=("convolver",), option=Option.CONVOLVER),
    Operation("collect", Unit.LANES, (THREAD, D, C, ACCUMULATE, HIGH),
              "d = c ± a part of the convolver's sums",
              reads=("c", "convolver"), writes=("d",), option=Option.CONVOLVER),
)
# fmt: on

# Opcode 0 stays unknown, so that running into cleared memory stops the core.
_TAKEN = {opcode | CHANNEL.mask for opcode, op in enumerate(OPERATIONS, start=1) if CHANNEL in op.operands}
_FREE = (opcode for opcode in range(1, 1 << OPCODE.width) if opcode not in _TAKEN)
OPCODES = {operation.mnemonic: next(_FREE) for operation in OPERATIONS}
BY_MNEMONIC = {operation.mnemonic: operation for operation in OPERATIONS}
BY_OPCODE = {opcode: operation for operation in OPERATIONS for opcode in operation.opcodes}
OPERANDS = {OPCODE.name: OPCODE} | {
    operand.name: operand for operation in OPERATIONS for operand in operation.operands
}
# Those that a `window` may come before.
WINDOWED = (
    *("decode", "sample", "encode", "multiply", "scale", "divide", "shift", "limit"),
    *("pick", "offset", "logic", "reverse", "compare", "dot", "feed"),
)


@dataclass(frozen=True)
class Instruction:
    """One 64-bit word. Each operand is an attribute."""

    word: int

    @classmethod
    def of(cls, mnemonic: str, **values: int) -> Instruction:
        """Encodes an instruction. Operands that are left out are 0."""
        if mnemonic not in BY_MNEMONIC:
            raise ProgramError(f"there is no instruction {mnemonic!r}")
        operation = BY_MNEMONIC[mnemonic]
        word = operation.opcode
        for name, value in values.items():
            operand = OPERANDS.get(name)
            if operand not in operation.operands:
                raise ProgramError(f"{mnemonic} has no operand {name!r}")
            if not 0 <= value < 1 << operand.width:
                raise ProgramError(
                    f"{mnemonic}: {name} must be from 0 to {2**operand.width - 1}, not {value}"
                )
            word |= value << operand.offset
        return cls(word)

    def __getattr__(self, name: str) -> Any:
        if name not in OPERANDS:
            raise AttributeError(name)
        return (self.word & OPERANDS[name].mask) >> OPERANDS[name].offset

    def __bytes__(self) -> bytes:
        return self.word.to_bytes(INSTRUCTION_BYTES, "little")

    @property
    def operation(self) -> Operation | None:
        """None for an unknown opcode, or where a reserved bit is set."""
        operation = BY_OPCODE.get(self.opcode)
        return None if operation is None or self.word & ~operation.mask else operation

    @property
    def mnemonic(self) -> str:
        return self.operation.mnemonic if self.operation else "unknown"

    @property
    def runner(self) -> tuple[Unit, int] | None:
        """Its unit, and which of that unit's threads or channels."""
        return (self.operation.unit, self.operation.runner_number(self)) if self.operation else None
