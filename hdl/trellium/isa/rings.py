"""How a ring looks to the core: its reduction constants, its words, and its tables in the twiddle RAM."""

from dataclasses import dataclass
from functools import cache

from ..spec.ntt import MirroredRing, Ring, reverse_order
from .profile import HALF_BITS, MAX_LOG_N, MIN_LOG_N, WORD_BITS, Profile
from .table import Option, ProgramError

# The quotient's estimate drops this many bits more than a coefficient has, which keeps it within one.
GUARD_BITS = 3


@dataclass(frozen=True)
class Modulus:
    """Barrett's constants for q: p / q is about ((p >> shift) * reciprocal) >> 27."""

    q: int

    def __post_init__(self) -> None:
        if not 2 <= self.q < 1 << WORD_BITS:
            raise ProgramError(f"the modulus must be of 2 to {WORD_BITS} bits, not {self.q}")

    @property
    def shift(self) -> int:
        return self.q.bit_length() - 2

    @property
    def reciprocal(self) -> int:
        return ((1 << (self.shift + WORD_BITS + GUARD_BITS)) - 1) // self.q

    @property
    def fits_narrow(self) -> bool:
        return self.q < 1 << HALF_BITS


@dataclass(frozen=True)
class RingLayout:
    """A ring on a profile. A word holds a pair of coefficients wherever the transform allows it, unless
    the ring is to be `wide`."""

    ring: Ring
    profile: Profile
    wide: bool = False

    def __post_init__(self) -> None:
        ring, moduli = self.ring, self.profile.moduli
        if not 1 << MIN_LOG_N <= ring.n <= 1 << MAX_LOG_N:
            raise ProgramError(f"n must be from {1 << MIN_LOG_N} to {1 << MAX_LOG_N}, not {ring.n}")
        if not self.modulus.fits_narrow and ring.paired:
            raise ProgramError(
                f"a transform that stops at pairs needs q below {1 << HALF_BITS}, not {ring.q}"
            )
        if self.wide and ring.paired:
            raise ProgramError("a transform that stops at pairs needs narrow lanes")
        if self.profile.folded and ring not in self.profile.rings:
            raise ProgramError(f"profile {self.profile.name} runs only the standards' rings, not {ring}")
        if self.mirrored and Option.MIRROR not in self.profile.options:
            raise ProgramError(
                f"profile {self.profile.name} has no mirrored transforms, and cannot run {ring}"
            )
        if moduli is not None and (ring.q not in moduli or self.narrow != self.modulus.fits_narrow):
            raise ProgramError(
                f"profile {self.profile.name} has fixed moduli {moduli}, and cannot run {ring}"
            )

    @property
    def modulus(self) -> Modulus:
        return Modulus(self.ring.q)

    @property
    def narrow(self) -> bool:
        return self.modulus.fits_narrow and (self.ring.paired or self.ring.zeta is None) and not self.wide

    @property
    def mirrored(self) -> bool:
        return isinstance(self.ring, MirroredRing)

    @property
    def coefficient_bits(self) -> int:
        return HALF_BITS if self.narrow else WORD_BITS

    @property
    def log_n(self) -> int:
        return self.ring.n.bit_length() - 1

    @property
    def words(self) -> int:
        return self.ring.n >> self.narrow

    @property
    def rows(self) -> int:
        return self.words // self.profile.lanes

    @property
    def slots(self) -> int:
        return self.profile.slots(self.words)

    def tables(self) -> dict[str, list[int]]:
        """The polynomial that `ntt`, `intt` and `twist` each take as their table."""
        q, zetas = self.ring.q, self.ring.zetas
        if self.mirrored:
            layers = (zetas[1 << layer : 2 << layer] for layer in range(self.log_n))
            zetas = zetas[:1] + [zeta for layer in layers for zeta in reverse_order(layer)]
        tables = {"ntt": zetas, "intt": [pow(2 * zeta, -1, q) for zeta in zetas]}
        if not self.narrow:
            return tables
        tables = {name: [x for x in table for _ in range(2)] for name, table in tables.items()}
        return tables | {"twist": [x for gamma in self.ring.gammas for x in (gamma, 1)]}

    def place_tables(self, first_free_row: int) -> dict[str, int]:
        """The first row of each table, at or after the given one."""
        start = -(-first_free_row // self.rows) * self.rows
        places = {name: start + i * self.rows for i, name in enumerate(self.tables())}
        if max(places.values()) + self.rows > self.profile.twiddle_rows:
            raise ProgramError(f"the twiddles of {self.ring} do not fit profile {self.profile.name}")
        return places


def to_words(coefficients: list[int], narrow: bool) -> list[int]:
    if not narrow:
        return list(coefficients)
    return [low | high << HALF_BITS for low, high in zip(coefficients[::2], coefficients[1::2], strict=True)]


def from_words(words: list[int], narrow: bool) -> list[int]:
    if not narrow:
        return list(words)
    return [half for word in words for half in (word % (1 << HALF_BITS), word >> HALF_BITS)]


@dataclass(frozen=True)
class BuiltInTables:
    """The start of the twiddle RAM, which programs cannot write."""

    words: tuple[int, ...]
    rows: int
    places: dict[Ring, dict[str, int]]


@cache
def built_in_tables(profile: Profile) -> BuiltInTables:
    words: list[int] = []
    places = {}
    for ring in profile.rings:
        layout = RingLayout(ring, profile)
        places[ring] = layout.place_tables(len(words) // profile.lanes)
        for name, table in layout.tables().items():
            words += [0] * (places[ring][name] * profile.lanes - len(words)) + to_words(table, layout.narrow)
    return BuiltInTables(tuple(words), len(words) // profile.lanes, places)
