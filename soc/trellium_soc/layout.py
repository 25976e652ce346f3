"""What a firmware needs to know of its SoC."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path


@dataclass(frozen=True)
class Layout:
    """trimmed_cpu: it has no multiplier, caches or CSRs.
    flash_offset: where the ROM begins in a SPI flash, if it is in one.
    """

    memories: dict[str, range]
    csrs: dict[str, int]
    interrupts: dict[str, int]
    trimmed_cpu: bool = False
    flash_offset: int | None = None

    @property
    def runs_from_ram(self) -> bool:
        """A flash is too slow to run code from."""
        return self.flash_offset is not None

    def write(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), default=lambda memory: (memory.start, memory.stop)))

    @classmethod
    def read(cls, path: Path) -> Layout:
        fields = json.loads(path.read_bytes())
        return cls(**fields | {"memories": {name: range(*ends) for name, ends in fields["memories"].items()}})
