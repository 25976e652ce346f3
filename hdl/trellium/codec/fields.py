"""Between a chunk of tightly packed fields and words of coefficients."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..arith.adder import ModularAdder
from ..arith.word import MODULUS, broadcast, halves
from ..isa.profile import HALF_BITS, WORD_BITS
from ..isa.table import DROP, MAP, WIDTH, Map
from ..pipeline import cut, delay, low_bits, wire

# It holds still from two cycles before the first field.
FORMAT = data.StructLayout(
    {"modulus": MODULUS, "width": WIDTH.width, "drop": DROP.width, "map": MAP.width, "bound": WORD_BITS}
)


class _Spacing:
    """Where fields lie in a chunk, and which of their bits count. Registered, to keep paths short."""

    def __init__(self, m: Module, form: Any) -> None:
        narrow = form.modulus.narrow
        self.word = delay(m, Mux(narrow, form.width << 1, form.width)[: WIDTH.width], name="word_bits")
        self.half = delay(m, Mux(narrow, form.width, HALF_BITS)[:4], name="half_bits")
        kept = delay(m, (form.width - form.drop)[: WIDTH.width], name="kept_bits")
        self.mask = delay(m, broadcast(low_bits(kept, WORD_BITS), narrow), name="mask")

    def start(self, word: int) -> Value:
        """The first bit of word 0, 1 or 2."""
        return [Const(0), self.word, self.word.shift_left(1)][word]


def _count_ones(bits: Value) -> Value:
    threes = [Cat(a ^ b ^ c, (a & b) | (c & (a | b))) for a, b, c in cut(bits, 3)]
    return (threes[0] + threes[1]) + (threes[2] + threes[3])


class FieldMapper(wiring.Component):
    """Turns a chunk into `count` words, in `LATENCY` cycles of `advance`.

    Every map is one modular subtraction. `REDUCE` takes q off and puts it back after a borrow; `REJECT` does
    so with the bound; `BINOMIAL` counts ones, with the field's upper half inverted, and takes off eta.
    For the first two, `below` says for each half whether its field was below q, or the bound.
    """

    LATENCY = 5

    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(
            {
                "format": In(FORMAT),
                "chunk_bits": Out(range(count * WORD_BITS + 1)),
                "advance": In(1),
                "chunk": In(count * WORD_BITS),
                "words": Out(count * WORD_BITS),
                "below": Out(2 * count),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        form, spacing = self.format, _Spacing(m, self.format)
        narrow, eta = form.modulus.narrow, form.width[1:]
        binomial = delay(m, form.map == Map.BINOMIAL, name="binomial")
        q = delay(m, Mux(form.map == Map.REJECT, broadcast(form.bound, narrow), form.modulus.q), name="q")
        subtrahend = delay(
            m, Mux(binomial, broadcast(eta | Const(0, WORD_BITS), narrow), q), name="subtrahend"
        )
        upper = delay(m, broadcast(~low_bits(eta, WORD_BITS), narrow), name="upper")
        m.d.comb += self.chunk_bits.eq(spacing.start(self.count))

        for index in range(self.count):
            m.submodules[f"subtract{index}"] = adder = ModularAdder()
            with m.If(self.advance):
                packed = delay(m, (self.chunk >> spacing.start(index))[:WORD_BITS], name="packed")
                spaced = delay(
                    m, Cat(packed[:HALF_BITS], (packed >> spacing.half)[:HALF_BITS]), name="spaced"
                )
                signs = wire(m, (spaced ^ upper) & spacing.mask, "signs")
                low, high = (delay(m, _count_ones(half), name="ones") for half in halves(signs))
                ones = Mux(narrow, low | high << HALF_BITS, low + high)
                minuend = delay(m, Mux(binomial, ones, delay(m, spaced & spacing.mask)), name="minuend")
                m.d.sync += [
                    self.words.word_select(index, WORD_BITS).eq(adder.result),
                    self.below.word_select(index, 2).eq(adder.corrected),
                ]
            m.d.comb += [
                adder.q.eq(q),
                adder.narrow.eq(narrow),
                adder.a.eq(minuend),
                adder.b.eq(subtrahend),
                adder.subtract.eq(1),
            ]
        return m


class FieldPacker(wiring.Component):
    """Turns `count` words into a chunk of their coefficients' low bits, in `LATENCY` cycles of `advance`."""

    LATENCY = 3

    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(
            {
                "format": In(FORMAT),
                "chunk_bits": Out(range(count * WORD_BITS + 1)),
                "advance": In(1),
                "words": In(count * WORD_BITS),
                "chunk": Out(count * WORD_BITS),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        spacing = _Spacing(m, self.format)
        m.d.comb += self.chunk_bits.eq(spacing.start(self.count))
        with m.If(self.advance):
            chunk: Value = Const(0)
            for index, word in enumerate(cut(self.words, WORD_BITS)):
                low, high = halves(delay(m, word & spacing.mask, name="kept"))
                packed = delay(m, (low | high << spacing.half)[:WORD_BITS], name="packed")
                chunk |= packed << spacing.start(index)
            m.d.sync += self.chunk.eq(chunk)
        return m
