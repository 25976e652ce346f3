from dataclasses import replace

import pytest
from migen import Signal

from trellium.isa.profile import FAST, FLEX, PROFILES
from trellium_host.device import Device
from trellium_host.errors import DeviceError
from trellium_host.ml_kem import MlKem
from trellium_programs import SCHEMES
from trellium_soc.boards import BOARDS, ICEBREAKER
from trellium_soc.soc_cache import project_folder, simulation_folder
from trellium_soc.soc_files import write_project, write_simulation
from trellium_soc.tools import BuildError, run_tool


def test_a_silent_firmware_costs_only_the_cycles_allowed(simulator):
    assert simulator.receive(b"\0", cycles=1234) == b""
    assert simulator.cycle == 1234


def test_access_outside_the_memories_is_refused(simulator):
    ram = simulator.layout.memories["sram"]
    simulator.write(ram.stop - 2, b"ok")
    assert simulator.read(ram.stop - 2, 2) == b"ok"
    with pytest.raises(ValueError, match="no memory"):
        simulator.write(ram.stop - 2, b"bad")


def test_firmware_for_another_profile_is_refused(simulator):
    with pytest.raises(DeviceError, match="other profile"):
        Device(replace(FLEX, name="other"), simulator)


@pytest.mark.parametrize("profile", [FLEX, pytest.param(FAST, marks=pytest.mark.slow)], ids=["flex", "fast"])
def test_dma_moves_a_word_a_cycle_while_the_cpu_polls(simulator, device, profile):
    kem = MlKem("ML-KEM-1024", profile)
    simulator.start_recording()
    device.call(kem.keygen(bytes(64))).checked()
    busy = sum(word >> profile.activities.index("bus") & 1 for word in simulator.stop_recording())
    image = SCHEMES[kem.name].build("keygen", profile)
    words = (len(image.code) + sum(spec.length for spec in image.buffers)) // profile.bus_bytes
    assert words <= busy < 1.3 * words


@pytest.mark.parametrize("earlier_signals", [0, 3])
@pytest.mark.parametrize(
    ("write", "cached", "board"),
    [
        *((write_simulation, simulation_folder, board) for board in (None, ICEBREAKER)),
        *((write_project, project_folder, board) for board in BOARDS.values()),
    ],
)
def test_a_soc_is_generated_the_same_each_time(tmp_path, earlier_signals, write, cached, board):
    """Otherwise its content could not be the key of the long builds that follow."""
    profile = PROFILES[board.profiles[0]] if board else FLEX
    for _ in range(earlier_signals):
        Signal()
    write(profile, board, tmp_path)
    for file in tmp_path.glob("*.v"):
        assert file.read_text() == (cached(profile, board) / file.name).read_text()


def test_a_missing_tool_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(BuildError, match="verilator is not installed"):
        run_tool(["verilator"], tmp_path)
