"""The source of the masks."""

from typing import Any

from amaranth import Cat, Const, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..pipeline import wire
from ..spec.trivium import KEY_BITS, WARM_UP

# Each register's length, its tap for the output, and the tap that it feeds back to itself.
REGISTERS = ((93, 66, 69), (84, 69, 78), (111, 66, 87))
# No tap is nearer than this to its register's input, so this many clocks can be taken side by side.
STRIDE = 64


class Trivium(wiring.Component):
    """At least `least` bits of the key stream in `bits`, the earliest lowest, and the next ones after
    `advance`. `load` takes the key and the IV, and it is then `warming` for 1,152 clocks of the cipher."""

    def __init__(self, least: int) -> None:
        if not 0 < least <= WARM_UP:
            raise ValueError(f"the masks take {least} bits a cycle, and the limit is {WARM_UP}")
        self.width = next(width for width in range(least, WARM_UP + 1) if WARM_UP % width == 0)
        # The newest bit is the highest.
        self.registers = [
            Signal(size, name=name) for name, (size, _, _) in zip("abc", REGISTERS, strict=True)
        ]
        self.left = Signal(range(WARM_UP // self.width + 1))
        super().__init__(
            {
                "key": In(KEY_BITS),
                "iv": In(KEY_BITS),
                "load": In(1),
                "advance": In(1),
                "warming": Out(1),
                "bits": Out(self.width),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        registers: list[Value] = list(self.registers)
        for start in range(0, self.width, STRIDE):
            bits = self.bits[start : start + STRIDE]
            registers = self._clock(m, registers, bits)
        with m.If(self.load):
            loaded = Cat(Const(0, 13), self.key, Const(0, 4), self.iv, Const(0b111, 3))
            m.d.sync += [Cat(self.registers).eq(loaded), self.left.eq(WARM_UP // self.width)]
            m.d.sync += self.warming.eq(1)
        with m.Elif(self.warming | self.advance):
            m.d.sync += Cat(self.registers).eq(Cat(registers))
            with m.If(self.warming):
                m.d.sync += [self.left.eq(self.left - 1), self.warming.eq(self.left != 1)]
        return m

    def _clock(self, m: Module, registers: list[Value], bits: Value) -> list[Value]:
        size = len(bits)
        outputs, passed, kept = [], [], []
        for register, (length, output, feedback) in zip(registers, REGISTERS, strict=True):
            outputs.append(register[:size] ^ register[length - output :][:size])
            passed.append(outputs[-1] ^ (register[1:][:size] & register[2:][:size]))
            kept.append(register[length - feedback :][:size])
        m.d.comb += bits.eq(outputs[0] ^ outputs[1] ^ outputs[2])
        return [wire(m, Cat(x[size:], passed[k - 1] ^ kept[k]), "shifted") for k, x in enumerate(registers)]
