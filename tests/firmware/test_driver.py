"""The driver as a C program uses it."""

import re
import struct
import subprocess
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile

from trellium.isa.profile import FLEX
from trellium_host.device import slowness
from trellium_soc.firmware import ELF, SOURCES, WARNINGS, build_firmware
from trellium_soc.headers import library_headers
from trellium_soc.programs import programs_folder
from trellium_soc.simulator import Simulator
from trellium_soc.stack import deepest_stack, paint_stack

CHECKS = Path(__file__).parent / "driver_checks"
MANUAL = Path(__file__).parents[2] / "docs" / "c-api.md"
# RISC-V's div, divu, rem and remu.
DIVISION, DIVISION_MASK = 0x0200_4033, 0xFE00_407F


def example(first_line):
    """The manual's C block that starts with this line."""
    return re.search(
        rf"```c\n({re.escape(first_line)}\n.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL
    )[1]


def first_line_printed(application, typed=b"", profile=FLEX):
    with Simulator(profile, application) as simulator:
        paint_stack(simulator)
        simulator.send(typed)
        line = simulator.receive(b"\n", cycles=3_000_000 * slowness(profile))
        assert deepest_stack(simulator) <= 2048
        return line


@pytest.mark.parametrize("name", re.findall(r"CHECK\((?!function)(\w+)\)", (CHECKS / "main.c").read_text()))
@pytest.mark.every_profile
def test_on_the_cpu(profile, name):
    if profile.folded and name in ("interrupt", "cached_output"):
        pytest.skip("its CPU has no interrupts and no cache")
    assert first_line_printed(CHECKS, f"{name}\n".encode(), profile) == b"ok\n"


@pytest.mark.parametrize(
    ("header", "function"),
    [
        ("ml_kem", "exchange_keys"),
        ("ml_dsa", "sign_in_parts"),
        ("sha3", "hash_twice"),
        ("random", "seed_and_draw"),
    ],
)
def test_the_manual_s_example_runs(tmp_path, header, function):
    harness = """
        #include "uart.h"
        int randombytes(uint8_t *output, size_t length) { __builtin_memset(output, 7, length); return 0; }
        int main(void) { uart_write(EXAMPLE() ? 'y' : 'n'); uart_write('\\n'); return 0; }
    """
    source = example(f"#include <trellium/{header}.h>")
    if "int randombytes" in source:
        harness = re.sub(r"int randombytes.*", "", harness).replace("EXAMPLE()", "EXAMPLE((uint8_t[32]){1})")
    (tmp_path / "main.c").write_text(source + harness.replace("EXAMPLE", function))
    assert first_line_printed(tmp_path) == b"y\n"


@pytest.mark.parametrize("standard", ["c23", "c11"])
def test_gcc_compiles_the_library_with_the_manual_s_port(tmp_path, standard):
    (tmp_path / "trellium").mkdir()
    for name, text in library_headers().items():
        (tmp_path / name).write_text(text)
    (tmp_path / "trellium_port.h").write_text(example("/* trellium_port.h */"))
    (tmp_path / "wrappers.c").write_text(
        "#define TRELLIUM_PQCLEAN_ML_KEM 768\n#include <trellium/pqclean.h>\n"
    )
    programs = programs_folder(FLEX)
    sources = [*(SOURCES / "src").glob("*.c"), programs / "programs.c", "wrappers.c"]
    includes = [f"-I{folder}" for folder in (tmp_path, programs, SOURCES / "include")]
    options = [
        f"-std={standard}",
        "-pedantic",
        "-O2",
        "-ffreestanding",
        "-fno-stack-protector",
        "-fno-pie",
        *WARNINGS,
    ]
    subprocess.run(
        ["gcc", *options, *includes, *sources, "-nostdlib", "-r", "-o", "all.o"], cwd=tmp_path, check=True
    )
    needed = subprocess.check_output(
        ["nm", "--undefined-only", "--just-symbols", "all.o"], cwd=tmp_path, text=True
    )
    assert set(needed.split()) == {"memset", "memcpy", "randombytes"}


def test_only_lengths_are_divided(simulator):
    """The CPU moves keys and messages but computes nothing from them. Hashing divides lengths by its rate."""
    dividing = set()
    with build_firmware(FLEX, simulator.layout).with_name(ELF).open("rb") as stream:
        elf = ELFFile(stream)
        text = elf.get_section_by_name(".text")
        for symbol in elf.get_section_by_name(".symtab").iter_symbols():
            if symbol["st_info"]["type"] == "STT_FUNC":
                code = text.data()[symbol["st_value"] - text["sh_addr"] :][: symbol["st_size"]]
                if any(word & DIVISION_MASK == DIVISION for (word,) in struct.iter_unpack("<I", code)):
                    dividing.add(symbol.name)
    assert "monte_carlo" in dividing
    assert not {name for name in dividing if not re.search("sha3|absorb|squeeze|monte_carlo", name)}
