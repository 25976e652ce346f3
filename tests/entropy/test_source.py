from fractions import Fraction

import pytest

from trellium.entropy.claim import Claim
from trellium.entropy.oscillators import RingOscillators


def test_the_cut_offs_are_those_of_sp_800_90b():
    """Its table 2, for binary data."""
    claims = [Claim(Fraction(fifths, 5), alarm_bits=20) for fifths in range(1, 6)]
    assert [claim.proportion_cutoff for claim in claims] == [941, 840, 748, 664, 589]
    assert [claim.repetition_cutoff for claim in claims] == [101, 51, 35, 26, 21]


@pytest.mark.parametrize("claim", [(0, 20), (2, 20), (1, 20, 1000), (Fraction(1, 100), 20)])
def test_a_claim_that_cannot_be_tested_is_refused(claim):
    with pytest.raises(ValueError, match=r"entropy|window"):
        Claim(*claim)


@pytest.mark.filterwarnings("ignore::amaranth.hdl.UnusedElaboratable")
def test_an_unknown_family_is_refused():
    with pytest.raises(ValueError, match="choose from ecp5"):
        RingOscillators("cyclone", 50_000_000)
