"""Prints docs/reference.md, from the instruction table and the register map."""

from collections.abc import Iterable, Iterator

from .registers import REGISTERS, Status
from .table import OPERANDS, OPERATIONS, Option, Unit


def _table(title: str, headings: str, rows: Iterable[Iterable[object]]) -> Iterator[str]:
    names = headings.split(", ")
    yield from ("", f"## {title}", "")
    yield from (f"| {' | '.join(map(str, row))} |" for row in (names, ["---"] * len(names), *rows))


def _needs(option: Option) -> str:
    return f". Needs `{option.name}`" if option else ""


def _bits(offset: int, width: int) -> str:
    return f"{offset + width - 1}:{offset}" if width > 1 else str(offset)


def _lines() -> Iterator[str]:
    yield "# Instructions and registers"
    yield ""
    yield "Made by `python -m trellium.isa.manual`. An instruction is 64 bits, little-endian, and bits that"
    yield "it does not use must be 0. `hdl/trellium/isa/rules.py` lists what else makes one impossible."
    instructions = (
        (
            op.opcode,
            f"`{op.mnemonic}`",
            Unit(op.unit).name.lower(),
            " ".join(x.name for x in op.operands),
            op.meaning + _needs(op.option),
        )
        for op in OPERATIONS
    )
    yield from _table("Instructions", "Opcode, Name, Unit, Operands, Does", instructions)
    operands = (
        (
            f"`{x.name}`",
            _bits(x.offset, x.width),
            x.meaning + _needs(x.option),
            ", ".join(f"{c.value} {c.name}" for c in x.choices or () if not isinstance(c, Status)),
        )
        for x in OPERANDS.values()
    )
    yield from _table("Operands", "Name, Bits, Meaning, Choices", operands)
    fields = (
        (
            f"{register.offset:#04x}" + (f" + {register.stride}i" if register.count > 1 else ""),
            f"`{register.name}`",
            register.access,
            f"`{field.name}`",
            _bits(field.offset, field.width),
            field.meaning,
        )
        for register in REGISTERS
        for field in register.fields
    )
    yield from _table("Registers", "Offset, Register, Access, Field, Bits, Meaning", fields)
    yield from _table(
        "Statuses", "Code, Name, Meaning", ((s.value, f"`{s.name}`", s.meaning) for s in Status)
    )


def reference() -> str:
    return "\n".join(_lines()) + "\n"


if __name__ == "__main__":
    print(reference(), end="")
