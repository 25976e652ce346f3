from pathlib import Path

import pytest

from trellium.isa.profile import FLEX, PROFILES
from trellium_host.device import Device
from trellium_host.ml_dsa import MlDsa
from trellium_host.ml_kem import MlKem
from trellium_soc.simulator import Simulator

VECTORS = Path(__file__).parents[2] / "shared" / "vectors"


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the long sweeps")
    parser.addoption("--record-cycles", action="store_true", help="rewrite tests/host/cycles.json")


def pytest_configure(config):
    config.addinivalue_line(
        "markers", "every_profile(quick=False): run on each profile; unless quick, only flex by default"
    )


def pytest_generate_tests(metafunc):
    marker = metafunc.definition.get_closest_marker("every_profile")
    if marker and "profile" in metafunc.fixturenames:
        slow = [] if marker.kwargs.get("quick") else [pytest.mark.slow]
        cases = [pytest.param(each, id=name, marks=slow * (each != FLEX)) for name, each in PROFILES.items()]
        metafunc.parametrize("profile", cases)


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--slow"):
        for item in items:
            if item.get_closest_marker("slow"):
                item.add_marker(pytest.mark.skip(reason="a long sweep: run it with --slow"))


@pytest.fixture(scope="session")
def vectors():
    if not VECTORS.is_dir():
        pytest.skip("the test vectors are not in ../shared/vectors")
    return VECTORS


@pytest.fixture
def profile():
    """The core under test, unless the test is marked `every_profile`."""
    return FLEX


@pytest.fixture
def simulator(profile):
    """The SoC, fresh from reset, running the firmware server."""
    with Simulator(profile) as simulator:
        yield simulator


@pytest.fixture
def device(simulator):
    return Device(None, simulator, memory=simulator)


@pytest.fixture(params=["ML-KEM-512", "ML-KEM-768", "ML-KEM-1024"])
def kem(request):
    """Each parameter set in turn."""
    return MlKem(request.param, FLEX)


@pytest.fixture
def oracle(kem):
    """kyber-py's implementation of the same set."""
    from kyber_py import ml_kem

    return getattr(ml_kem, kem.name.replace("-", "_"))


@pytest.fixture(params=["ML-DSA-44", "ML-DSA-65", "ML-DSA-87"])
def dsa(request):
    """Each parameter set in turn."""
    return MlDsa(request.param, FLEX)


@pytest.fixture
def dilithium(dsa):
    """dilithium-py's implementation of the same set."""
    from dilithium_py import ml_dsa

    return getattr(ml_dsa, dsa.name.replace("-", "_"))
