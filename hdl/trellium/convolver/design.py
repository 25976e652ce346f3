"""What a convolver is built with, and what it is told for each product."""

from dataclasses import dataclass

from amaranth.lib import data

from ..isa.table import SMALL_BITS


@dataclass(frozen=True)
class Design:
    """For u * v, where u is small (dense mode) or a list of terms that are 1 or -1 (sparse mode).

    log_n: of the largest n.
    ways: coefficients in a word of v's RAM. A cycle makes so many sparse products, or twice as many dense.
    port: coefficients that are written at once.
    word_bits: the width in which they come, so that one which is too large can be seen.
    factor_bits: the width of v's coefficients.
    log_terms: of the room for u.
    dense_bits, sparse_bits: the width of each mode's sums, which wrap round. 0 leaves the mode out.
    masking, hiding: sparse mode's countermeasures.
    """

    log_n: int
    ways: int
    port: int
    word_bits: int
    factor_bits: int
    log_terms: int
    dense_bits: int = 0
    sparse_bits: int = 0
    masking: bool = True
    hiding: bool = True

    def __post_init__(self) -> None:
        least = 2 if self.dense_bits else 1
        if self.ways.bit_count() != 1 or not least <= self.ways <= 1 << self.log_n - 1:
            raise ValueError(
                f"ways must be a power of two from {least} to {1 << self.log_n - 1}, not {self.ways}"
            )

    @property
    def log_ways(self) -> int:
        return self.ways.bit_length() - 1

    @property
    def term_bits(self) -> int:
        return 1 + max(self.log_n * bool(self.sparse_bits), SMALL_BITS * bool(self.dense_bits))

    @property
    def sum_bits(self) -> int:
        return max(self.dense_bits, self.sparse_bits)

    @property
    def drained(self) -> int:
        """Sums that leave at once."""
        return min(self.port, 2)

    @property
    def mask_bits(self) -> int:
        """For each cycle."""
        return self.ways * self.sparse_bits * self.masking

    @property
    def random_bits(self) -> int:
        return max(self.mask_bits, self.log_terms * bool(self.hiding and self.sparse_bits))

    @property
    def order(self) -> data.StructLayout:
        """`last` is n - 1, and `last_term` the number of sparse terms less one."""
        return data.StructLayout({"sparse": 1, "cyclic": 1, "last": self.log_n, "last_term": self.log_terms})

    def early_passes(self, sparse: bool) -> int:
        """Passes before the first result, which gather what wraps round into it."""
        return min(self.ways - 1, 1) if sparse else self.ways // 2

    def steps(self, n: int, terms: int | None = None) -> int:
        """Of a dense product, or of a sparse one with so many terms."""
        if terms is None:
            return (n // 2 + self.early_passes(sparse=False)) * (n // self.ways)
        return (n // self.ways + self.early_passes(sparse=True)) * terms
