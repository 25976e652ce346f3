"""Other implementations' cycle counts, to compare with."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import geometric_mean

from .benchmark import Measurement


@dataclass(frozen=True)
class Peer:
    """`counts` is "core" or "call". `cycles` has each scheme's operations in the order they are measured,
    with 0 for one that the peer does not give."""

    name: str
    counts: str
    source: str
    cycles: dict[str, tuple[int, ...]]

    def ratio(self, measurements: Sequence[Measurement]) -> float:
        """The geometric mean, over one scheme's operations, of our cycles over the peer's."""
        pairs = zip(measurements, self.cycles[measurements[0].scheme], strict=True)
        return geometric_mean(
            getattr(ours, f"{self.counts}_cycles") / theirs for ours, theirs in pairs if theirs
        )


HOPE_MLKEM = Peer(
    "hope-mlkem",
    "core",
    "HWSec-CSIC/hope-mlkem 38dce0d with N_BU=4, by its own counter, which leaves out I/O and codecs",
    {"ML-KEM-512": (1280, 2667, 3875), "ML-KEM-768": (2525, 3251, 4602), "ML-KEM-1024": (3560, 4556, 5733)},
)
SAPPHIRE_CYCLES = {
    "newhope-512-cca": (52_063, 136_077, 142_295),
    "newhope-1024-cca": (97_969, 236_812, 258_872),
    "newhope-512-cpa": (18_667, 53_499, 29_099),
    "newhope-1024-cpa": (38_012, 106_611, 56_061),
    "kyber-r1-512": (74_519, 131_698, 142_309),
    "kyber-r1-768": (111_525, 177_540, 190_579),
    "kyber-r1-1024": (148_547, 223_469, 240_977),
    "kyber-r2-512": (54_861, 134_965, 146_068),
    "kyber-r2-768": (84_110, 184_080, 198_011),
    "kyber-r2-1024": (116_841, 236_886, 256_828),
    "efrodokem-640-shake": (11_453_942, 11_609_668, 12_035_513),
    "efrodokem-976-shake": (26_005_326, 29_749_417, 30_421_175),
    "efrodokem-1344-shake": (67_994_170, 71_501_358, 72_526_695),
    "qtesla-i": (4_846_949, 168_273, 38_922),
    "qtesla-iii-size": (11_479_190, 348_429, 69_154),
    "qtesla-iii-speed": (11_898_241, 317_083, 67_712),
    "dilithium-r2-1": (95_202, 376_392, 142_576),
    "dilithium-r2-2": (130_022, 514_246, 184_933),
    "dilithium-r2-3": (167_433, 634_763, 229_481),
    "dilithium-r2-4": (223_272, 815_636, 276_221),
}
SAPPHIRE = Peer(
    "sapphire",
    "call",
    "Banerjee et al. 2019, Tables 7 to 9 and Appendix K. For NewHope-CPA that is the PKE, and for ML-KEM "
    "it is round-1 Kyber of the same size",
    SAPPHIRE_CYCLES | {f"ML-KEM-{size}": SAPPHIRE_CYCLES[f"kyber-r1-{size}"] for size in (512, 768, 1024)},
)
FRITZMANN = Peer(
    "fritzmann", "call", "Fritzmann et al. 2019, Table III", {"newhope-1024-cpa": (357_052, 589_285, 167_647)}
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
ZHANG = Peer("zhang", "core", "Zhang et al. 2020, Table I", {"rlwe-256": (0, 35_478, 17_732)})
CHOI = Peer("choi", "core", "Choi et al. 2019, Table 4, RLZDx4", {"rlizard-pke": (0, 132_100, 33_000)})
PEERS = (HOPE_MLKEM, GMU_DILITHIUM, ADAMS_BRIDGE, SAPPHIRE, FRITZMANN, CORTEX_M4, ZHANG, CHOI)
