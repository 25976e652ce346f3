"""The area and clock of the core alone."""

from pathlib import Path
from typing import Any

from trellium.isa.profile import Profile

from .boards import ICEBREAKER
from .floorplan import with_lanes_placed
from .synthesis import (
    ECP5_DEVICE,
    ICE40_DEVICE,
    NETLIST,
    PLACER,
    STATISTICS,
    run_nextpnr,
    run_yosys,
    statistics,
    synthesise,
    xc7_usage,
)
from .verilog import MODULE, core_verilog

TARGET_MHZ = 75
# A core with more lanes is only placed, since routing takes far longer.
MAX_ROUTED_LANES = 8
PLACED_TARGET_MHZ = 60


def measure_ecp5(verilog: Path, route: bool) -> dict[str, Any]:
    options = [*ECP5_DEVICE, *PLACER, "--out-of-context", "--freq"]
    options += [str(TARGET_MHZ)] if route else [str(PLACED_TARGET_MHZ), "--no-route"]
    result = run_nextpnr("ecp5", with_lanes_placed(synthesise("ecp5", MODULE, [verilog]) / NETLIST), options)
    fmax_mhz = result.fmax_mhz if route else result.placed_fmax_mhz
    return result.used | {"fmax_mhz": round(fmax_mhz, 1), "routed": route}


def measure_ice40(verilog: Path) -> dict[str, int]:
    """Packed but not placed, since the core has more ports than an iCE40 has pins."""
    netlist = synthesise("ice40", MODULE, [verilog]) / NETLIST
    return run_nextpnr("ice40", netlist, [*ICE40_DEVICE, "--pack-only"]).used


def measure_gate_equivalents(verilog: Path) -> int:
    """Transistors over four, of the logic and registers. RAMs are left out, since an ASIC uses macros."""
    script = (
        f"synth -flatten -top {MODULE} -run :fine; opt -fast -full; techmap; opt -fast; dffunmap; "
        f"abc -g cmos2; opt_clean; {STATISTICS} -tech cmos"
    )
    folder = run_yosys("gates", [verilog], script, "Synthesising to gates")
    return int(statistics(folder)["estimated_num_transistors"].rstrip("+")) // 4


def measure_area(profile: Profile) -> dict[str, Any]:
    verilog = core_verilog(profile)
    return {
        "xc7": xc7_usage(synthesise("xc7", MODULE, [verilog], "-noiopad")),
        "ecp5": measure_ecp5(verilog, route=profile.lanes <= MAX_ROUTED_LANES),
        "gate_equivalents": measure_gate_equivalents(verilog),
        "ice40": measure_ice40(verilog) if profile.name in ICEBREAKER.profiles else None,
    }
