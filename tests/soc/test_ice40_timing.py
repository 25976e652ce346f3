import pytest

from trellium_soc.builds.ice40_timing import ADDER_NS, MULTIPLIER_NS, REGISTER_NS, longest_dsp_path_ns


def sdf(wires):
    """A register feeds one DSP block, that a second, and that a register. A slower path has no DSP block."""
    text = "".join(f"(INTERCONNECT {source} {sink} ({ps}:{ps}:{ps}))\n" for source, sink, ps in wires)
    register = "(IOPATH CLK O (1000:1000:1000)) (SETUPHOLD (posedge I0) (posedge CLK) (500:500:500))"
    cells = [("ICESTORM_LC", name, register) for name in ("start", "end", "other")]
    cells += [
        ("ICESTORM_DSP", name, "(IOPATH CLK O_0 (100:100:100))") for name in (r"\$first_DSP", "second_DSP")
    ]
    return text + "".join(f'(CELLTYPE "{kind}") (INSTANCE {name}) {body}\n' for kind, name, body in cells)


@pytest.mark.parametrize(("registered", "before_the_first"), [("0", 1 + 20), ("1", REGISTER_NS)])
def test_delays_add_up_along_a_chain(registered, before_the_first):
    wires = [("start/O", r"\$first_DSP/A_3", 20_000), (r"\$first_DSP/O_0", "second_DSP/D_0", 3000)]
    wires += [("second_DSP/O_0", "end/I0", 4000), ("start/O", "other/I0", 90_000)]
    parameters = {"A_REG": registered, "B_REG": "1", "C_REG": "0", "D_REG": "0"}
    cells = {name: {"parameters": parameters} for name in ("$first", "second")}
    expected = before_the_first + MULTIPLIER_NS + ADDER_NS + 3 + ADDER_NS + 4 + 0.5
    assert longest_dsp_path_ns(sdf(wires), cells) == pytest.approx(expected)
