"""What the noise is claimed to give, and the health tests' cut-offs that follow (SP 800-90B, 4.4)."""

from dataclasses import dataclass
from fractions import Fraction
from math import ceil, comb

WORD_SAMPLES = 32
# Half as much again as the 256 bits that the generator keeps.
SEED_ENTROPY_BITS = 384


@dataclass(frozen=True)
class Claim:
    """entropy: bits of min-entropy in each one-bit sample.
    alarm_bits: a source that meets the claim fails a test by chance once in 2 to this power.
    window: samples in each adaptive proportion test. The first window is the start-up test.
    """

    entropy: Fraction
    alarm_bits: int
    window: int = 1024

    def __post_init__(self) -> None:
        if not 0 < self.entropy <= 1:
            raise ValueError(f"a bit holds more than 0 and at most 1 bit of entropy, not {self.entropy}")
        if self.window.bit_count() != 1 or self.entropy * self.window <= self.alarm_bits:
            raise ValueError(f"the window must be a power of two that a test can fail in, not {self.window}")

    @property
    def repetition_cutoff(self) -> int:
        """So many equal samples in a row are a failure."""
        return 1 + ceil(self.alarm_bits / self.entropy)

    @property
    def proportion_cutoff(self) -> int:
        """So many samples in a window that equal its first are a failure."""
        likeliest = 2 ** -float(self.entropy)
        count, tail = self.window + 1, 0.0
        while tail <= 2**-self.alarm_bits:
            count -= 1
            tail += comb(self.window, count) * likeliest**count * (1 - likeliest) ** (self.window - count)
        return count + 1

    def words(self, bits: int) -> int:
        """How many words of samples hold this much entropy."""
        return ceil(bits / self.entropy / WORD_SAMPLES)


# Nothing has been measured on silicon, so the claim is low. The tests never pause and a failure lasts, so
# false alarms are as rare as the standard recommends at most.
CLAIM = Claim(Fraction(1, 4), alarm_bits=40)
