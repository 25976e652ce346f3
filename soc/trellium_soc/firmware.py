"""Builds an application with the C library and picolibc, for a SoC's VexRiscv."""

import os
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from elftools.elf.elffile import ELFFile
from pythondata_software_compiler_rt import data_location as compiler_rt_folder
from pythondata_software_picolibc import data_location as picolibc_folder

from trellium.isa.profile import Profile

from .cache import Ingredient, cached
from .extra_programs import extra_folder
from .headers import library_headers, protocol_header, soc_header
from .layout import Layout
from .programs import programs_folder
from .tools import run_tool

HERE = Path(__file__).parent
# A wheel carries the C sources inside this package; a checkout has them at its root.
SOURCES = HERE / "c" if (HERE / "c").is_dir() else HERE.parents[1] / "firmware"
PLATFORM = SOURCES / "apps" / "litex"
SERVER = SOURCES / "apps" / "server"

ELF = "firmware.elf"
LIBC = Path(picolibc_folder) / "newlib" / "libc"
LIBC_SOURCES = ("machine/riscv/memcpy.c", "machine/riscv/memset.S", "string/memcmp.c", "string/memmove.c")
BUILTINS = Path(compiler_rt_folder) / "lib" / "builtins"
DIVISION_SOURCES = ("udivsi3.c", "umodsi3.c", "clzsi2.c")

ZIG = (sys.executable, "-m", "ziglang")
TARGET = ("-target", "riscv32-freestanding-none", "-fno-sanitize=all")
CODE = (
    "-std=c23",
    "-fomit-frame-pointer",
    "-fno-stack-protector",
    "-ffunction-sections",
    "-fdata-sections",
)
WARNINGS = ("-Wall", "-Wextra", "-Werror")


def _linker_script(layout: Layout) -> str:
    memories = {name: layout.memories[name] for name in ("rom", "sram")}
    regions = [f"{name} : ORIGIN = {at.start:#x}, LENGTH = {len(at):#x}" for name, at in memories.items()]
    code = f'REGION_ALIAS("code", {"sram" if layout.runs_from_ram else "rom"});'
    return "\n".join(["MEMORY {", *regions, "}", code, (PLATFORM / "sections.ld").read_text()])


def _library_sources(layout: Layout) -> list[Path]:
    sources = [LIBC / name for name in LIBC_SOURCES]
    return sources + [BUILTINS / name for name in DIVISION_SOURCES if layout.trimmed_cpu]


def _rom_image(elf: Path, origin: int) -> bytes:
    image = b""
    with elf.open("rb") as stream:
        for segment in ELFFile(stream).iter_segments("PT_LOAD"):
            if data := segment.data():
                image = image.ljust(segment["p_paddr"] - origin, b"\0") + data
    return image


def build_firmware(
    profile: Profile, layout: Layout, application: Path = SERVER, extra_sets: Sequence[str] = ()
) -> Path:
    """The ROM's contents. The ELF file and the generated headers are beside it."""
    programs = [programs_folder(profile), *(extra_folder(name, profile) / "c" for name in extra_sets)]
    generated = library_headers() | {
        "soc.h": soc_header(layout),
        "protocol.h": protocol_header(),
        "link.ld": _linker_script(layout),
    }
    folders = [SOURCES / "src", PLATFORM, application.absolute(), *programs]

    def build(folder: Path) -> None:
        (folder / "trellium").mkdir()
        for name, text in generated.items():
            (folder / name).write_text(text)
        sources = [file for place in folders for file in sorted(place.glob("*.[cS]"))]
        includes = [
            f"-I{place}"
            for place in (folder, application.absolute(), SOURCES / "include", PLATFORM, *programs)
        ]
        includes += [f"-isystem{LIBC / place}" for place in ("include", "tinystdio")]
        cpu = "generic_rv32" if layout.trimmed_cpu else "generic_rv32+m+zicsr"
        # Code in RAM takes room from the buffers.
        optimisation = "-Os" if layout.runs_from_ram else "-O2"
        compiler = [*ZIG, "cc", *TARGET, f"-mcpu={cpu}", *CODE, *includes]
        options: dict[Path, tuple[str, ...]] = dict.fromkeys(sources, (optimisation, *WARNINGS))
        options |= dict.fromkeys(_library_sources(layout), ("-O2", "-fno-builtin"))
        with TemporaryDirectory(prefix="trellium-") as scratch:
            environment = os.environ | {"ZIG_GLOBAL_CACHE_DIR": scratch, "ZIG_LOCAL_CACHE_DIR": scratch}
            objects = {source: Path(scratch) / f"{number}.o" for number, source in enumerate(options)}
            for source, target in objects.items():
                run_tool([*compiler, *options[source], "-c", source, "-o", target], folder, environment)
            run_tool([*ZIG, "ld.lld", "--gc-sections", "-T", "link.ld", *objects.values(), "-o", ELF], folder)
        (folder / "firmware.bin").write_bytes(_rom_image(folder / ELF, layout.memories["rom"].start))

    ingredients: list[Ingredient] = [*folders, SOURCES / "include", Path(__file__), *generated.values()]
    ingredients += map(
        version, ("ziglang", "pythondata-software-picolibc", "pythondata-software-compiler-rt")
    )
    return cached("firmware", ingredients, build, "Compiling the firmware") / "firmware.bin"
