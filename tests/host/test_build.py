"""`build`. Stand-ins take the place of the loader, and of the tools that route an Artix-7."""

import json
import os
import sys
from pathlib import Path
from random import Random

import pytest
from kyber_py.ml_kem import ML_KEM_512

from trellium.isa.profile import FLEX, TINY
from trellium_host.device import Device
from trellium_host.ml_kem import MlKem
from trellium_soc.boards import ARTY, ULX3S
from trellium_soc.builds import ice40, xc7
from trellium_soc.builds.product import firmware_for
from trellium_soc.cache import cache_root
from trellium_soc.simulator import Simulator
from trellium_soc.soc_cache import project_folder

# A bitstream's command that sets its boot flags, with warm boot on and the flash left awake.
FLASH_STAYS_AWAKE = bytes([0x92, 0x00, 0x21])

VIVADO = """
assert all(map(os.path.exists, re.findall(r"read_(?:verilog|xdc) {{?([\\w.]+)", open(sys.argv[-1]).read())))
open("soc.bit", "w").write(open("soc_rom.init").read())
open("soc_timing.rpt", "w").write("WNS(ns)  TNS(ns)\\n  -------  -------\\n   {slack}    0.000\\n{verdict}")
open("soc_utilization_place.rpt", "w").write(
    "| Slice LUTs   | 17 | 0 |\\n| Slice Registers | 9 |\\n| Block RAM Tile | 2.5 |\\n| DSPs  |  3 |"
)
"""
MET = "All user specified timing constraints are met."


@pytest.fixture
def install(tmp_path_factory, monkeypatch):
    """Puts a Python script on the PATH, and returns the file where it logs its arguments."""
    folder = tmp_path_factory.mktemp("tools")
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")

    def write(name, body=""):
        log = folder / f"{name}.json"
        start = f"import json, os, re, sys\njson.dump(sys.argv[1:], open({str(log)!r}, 'w'))"
        (folder / name).write_text(f"#!{sys.executable}\n{start}\n{body}")
        (folder / name).chmod(0o755)
        return log

    return write


@pytest.fixture
def no_router(monkeypatch):
    monkeypatch.setattr(xc7, "find_router", lambda: None)


def report(folder="out"):
    return json.loads(Path(folder, "report.json").read_text())


def check_a_key_exchange(simulator, profile):
    """Everything goes over the UART."""
    kem, device = MlKem("ML-KEM-512", profile), Device(profile, simulator)
    ek, dk = ML_KEM_512._keygen_internal(bytes(32), bytes(32))
    k, c = ML_KEM_512._encaps_internal(ek, bytes(32))
    assert device.outputs(kem.decaps(dk, c)) == (k,)


def test_the_icebreaker_meets_timing_and_starts_from_its_image(trellium):
    trellium("build", "icebreaker", "-o", "out")
    built = report()
    assert built["fmax_mhz"] >= built["clock_mhz"] == 12
    assert 1e3 / built["fmax_mhz"] >= built["dsp_path_ns"] - 0.1 > 0
    assert 0 < built["resources"]["lc"] <= 5280
    image = Path("out", built["bitstream"]).read_bytes()
    assert FLASH_STAYS_AWAKE in image[:32]
    with Simulator(TINY) as board:
        board.program_flash(image)
        ram = board.layout.memories["sram"]
        board.write(ram.start, Random(1).randbytes(len(ram)))
        check_a_key_exchange(board, TINY)


@pytest.mark.slow
def test_the_ulx3s_starts_from_its_firmware():
    with Simulator(FLEX, board=ULX3S) as board:
        firmware = firmware_for(FLEX, project_folder(FLEX, ULX3S))
        assert board.read(board.layout.memories["rom"].start, len(firmware)) == firmware
        check_a_key_exchange(board, FLEX)


@pytest.mark.slow
def test_the_ulx3s_meets_timing(trellium):
    trellium("build", "ulx3s", "-o", "out")
    assert report()["fmax_mhz"] >= report()["clock_mhz"] >= 50
    assert b"LFE5U-85F" in Path("out", report()["bitstream"]).read_bytes()[:100]


@pytest.mark.slow
def test_with_no_router_the_arty_is_shown_to_fit(trellium, no_router):
    assert "Not routed" in trellium("build", "arty", "-o", "out").out
    built = report()
    assert (built["bitstream"], built["fmax_mhz"], built["clock_mhz"]) == (None, None, 50)
    assert all(0 < used <= built["available"][name] for name, used in built["resources"].items())


def test_new_firmware_is_not_routed_again(trellium, monkeypatch):
    trellium("build", "icebreaker", "-o", "first")
    monkeypatch.setattr(ice40, "firmware_for", lambda profile, project: b"other")
    assert "routing" not in trellium("build", "icebreaker", "-o", "second").err
    first, second = (Path(folder, "icebreaker.bin").read_bytes() for folder in ("first", "second"))
    assert second.endswith(b"other")
    assert first.startswith(second.removesuffix(b"other"))


def test_vivado_gets_a_whole_project_with_the_firmware(trellium, install):
    install("vivado", VIVADO.format(slack="4.000", verdict=MET))
    loader = install("openFPGALoader")
    trellium("build", "arty", "-o", "out", "--load")
    assert (report()["fmax_mhz"], report()["resources"]) == (
        62.5,
        {"lut": 17, "ff": 9, "dsp": 3, "bram36": 2.5},
    )
    rom = b"".join(
        bytes.fromhex(word)[::-1] for word in Path("out", report()["bitstream"]).read_text().split()
    )
    assert rom.rstrip(b"\0") == Path("out/firmware.bin").read_bytes().rstrip(b"\0")
    assert json.loads(loader.read_text()) == [*ARTY.loader_options, str(Path("out/soc.bit").absolute())]
    assert "create_clock" in Path("out/soc.xdc").read_text()
    assert str(cache_root()) not in Path("out/soc.tcl").read_text()


def test_missed_timing_fails_and_leaves_no_bitstream(trellium, install):
    install("vivado", VIVADO.format(slack="-5.000", verdict=""))
    loader = install("openFPGALoader")
    assert "timing is missed: 40.00 MHz" in trellium("build", "arty", "-o", "out", "--load", status=1).err
    assert (report()["bitstream"], report()["fmax_mhz"]) == (None, 40)
    assert not Path("out/soc.bit").exists()
    assert not loader.exists()


def test_a_hold_violation_fails(trellium, install):
    install("vivado", VIVADO.format(slack="1.000", verdict="Timing constraints are not met."))
    assert "hold" in trellium("build", "arty", "-o", "out", status=2).err


def test_a_design_that_is_too_large_fails(trellium, install, monkeypatch):
    install("vivado", VIVADO.format(slack="4.000", verdict=MET))
    monkeypatch.setitem(xc7.AVAILABLE, "dsp", 2)
    assert "does not fit: dsp is 3" in trellium("build", "arty", "-o", "out", status=1).err


@pytest.mark.slow
def test_openxc7_s_tools_run_in_turn(trellium, install, monkeypatch):
    figures = "".join(f"Info: Max frequency for clock 'sys_clk': {mhz} MHz\\n" for mhz in (45.5, 61.25))
    router = install(
        "nextpnr-xilinx", f"open('nextpnr.log', 'w').write(\"{figures}\"); open('soc.fasm', 'w')"
    )
    install("fasm2frames", "os.rename(*sys.argv[-2:])")
    install("xc7frames2bit", "os.rename(sys.argv[-3], sys.argv[-1])")
    monkeypatch.setattr(xc7, "find_router", lambda: xc7._with_openxc7)
    monkeypatch.delenv("CHIPDB", raising=False)
    assert "CHIPDB" in trellium("build", "arty", "-o", "out", status=2).err
    monkeypatch.setenv("CHIPDB", "/chips; $HOME")
    monkeypatch.setenv("PRJXRAY_DB_DIR", "/database")
    trellium("build", "arty", "-o", "out", "--profile", "tiny")
    assert (report()["bitstream"], report()["fmax_mhz"]) == ("soc.bit", 61.25)
    assert "/chips; $HOME/xc7a100tcsg324.bin" in json.loads(router.read_text())


def test_the_loader_writes_the_icebreaker_s_flash(trellium, install):
    loader = install("openFPGALoader")
    trellium("build", "icebreaker", "--output=-a b; $c", "--load")
    image = str(Path("-a b; $c/icebreaker.bin").absolute())
    assert json.loads(loader.read_text()) == ["--board", "ice40_generic", "--write-flash", image]


def test_a_loader_that_fails_costs_no_file(trellium, install):
    install("openFPGALoader", "sys.exit(3)")
    assert "failed with status 3" in trellium("build", "icebreaker", "-o", "out", "--load", status=1).err
    assert Path("out", report()["bitstream"]).is_file()


def test_a_slow_path_through_the_dsps_misses_timing(trellium, monkeypatch):
    monkeypatch.setattr(ice40, "longest_dsp_path_ns", lambda sdf, cells: 100.0)
    assert "timing is missed: 10.00 MHz" in trellium("build", "icebreaker", "-o", "out", status=1).err


def test_what_cannot_work_is_refused_before_any_build(refused, install, no_router, monkeypatch, tmp_path):
    refused("build", "icebreaker", "-o", "out", "--profile", "flex", cause="takes tiny, not flex")
    refused("build", "de10", "-o", "out", cause="invalid choice")
    Path("file").write_text("kept")
    refused("build", "ulx3s", "-o", "file", cause="file: File exists")
    install("openFPGALoader")
    refused("build", "arty", "-o", "out", "--load", cause="neither vivado nor nextpnr-xilinx")
    monkeypatch.setenv("PATH", str(tmp_path))
    refused("build", "ulx3s", "-o", "out", "--load", cause="needs openFPGALoader")
