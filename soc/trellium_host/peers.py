"""Other implementations' cycle counts, to compare with."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import geometric_mean

from .benchmark import Measurement


@dataclass(frozen=True)
class Peer:
    """`counts` is "core" or "call". `cycles` has each scheme's operations in the order they are measured."""

    name: str
    counts: str
    source: str
    cycles: dict[str, tuple[int, ...]]

    def ratio(self, measurements: Sequence[Measurement]) -> float:
        """The geometric mean, over one scheme's operations, of our cycles over the peer's."""
        pairs = zip(measurements, self.cycles[measurements[0].scheme], strict=True)
        return geometric_mean(getattr(ours, f"{self.counts}_cycles") / theirs for ours, theirs in pairs)


HOPE_MLKEM = Peer(
    "hope-mlkem",
    "core",
    "HWSec-CSIC/hope-mlkem 38dce0d with N_BU=4, by its own counter, which leaves out I/O and codecs",
    {"ML-KEM-512": (1280, 2667, 3875), "ML-KEM-768": (2525, 3251, 4602), "ML-KEM-1024": (3560, 4556, 5733)},
)
SAPPHIRE = Peer(
    "sapphire",
    "call",
    "Banerjee et al. 2019, Table 8, for round-1 Kyber of the same size",
    {
        "ML-KEM-512": (74_519, 131_698, 142_309),
        "ML-KEM-768": (111_525, 177_540, 190_579),
        "ML-KEM-1024": (148_547, 223_469, 240_977),
    },
)
CORTEX_M4 = Peer(
    "cortex-m4",
    "call",
    "mupq/pqm4 cc2c1b9, benchmarks.md",
    {
        "ML-KEM-512": (392_423, 390_881, 428_167),
        "ML-KEM-768": (642_096, 658_754, 707_827),
        "ML-KEM-1024": (1_018_976, 1_031_565, 1_094_008),
        "ML-DSA-44": (1_426_025, 3_943_121, 1_421_623),
        "ML-DSA-65": (2_516_006, 6_193_171, 2_415_944),
        "ML-DSA-87": (4_275_859, 7_947_380, 4_193_104),
    },
)
GMU_DILITHIUM = Peer(
    "gmu-dilithium",
    "core",
    "Beckwith et al., for round-3 Dilithium with I/O, as tabulated in franos-cm/dilithium-comparison",
    {
        "ML-DSA-44": (4875, 29_876, 6582),
        "ML-DSA-65": (8291, 49_437, 9724),
        "ML-DSA-87": (14_037, 55_070, 14_642),
    },
)
ADAMS_BRIDGE = Peer(
    "adams-bridge",
    "core",
    "chipsalliance/adams-bridge c4a921c, its documentation",
    {"ML-KEM-1024": (6640, 7930, 11_054), "ML-DSA-87": (15_154, 134_473, 18_252)},
)
PEERS = (HOPE_MLKEM, GMU_DILITHIUM, ADAMS_BRIDGE, SAPPHIRE, CORTEX_M4)
