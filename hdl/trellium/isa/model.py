"""The functional model: runs a program one instruction at a time, with no HDL simulator and no timing."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice, repeat
from operator import add, and_, lt, mul, or_, rshift, sub, xor
from typing import Any

from ..spec import codec, convolution, keccak, modular, sample
from ..spec.ntt import bit_reverse, reverse_order
from . import rules
from .image import Image
from .model_units import Convolver, Sponge
from .profile import HALF_BITS, WORD_BITS
from .registers import Status
from .rings import built_in_tables, from_words, to_words
from .rules import SpongePhase
from .table import (
    ARRAY_BYTES,
    COUNTER,
    FLAG,
    GROUP,
    INSTRUCTION_BYTES,
    LENGTH,
    SPAN_BYTES,
    SPANNED,
    STREAM_BYTES,
    TERM_BYTES,
    VALUE,
    WIDTH,
    Accumulate,
    End,
    Instruction,
    Map,
    Operator,
    Sign,
    Sink,
    Spread,
)

OPERATORS: dict[Operator, Callable[[int, int], int]] = {
    Operator.AND: and_,
    Operator.OR: or_,
    Operator.XOR: xor,
    Operator.MOVE: lambda _, y: y,
    Operator.ADD: add,
    Operator.SUBTRACT: sub,
    Operator.LESS: lt,
    Operator.MULTIPLY: mul,
    Operator.LEFT: lambda x, y: x << min(y, WORD_BITS),
    Operator.RIGHT: rshift,
}


@dataclass(frozen=True)
class Outcome:
    """After an error the outputs are zeros, as the C library leaves them, and `reason` may say more."""

    status: Status
    outputs: dict[str, bytes]
    reason: str = ""
    retries: int = 0


class _Stop(Exception):
    def __init__(self, status: Status, reason: str = "") -> None:
        self.status, self.reason = status, reason


class Machine:
    """The state that a program can see. Each instruction is the method `_do_` + its mnemonic."""

    def __init__(self, image: Image, inputs: Mapping[str, bytes], lengths: Mapping[str, int]) -> None:
        self.profile, self.code = image.profile, image.code
        self.buffers = [(bytearray(self.code), False)] + [
            (
                bytearray(lengths.get(spec.name, spec.length) if spec.output else inputs[spec.name]),
                spec.output,
            )
            for spec in image.buffers
        ]
        self.context = rules.Context()
        self.following = 0
        self.returns: list[int] = []
        self.counters = [0] * (1 << COUNTER.width)
        self.scratch = bytearray(self.profile.scratch_bytes)
        self.slots: dict[int, list[int]] = {}
        built_in = built_in_tables(self.profile).words
        self.twiddles = list(built_in) + [0] * (
            self.profile.twiddle_rows * self.profile.lanes - len(built_in)
        )
        self.convolver = Convolver()
        self.span = self.retries = 0
        self.next_window: Instruction | None = None
        self._clear_units()

    def step(self) -> None:
        word = self.code[self.following * INSTRUCTION_BYTES :][:INSTRUCTION_BYTES]
        if len(word) < INSTRUCTION_BYTES:
            raise _Stop(Status.BAD_ACCESS, "the program ran past its end")
        i, where = Instruction(int.from_bytes(word, "little")), f"instruction {self.following}"
        self.following += 1
        if (operation := i.operation) is None:
            raise _Stop(Status.BAD_INSTRUCTION, f"{where} is unknown")
        value = (i.value + self.counters[i.counter]) << VALUE.offset
        i = Instruction((i.word & ~VALUE.mask) | (value & VALUE.mask))
        if LENGTH in operation.operands and i.length == SPANNED:
            i = Instruction((i.word & ~LENGTH.mask) | self.span << LENGTH.offset)
        self.channel = i.channel % self.profile.channels
        self.context.sponge = self.sponge.phase
        self.words = rules.stream_words(operation, i, self.context.log_n)
        self._open_window(i)
        faults = rules.missing_options(operation, i, self.profile)
        for fault, holds in (
            faults | rules.faults(operation, i, self.context, self.words, self.profile)
        ).items():
            if holds:
                raise _Stop(Status.BAD_INSTRUCTION, f"{where}, {i.mnemonic}: {fault}")
        getattr(self, f"_do_{i.mnemonic}")(i)

    def _open_window(self, i: Any) -> None:
        window, self.next_window = self.next_window, None
        self.context.groups = window.groups if window else 0
        self.context.displaced = bool(window and window.source != window.first)
        self.first: int = GROUP * window.first if window else 0
        self.source: int = GROUP * window.source if window else 0
        self.size = GROUP * window.groups if window else self.n
        if window and WIDTH in i.operation.operands:
            bounded = i.mnemonic == "decode" and rules.rejects(i, self.profile)
            self.words = window.extent if bounded else rules.window_words(i, window.groups)

    @property
    def sponge(self) -> Sponge:
        return self.sponges[self.channel]

    @property
    def n(self) -> int:
        return 1 << self.context.log_n

    @property
    def q(self) -> int:
        return self.context.q

    def _slot(self, slot: int) -> list[int]:
        return self.slots.setdefault(slot, [0] * self.n)

    def _read(self, slot: int) -> list[int]:
        return self._slot(slot)[self.first : self.first + self.size]

    def _read_a(self, i: Any) -> list[int]:
        return (self._slot(i.a) * 2)[self.source % self.n :][: self.size]

    def _write(self, i: Any, coefficients: list[int]) -> None:
        self._slot(i.d)[self.first : self.first + self.size] = coefficients

    def _span(self, i: Any, length: int) -> slice:
        return slice(i.address * STREAM_BYTES, i.address * STREAM_BYTES + length)

    def _set_flag(self, flag: int, condition: bool) -> None:
        self.flags[flag] |= condition and flag != 0

    # The sequencer

    def _do_halt(self, i: Any) -> None:
        raise _Stop(Status(i.status))

    def _do_check(self, i: Any) -> None:
        if self.flags[i.flag]:
            self._do_halt(i)

    def _do_branch(self, i: Any) -> None:
        if self.flags[i.flag]:
            self.following, self.flags[i.flag] = i.target, False

    def _do_jump(self, i: Any) -> None:
        if i.value:
            self.following = i.target

    def _do_call(self, i: Any) -> None:
        self.returns.append(self.following)
        self.following, self.context.calls = i.target, len(self.returns)

    def _do_return(self, i: Any) -> None:
        self.following, self.context.calls = self.returns.pop(), len(self.returns)

    def _do_set(self, i: Any) -> None:
        self.counters[i.into] = i.value

    def _do_span(self, i: Any) -> None:
        length = len(self.buffers[i.over][0]) if i.over < len(self.buffers) else 0
        self.span = max(0, min(length - i.value, SPAN_BYTES))
        if self.span == 0:
            self.following = i.target

    def _do_fence(self, i: Any) -> None:
        """Each instruction is over before the next starts."""

    _do_await = _do_fence

    def _do_cancel(self, i: Any) -> None:
        self.retries += 1
        self._clear_units()

    def _clear_units(self) -> None:
        self.sponges = [Sponge() for _ in range(self.profile.channels)]
        self.flags = [False] * (1 << FLAG.width)
        self.scalars, self.total = [0] * self.profile.scalar_registers, 0

    def _do_window(self, i: Any) -> None:
        self.next_window = i

    def _do_modulus(self, i: Any) -> None:
        self.context.q = i.value

    def _do_ring(self, i: Any) -> None:
        if (i.log_n, i.narrow) != (self.context.log_n, self.context.narrow):
            self.slots = {}
        self.context.log_n, self.context.narrow = i.log_n, i.narrow
        self.context.slot_limit = self.profile.slots(self.n >> i.narrow)

    # Bytes

    def _buffer(self, i: Any, output: bool) -> memoryview:
        data, is_output = self.buffers[i.buffer] if i.buffer < len(self.buffers) else (bytearray(), output)
        if is_output != output or i.value + i.length > len(data):
            raise _Stop(Status.BAD_ACCESS, f"instruction {self.following - 1} misuses buffer {i.buffer}")
        return memoryview(data)[i.value : i.value + i.length]

    def _do_load(self, i: Any) -> None:
        length = self.words * STREAM_BYTES
        self.scratch[self._span(i, length)] = bytes(self._buffer(i, output=False)).ljust(length, b"\0")

    def _do_store(self, i: Any) -> None:
        self._buffer(i, output=True)[:] = self.scratch[self._span(i, i.length)]

    def _do_absorb(self, i: Any) -> None:
        if self.sponge.phase == SpongePhase.IDLE:
            self.sponges[self.channel] = Sponge()
        data = self.scratch[self._span(i, i.length)] + i.value.to_bytes(3, "little")[: i.tail]
        self.sponge.absorb(bytes(data), i.rate * keccak.LANE_BYTES, i.end)
        self.sponge.phase = SpongePhase.ABSORBING if i.end == End.MORE else SpongePhase.SQUEEZING

    def _squeezed(self, i: Any) -> Iterator[int]:
        if i.last:
            self.sponge.phase = SpongePhase.IDLE
        return self.sponge.output

    def _unpack(self, i: Any, stream: Any) -> list[int]:
        fields = (field % (1 << (i.width - i.drop)) for field in codec.fields(stream, i.width))
        if i.map == Map.REJECT:
            return list(islice((field for field in fields if field < i.value), self.size))
        if i.map == Map.SMALL:
            drawn = (sample.small_coefficient(field, i.value) for field in fields)
            return list(islice((x % self.q for x in drawn if x is not None), self.size))
        if i.map == Map.BOUNDED:
            fields = (field for field in fields if field <= 2 * i.value)
            return [modular.subtract(i.value, field, self.q) for field in islice(fields, self.size)]
        values = list(islice(fields, self.size))
        if i.map == Map.CENTRE:
            self._set_flag(i.flag, max(values) > 2 * i.value)
            return [modular.subtract(i.value, field, self.q) for field in values]
        if i.map == Map.BINOMIAL:
            return [sample.centred_binomial(field, i.width // 2, self.q) for field in values]
        self._set_flag(i.flag, max(values) >= self.q)
        return [field - self.q if field >= self.q else field for field in values]

    def _do_decode(self, i: Any) -> None:
        self._write(
            i, self._unpack(i, chain(self.scratch[self._span(i, self.words * STREAM_BYTES)], repeat(0)))
        )

    def _do_sample(self, i: Any) -> None:
        self._write(i, self._unpack(i, self._squeezed(i)))

    def _do_twiddles(self, i: Any) -> None:
        table = self._unpack(i, self.scratch[self._span(i, self.words * STREAM_BYTES)])
        self.twiddles[self._table_span(i)] = to_words(table, self.context.narrow)

    def _sink(self, i: Any, data: bytes) -> None:
        span = self._span(i, len(data))
        if i.sink == Sink.COMPARE:
            self._set_flag(i.flag, self.scratch[span] != data)
        elif i.sink == Sink.WRITE or self.flags[i.flag] == (i.sink == Sink.IF_SET):
            self.scratch[span] = data

    def _do_encode(self, i: Any) -> None:
        f = [i.value - x + self.q * (i.value < x) if i.centred else x for x in self._read(i.d)]
        self._sink(i, codec.byte_encode(f, i.width))

    def _do_squeeze(self, i: Any) -> None:
        self._sink(i, bytes(islice(self._squeezed(i), self.words * STREAM_BYTES)))

    def _do_ball(self, i: Any) -> None:
        self.scratch[self._span(i, ARRAY_BYTES)] = bytes(
            1 - x for x in sample.in_ball(self._squeezed(i), i.weight)
        )

    def _do_place(self, i: Any) -> None:
        array, count = (
            self._span(i, self.n),
            slice(*[self._span(i, self.n).stop + k for k in (0, STREAM_BYTES)]),
        )
        f = [1 - x for x in self.scratch[array]] if i.resume else [0] * self.n
        placed = int.from_bytes(self.scratch[count][:2], "little") if i.resume else 0
        sign = None if i.sign == Sign.DRAWN else 1 - 2 * i.sign
        for position in sample.place(self._squeezed(i), f, i.value - placed, i.draws or None, sign):
            term, at = convolution.term(position, f[position] < 0), count.stop + TERM_BYTES * placed
            if i.listed:
                self.scratch[at : at + TERM_BYTES] = term.to_bytes(TERM_BYTES, "little")
            placed += 1
        self.scratch[array], self.scratch[count] = (
            bytes(1 - x for x in f),
            placed.to_bytes(STREAM_BYTES, "little"),
        )

    def _list_span(self, i: Any) -> slice:
        start = i.address * STREAM_BYTES + ARRAY_BYTES
        return slice(start, start + i.weight + i.rows)

    def _do_scatter(self, i: Any) -> None:
        rows = codec.unpack_hint(bytes(self.scratch[self._list_span(i)]), i.weight)
        self._set_flag(i.flag, rows is None)
        masks = (sum((j in row) << bit for bit, row in enumerate(rows or ())) for j in range(ARRAY_BYTES))
        self.scratch[self._span(i, ARRAY_BYTES)] = bytes(masks)

    def _do_gather(self, i: Any) -> None:
        bits = list(codec.fields(self.scratch[self._span(i, ARRAY_BYTES)], 1))
        rows = [[j for j in range(ARRAY_BYTES) if bits[row * ARRAY_BYTES + j]] for row in range(i.rows)]
        self._set_flag(i.flag, sum(map(len, rows)) > i.weight)
        self.scratch[self._list_span(i)] = codec.pack_hint(rows, i.weight)

    # The lanes

    def _table_span(self, i: Any) -> slice:
        start = i.table * self.profile.lanes
        return slice(start, start + (self.n >> self.context.narrow))

    def _table(self, i: Any) -> list[int]:
        return from_words(self.twiddles[self._table_span(i)], self.context.narrow)

    def _transform(self, i: Any, butterfly: Any, inverse: bool) -> None:
        """In place and in the standard's order, with whatever twiddles the table holds. Slot `c` ends up
        undefined, so it is left alone."""
        f, table, pair = list(self._slot(i.a)), self._table(i), 1 << self.context.narrow
        layers = range(self.context.log_n - self.context.narrow)
        if i.mirrored:
            f = reverse_order(f)
            table[1:] = [x for layer in layers for x in reverse_order(table[1 << layer : 2 << layer])]
        for layer in reversed(layers) if inverse else layers:
            length = self.n >> (layer + 1)
            for j in (j for j in range(self.n) if not j & length):
                twiddle = table[((1 << layer) + j // (2 * length)) * pair + j % pair]
                f[j], f[j + length] = butterfly(f[j], f[j + length], twiddle, self.q)
        self.slots[i.d] = reverse_order(f) if i.mirrored else f

    def _do_ntt(self, i: Any) -> None:
        self._transform(i, modular.dit_butterfly, inverse=False)

    def _do_intt(self, i: Any) -> None:
        self._transform(i, modular.dif_butterfly, inverse=True)

    def _accumulator(self, i: Any) -> tuple[list[int], int]:
        """Slot c, or zeros, and the sign of the other term."""
        c = [0] * self.size if i.accumulate == Accumulate.NONE else self._read(i.c)
        return c, -1 if i.accumulate == Accumulate.SUBTRACT else 1

    def _multiply(self, i: Any, a: list[int], b: Iterable[int]) -> None:
        c, sign = self._accumulator(i)
        self._write(i, [(z + sign * x * y) % self.q for x, y, z in zip(a, b, c, strict=False)])

    def _cut(self, number: int) -> int:
        return number % (1 << (HALF_BITS if self.context.narrow else WORD_BITS))

    def _factor(self, i: Any, otherwise: int) -> int:
        return self._cut(self.scalars[i.register] if i.scalar else otherwise)

    def _do_multiply(self, i: Any) -> None:
        b = self._read(i.b)
        if i.spread != Spread.NONE:
            b = [b[j & ~1 | (i.spread == Spread.ODD)] for j in range(self.n)]
        self._multiply(i, self._read_a(i), b)

    def _do_scale(self, i: Any) -> None:
        self._multiply(i, self._read_a(i), repeat(self._factor(i, i.value)))

    def _do_twist(self, i: Any) -> None:
        self._multiply(i, [self._slot(i.a)[j ^ 1] for j in range(self.n)], self._table(i))

    def _sums(self, i: Any) -> list[int]:
        c, sign = self._accumulator(i)
        return [(x + sign * z) % self.q for x, z in zip(self._read_a(i), c, strict=True)]

    def _do_divide(self, i: Any) -> None:
        buckets = self._cut(i.value)
        self._write(i, [buckets and modular.bucket(x, buckets, self.q) for x in self._sums(i)])

    def _do_shift(self, i: Any) -> None:
        self._write(i, [modular.rescale(x, self._cut(i.value), 1 << i.amount, i.down) for x in self._sums(i)])

    def _do_hint(self, i: Any) -> None:
        pairs = zip(self._slot(i.c), self._slot(i.a), strict=True)
        self._write(i, [modular.hinted_bucket(h >> i.amount & 1, x, i.value // 2, self.q) for h, x in pairs])

    def _do_limit(self, i: Any) -> None:
        self._multiply(i, self._read_a(i), repeat(self._factor(i, 1)))
        self._set_flag(i.flag, max(modular.magnitude(x, self.q) for x in self._read(i.d)) >= i.value)

    def _do_get(self, i: Any) -> None:
        self.scalars[i.register] = self._slot(i.a)[i.value]

    def _do_put(self, i: Any) -> None:
        self._slot(i.d)[i.value] = self._cut(self.scalars[i.register]) % self.q

    def _do_pick(self, i: Any) -> None:
        a, lanes = self._slot(i.a), self.profile.lanes
        start = self.source % self.n
        if i.reversed:
            rows = reverse_order(range(0, self.n, lanes))
            a = [x for row in rows for x in a[row : row + lanes]]
            start = 0
        pairs = (a * 3)[start:][: 2 * self.size]
        self._write(
            i, [(i.evens * x + i.odds * y) % self.q for x, y in zip(pairs[::2], pairs[1::2], strict=True)]
        )

    def _do_slide(self, i: Any) -> None:
        self._write(i, self._slot(i.a)[-1:] + self._slot(i.a)[:-1])

    def _do_offset(self, i: Any) -> None:
        self._multiply(i, [1] * self.size, repeat(self._factor(i, i.value)))

    def _do_logic(self, i: Any) -> None:
        operation, y = OPERATORS[Operator(i.bitwise)], self._factor(i, i.value)
        self._write(i, [operation(x, y) % self.q for x in self._read(i.c)])

    def _do_reverse(self, i: Any) -> None:
        self._write(
            i, [modular.rescale(bit_reverse(x, WORD_BITS), 1, 1 << i.amount) for x in self._read(i.c)]
        )

    def _do_compare(self, i: Any) -> None:
        terms = [(1 if i.ones else x) * (1 if x < i.value else -1) for x in self._read_a(i)]
        self._multiply(i, terms, repeat(self._factor(i, 1)))

    def _do_dot(self, i: Any) -> None:
        self.total = (self.total + sum(map(mul, self._read_a(i), self._read(i.c), strict=True))) % self.q
        if not i.keep:
            self.scalars[i.register], self.total = self.total, 0

    def _do_compute(self, i: Any) -> None:
        x, y = self.scalars[i.register], self.scalars[i.other] if i.with_other else i.value
        self.scalars[i.register] = result = OPERATORS[Operator(i.operator)](x, y) % (1 << WORD_BITS)
        self._set_flag(i.flag, result != 0)

    def _do_feed(self, i: Any) -> None:
        words = [(x + i.value) % self.q for x in self._read(i.c)]
        self._set_flag(i.flag, self.convolver.feed(i.kind, words, self.n))

    def _do_convolve(self, i: Any) -> None:
        self.convolver.convolve(self.n, i.value if i.sparse else None, i.cyclic)

    def _do_collect(self, i: Any) -> None:
        self._multiply(i, self.convolver.collect(i.high), repeat(1))


def run(image: Image, inputs: Mapping[str, bytes], lengths: Mapping[str, int] | None = None) -> Outcome:
    """Runs the image to its end, given each input's bytes and each streamed output's length, by name."""
    machine = Machine(image, inputs, lengths or {})
    try:
        while True:
            machine.step()
    except _Stop as stop:
        outputs = {
            spec.name: bytes(data if stop.status == Status.OK else len(data))
            for spec, (data, _) in zip(image.buffers, machine.buffers[1:], strict=True)
            if spec.output
        }
        return Outcome(stop.status, outputs, stop.reason, machine.retries)
