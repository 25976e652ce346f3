import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[2]


def test_the_wheel_carries_the_c_sources_and_the_harness(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    firmware = ROOT / "firmware"
    files = [file for name in ("include", "src", "apps") for file in (firmware / name).rglob("*.*")]
    wanted = {f"trellium_soc/c/{file.relative_to(firmware)}" for file in files}
    wanted |= {
        "trellium_soc/harness/harness.cpp",
        "trellium_soc/harness/harness.vlt",
        "trellium_programs/ml_kem.py",
    }
    assert wanted <= set(zipfile.ZipFile(wheel).namelist())
