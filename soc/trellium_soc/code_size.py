"""How much of a firmware's code comes from one file of the C library."""

from pathlib import Path

from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection


def code_bytes(elf: Path, family: str) -> int:
    """Of the functions of `family`.c. A static one follows its file's name, and the others have a prefix."""
    total, file = 0, ""
    with elf.open("rb") as stream:
        table = ELFFile(stream).get_section_by_name(".symtab")
        assert isinstance(table, SymbolTableSection)
        for symbol in table.iter_symbols():
            kind, is_static = symbol["st_info"]["type"], symbol["st_info"]["bind"] == "STB_LOCAL"
            file = symbol.name if kind == "STT_FILE" else file
            is_own = file == f"{family}.c" if is_static else symbol.name.startswith(f"trellium_{family}_")
            total += symbol["st_size"] * (kind == "STT_FUNC" and is_own)
    return total
