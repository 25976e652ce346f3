"""The ring that a program works in, and its polynomials."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from ...spec.codec import byte_encode
from ...spec.ntt import Ring
from ..emitter import Emitter
from ..graph import Block, Node, Slot, Storage, Window
from ..profile import Profile
from ..rings import Modulus, RingLayout, built_in_tables
from ..table import GROUP, Accumulate, ProgramError

if TYPE_CHECKING:
    from .arithmetic import Arithmetic


@dataclass(frozen=True)
class Poly:
    """A polynomial in the core, or a slice of one. `+` and `-` are the ring's, or add an integer to each
    coefficient, and `*` is by an integer."""

    program: Arithmetic
    slot: Slot
    start: int
    length: int

    def __add__(self, other: Poly | int) -> Poly:
        if isinstance(other, int):
            return self.program.offset(self, other)
        return self.program.scale(other, 1, plus=self)

    def __sub__(self, other: Poly | int) -> Poly:
        if isinstance(other, int):
            return self + -other
        return self.program.scale(other, 1, plus=self, accumulate=Accumulate.SUBTRACT)

    def __mul__(self, factor: int) -> Poly:
        return self.program.scale(self, factor)

    __rmul__ = __mul__

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, part: slice) -> Poly:
        """These coefficients themselves, and no copy."""
        places = range(self.start, self.start + self.length)[part]
        if (
            not (isinstance(places, range) and places and places.step == 1)
            or (places.start | len(places)) % GROUP
        ):
            raise ProgramError(f"a slice starts and ends at multiples of {GROUP}, not as in {part}")
        return replace(self, start=places.start, length=len(places))

    def pieces(self, length: int) -> list[Poly]:
        return [self[start : start + length] for start in range(0, self.length, length)]


def _modulus_node(modulus: Modulus) -> Node:
    return Node("modulus", {"value": modulus.q, "shift": modulus.shift, "reciprocal": modulus.reciprocal})


class InRing(Emitter):
    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self.setup = Block()
        self.layouts: list[RingLayout] = []
        self._tables: dict[str, tuple[int, Storage]] = {}
        self._slots: set[Slot] = set()

    def use_ring(self, ring: Ring, *, wide: bool = False) -> None:
        """Chooses the ring, and loads its twiddles unless the profile has them built in. A ring of 12 bits
        with no whole transform runs in narrow lanes, unless it is to be `wide`.

        A later call waits for all that came before, and leaves only bytes and no polynomial.
        """
        if self.loops:
            raise ProgramError("a program chooses its ring outside any loop")
        layout = RingLayout(ring, self.profile, wide)
        nodes = [
            _modulus_node(layout.modulus),
            Node("ring", {"log_n": layout.log_n, "narrow": layout.narrow}),
        ]
        if self.layouts:
            self._follow(Block(), *nodes)
        else:
            self.setup.closing = nodes
        self.layouts.append(layout)
        self._slots, self._tables = set(), {}
        built_in = built_in_tables(self.profile)
        if ring in built_in.places:
            self._tables = {name: (row, Storage()) for name, row in built_in.places[ring].items()}
        elif ring.zeta is not None:
            self._tables = {
                name: (row, Storage()) for name, row in layout.place_tables(built_in.rows).items()
            }
            for name, twiddles in layout.tables().items():
                row, table = self._tables[name]
                data = self.constant(byte_encode(twiddles, width := ring.q.bit_length()))
                self.emit("twiddles", {"table": table}, table=row, address=data, width=width).layout = layout

    @contextmanager
    def modulo(self, q: int) -> Iterator[None]:
        """Changes the modulus, and keeps the polynomials. Each change waits for all that came before."""
        outer, tables = self.layout, self._tables
        if outer.narrow or self.retrying:
            raise ProgramError("the modulus can change only in wide lanes, and not in an attempt")
        self.layouts.append(inner := RingLayout(Ring(q, outer.ring.n), self.profile, wide=True))
        self._tables = {}
        self._follow(Block(), _modulus_node(inner.modulus))
        yield
        self.layouts.append(outer)
        self._tables = tables
        self._follow(Block(), _modulus_node(outer.modulus))

    @property
    def layout(self) -> RingLayout:
        if not self.layouts:
            raise ProgramError("call `use_ring` before working on polynomials")
        return self.layouts[-1]

    @property
    def q(self) -> int:
        return self.layout.ring.q

    @property
    def n(self) -> int:
        return self.layout.ring.n

    def _require_wide(self, what: str) -> None:
        if self.layout.narrow:
            raise ProgramError(f"{what} needs wide lanes, and {self.layout.ring} runs in narrow ones")

    def _room(self, length: int | None = None, bound: int | None = None, start: int = 0) -> Poly:
        """A new slot, with nothing in it yet."""
        length = self.n if length is None else length
        if not 0 <= start < start + length <= self.n or (start | length) % GROUP:
            raise ProgramError(
                f"a slice is in multiples of {GROUP} up to {self.n}, not {length} from {start}"
            )
        self._slots.add(slot := Slot(bound=self.q if bound is None else bound))
        return Poly(self, slot, start, length)  # type: ignore[arg-type]

    def _on(
        self, mnemonic: str, place: Poly | None, source: int | None = None, extent: int = 0, **operands: Any
    ) -> Node:
        """An instruction on the coefficients that `place` has. Its slot `a` is read from `source` on."""
        polynomials = {name: value for name, value in operands.items() if isinstance(value, Poly)}
        if not self._slots.issuperset(f.slot for f in polynomials.values()):
            raise ProgramError("a polynomial is used after its ring has given way to another")
        operands |= {name: f.slot for name, f in polynomials.items()}
        node = self.emit(mnemonic, **operands)
        node.layout = self.layout
        if place and (len(place) != self.n or source or extent):
            self._require_wide("a slice")
            node.window = Window(place.start, len(place), place.start if source is None else source, extent)
        return node

    def _whole(self, what: str, *polynomials: Poly) -> None:
        if any(len(f) != self.n for f in polynomials):
            raise ProgramError(f"{what} is of a whole polynomial, not of a slice")
