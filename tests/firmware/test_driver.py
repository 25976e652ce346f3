"""The driver as a C program uses it."""

import re
import subprocess
from pathlib import Path

import pytest

from trellium.isa.profile import FLEX
from trellium_soc.firmware import SOURCES, WARNINGS
from trellium_soc.headers import registers_header
from trellium_soc.programs import programs_folder
from trellium_soc.simulator import Simulator

CHECKS = Path(__file__).parent / "driver_checks"
MANUAL = Path(__file__).parents[2] / "docs" / "c-api.md"


def example(first_line):
    """The manual's C block that starts with this line."""
    return re.search(
        rf"```c\n({re.escape(first_line)}\n.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL
    )[1]


def first_line_printed(application, typed=b""):
    with Simulator(FLEX, application) as simulator:
        simulator.send(typed)
        return simulator.receive(b"\n", cycles=300_000)


@pytest.mark.parametrize("name", re.findall(r"CHECK\((?!function)(\w+)\)", (CHECKS / "main.c").read_text()))
def test_on_the_cpu(name):
    assert first_line_printed(CHECKS, f"{name}\n".encode()) == b"ok\n"


def test_the_manual_s_example_runs(tmp_path):
    harness = """
        #include "uart.h"
        int randombytes(uint8_t *output, size_t length) { __builtin_memset(output, 7, length); return 0; }
        int main(void) { uart_write(exchange_keys() ? 'y' : 'n'); uart_write('\\n'); return 0; }
    """
    (tmp_path / "main.c").write_text(example("#include <string.h>") + harness)
    assert first_line_printed(tmp_path) == b"y\n"


def test_gcc_compiles_the_library_with_the_manual_s_port(tmp_path):
    (tmp_path / "trellium").mkdir()
    (tmp_path / "trellium" / "registers.h").write_text(registers_header())
    (tmp_path / "trellium_port.h").write_text(example("/* trellium_port.h */"))
    programs = programs_folder(FLEX)
    sources = [*(SOURCES / "src").glob("*.c"), programs / "programs.c"]
    includes = [f"-I{folder}" for folder in (tmp_path, programs, SOURCES / "include")]
    options = [
        "-std=c11",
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
    assert set(needed.split()) == {"memset", "randombytes"}
