"""Between a chunk of tightly packed fields and words of coefficients."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..arith.adder import ModularAdder
from ..arith.word import MODULUS, broadcast, halves
from ..isa.profile import HALF_BITS, WORD_BITS
from ..isa.table import DROP, MAP, WIDTH, Map
from ..pipeline import carry, cut, low_bits, pick, wire
from ..spec.sample import small_coefficient

# It holds still from two cycles before the first field.
FORMAT = data.StructLayout(
    {"modulus": MODULUS, "width": WIDTH.width, "drop": DROP.width, "map": MAP.width, "value": WORD_BITS}
)


class _Spacing:
    """Where fields lie in a chunk, and which of their bits count. Registered, to keep paths short."""

    def __init__(self, m: Module, form: Any) -> None:
        narrow = form.modulus.narrow
        self.word = carry(m, Mux(narrow, form.width << 1, form.width)[: WIDTH.width], name="word_bits")
        self.half = carry(m, Mux(narrow, form.width, HALF_BITS)[:4], name="half_bits")
        kept = carry(m, (form.width - form.drop)[: WIDTH.width], name="kept_bits")
        self.mask = carry(m, broadcast(low_bits(kept, WORD_BITS), narrow), name="mask")

    def start(self, word: int) -> Value:
        """The first bit of word 0, 1 or 2."""
        return [Const(0), self.word, self.word.shift_left(1)][word]


def count_ones(bits: Value) -> Value:
    padded = Cat(bits, Const(0, -len(bits) % 3))
    sums = [Cat(a ^ b ^ c, (a & b) | (c & (a | b))) for a, b, c in cut(padded, 3)]
    while len(sums) > 1:
        sums = [*sums[2:], sums[0] + sums[1]]
    return sums[0][: len(bits).bit_length()]


def draw_small(half_byte: Value, eta: Value) -> tuple[Value, Value]:
    """What to take off eta, and whether the half-byte is accepted."""
    tables = []
    for candidate in (2, 4):
        drawn = [small_coefficient(field, candidate) for field in range(16)]
        tables.append(pick([Const(0 if x is None else 16 + candidate - x, 5) for x in drawn], half_byte))
    entry = Mux(eta[1], *tables)
    return entry[:4], entry[4]


def _ports(count: int, **data_ports: wiring.Member) -> dict[str, wiring.Member]:
    return {
        "format": In(FORMAT),
        "chunk_bits": Out(range(count * WORD_BITS + 1)),
        "advance": In(1),
    } | data_ports


class FieldMapper(wiring.Component):
    """Turns a chunk into `count` words, in `LATENCY` cycles of `advance`.

    Every map is one modular subtraction. `REDUCE` takes q off and puts it back after a borrow; `REJECT` does
    so with the bound; `BINOMIAL` counts ones, with the field's upper half inverted, and takes off eta;
    `CENTRE`, `SMALL` and, if it is built, `BOUNDED` take the field off `value`. `in_range` says for each half
    whether its field is one that the map accepts.
    """

    LATENCY = 5

    def __init__(self, count: int, bounded: bool = False) -> None:
        self.count, self.bounded, bits = count, bounded, count * WORD_BITS
        super().__init__(_ports(count, chunk=In(bits), words=Out(bits), in_range=Out(2 * count)))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        form, spacing = self.format, _Spacing(m, self.format)
        narrow, eta = form.modulus.narrow, form.width[1:]
        binomial, small = (carry(m, form.map == kind, name=kind.name) for kind in (Map.BINOMIAL, Map.SMALL))
        centred = carry(
            m, form.map.matches(Map.CENTRE, Map.SMALL, *[Map.BOUNDED] * self.bounded), name="centred"
        )
        q = carry(m, Mux(form.map == Map.REJECT, broadcast(form.value, narrow), form.modulus.q), name="q")
        constant = carry(m, Mux(binomial, broadcast(eta | Const(0, WORD_BITS), narrow), q), name="constant")
        upper = carry(m, broadcast(~low_bits(eta, WORD_BITS), narrow), name="upper")
        m.d.comb += self.chunk_bits.eq(spacing.start(self.count))

        for index in range(self.count):
            m.submodules[f"subtract{index}"] = adder = ModularAdder()
            m.d.comb += [adder.q.eq(q), adder.narrow.eq(narrow), adder.subtract.eq(1)]
            with m.If(self.advance):
                packed = carry(m, (self.chunk >> spacing.start(index))[:WORD_BITS], name="packed")
                spaced = carry(
                    m, Cat(packed[:HALF_BITS], (packed >> spacing.half)[:HALF_BITS]), name="spaced"
                )
                signs = wire(m, (spaced ^ upper) & spacing.mask, "signs")
                low, high = (carry(m, count_ones(half), name="ones") for half in halves(signs))
                ones = Mux(narrow, low | high << HALF_BITS, low + high)
                field = carry(m, spaced & spacing.mask, name="field")
                drawn, accepted = draw_small(field[:4], form.value)
                fits = carry(m, Mux(small, accepted, binomial | (field <= form.value << 1)), name="fits")
                m.d.sync += [
                    adder.a.eq(Mux(centred, form.value, Mux(binomial, ones, field))),
                    adder.b.eq(Mux(centred, Cat(Mux(small, drawn, field[:4]), field[4:]), constant)),
                    self.words.word_select(index, WORD_BITS).eq(adder.result),
                    self.in_range.word_select(index, 2).eq(
                        Mux(centred | binomial, fits.replicate(2), adder.corrected)
                    ),
                ]
        return m


class FieldPacker(wiring.Component):
    """Turns `count` words into a chunk of their coefficients' low bits, in `LATENCY` cycles of `advance`.

    With `Map.CENTRE`, each coefficient is first taken off `value`.
    """

    LATENCY = 5

    def __init__(self, count: int) -> None:
        self.count, bits = count, count * WORD_BITS
        super().__init__(_ports(count, words=In(bits), chunk=Out(bits)))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        form, spacing = self.format, _Spacing(m, self.format)
        centred = carry(m, form.map == Map.CENTRE, name="centred")
        m.d.comb += self.chunk_bits.eq(spacing.start(self.count))
        chunk: Value = Const(0)
        for index, word in enumerate(cut(self.words, WORD_BITS)):
            m.submodules[f"subtract{index}"] = adder = ModularAdder()
            m.d.comb += [adder.q.eq(form.modulus.q), adder.a.eq(form.value), adder.subtract.eq(1)]
            with m.If(self.advance):
                m.d.sync += adder.b.eq(word)
                mapped = Mux(centred, carry(m, adder.result, name="offset"), carry(m, adder.b, name="plain"))
                low, high = halves(carry(m, mapped & spacing.mask, name="kept"))
                packed = carry(m, (low | high << spacing.half)[:WORD_BITS], name="packed")
            chunk |= packed << spacing.start(index)
        with m.If(self.advance):
            m.d.sync += self.chunk.eq(chunk)
        return m
