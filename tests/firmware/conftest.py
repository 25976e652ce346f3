import shutil

import pytest

from trellium_host.device import Device
from trellium_soc.firmware import SERVER
from trellium_soc.simulator import Simulator
from trellium_soc.stack import paint_stack


@pytest.fixture
def splitting_simulator(tmp_path, profile):
    """The server on a port whose runs take at most 1,000 bytes, since no 8 MB message fits in the RAM."""
    application = shutil.copytree(SERVER, tmp_path / "server")
    port = "#define TRELLIUM_LONGEST_RUN 1000\n#include_next <trellium_port.h>\n"
    (application / "trellium_port.h").write_text(port)
    with Simulator(profile, application) as simulator:
        paint_stack(simulator)
        yield simulator


@pytest.fixture
def splitting(splitting_simulator):
    return Device(None, splitting_simulator, memory=splitting_simulator)
