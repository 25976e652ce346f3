"""A SoC's addresses, as LiteX exports them."""

import json
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Layout:
    memories: dict[str, range]
    csrs: dict[str, int]
    interrupts: dict[str, int]

    @classmethod
    def read(cls, path: Path) -> "Layout":
        export = json.loads(path.read_bytes())
        return cls(
            {name: range(at["base"], at["base"] + at["size"]) for name, at in export["memories"].items()},
            {name: csr["addr"] for name, csr in export["csr_registers"].items()},
            {name: value for name, value in export["constants"].items() if name.endswith("_interrupt")},
        )
