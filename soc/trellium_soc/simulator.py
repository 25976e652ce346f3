"""The simulated SoC, running a firmware. Its clock advances only while the host waits for the UART."""

import ctypes
import os
import re
from collections import Counter
from collections.abc import Sequence
from ctypes import POINTER, c_char_p, c_int, c_uint32, c_uint64, c_void_p
from itertools import count
from pathlib import Path
from typing import Any, Self

from trellium.isa.profile import Profile

from .boards import ICEBREAKER, Board
from .firmware import SERVER, build_firmware
from .layout import Layout
from .simulator_build import simulator_library
from .soc_cache import simulation_folder

# Python sees an interrupt from the keyboard only between slices.
SLICE_CYCLES = 20_000
# In a module's name, the block of the core that it belongs to.
UNIT = re.compile(r"\.core\.((?:channel\d\.)?\w+)")


class FlashMisuseError(Exception):
    """The SoC broke the flash chip's protocol."""


class Simulator:
    """`application` is a folder of C sources, which may use `extra_sets`. With `vcd`, `start_vcd` works.

    With a `board` it is that board's SoC, whose UART works bit by bit and can lose bytes. What is sent after
    power-on waits for the board's `boot_cycles`. The profile made for the iCEBreaker defaults to that board.
    """

    def __init__(
        self,
        profile: Profile,
        application: Path = SERVER,
        vcd: bool = False,
        board: Board | None = None,
        extra_sets: Sequence[str] = (),
    ) -> None:
        self.board = board or (ICEBREAKER if profile.name in ICEBREAKER.profiles else None)
        self._library = ctypes.CDLL(str(self._build_library(profile, vcd)))
        self.layout = Layout.read(simulation_folder(profile, self.board) / "layout.json")
        firmware = build_firmware(profile, self.layout, application, extra_sets).read_bytes()
        self._library.simulation_open.restype = c_void_p
        self._handle: c_void_p | None = c_void_p(self._library.simulation_open())
        self.write(self.layout.memories["rom"].start, firmware)

    def _build_library(self, profile: Profile, vcd: bool) -> Path:
        return simulator_library(profile, self.board, vcd)

    def _call(self, name: str, result: Any, *arguments: Any) -> Any:
        if self._handle is None:
            raise ValueError("the simulator is closed")
        function = getattr(self._library, f"simulation_{name}")
        function.restype = result
        return function(self._handle, *arguments)

    def close(self) -> None:
        self._call("close", None)
        self._handle = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def cycle(self) -> int:
        return self._call("cycle", c_uint64)

    def _pointer(self, address: int, length: int) -> int:
        for name in ("rom", "sram"):
            memory = self.layout.memories[name]
            if memory.start <= address <= address + length <= memory.stop:
                return self._call(name, c_void_p) + address - memory.start
        raise ValueError(f"no memory holds {length} bytes at {address:#x}")

    def read(self, address: int, length: int) -> bytes:
        return ctypes.string_at(self._pointer(address, length), length)

    def write(self, address: int, data: bytes) -> None:
        """Takes no simulated time, and passes the CPU's caches by."""
        ctypes.memmove(self._pointer(address, len(data)), data, len(data))

    def program_flash(self, image: bytes) -> None:
        """Erases the board's flash chip, and writes the image at its start."""
        self._call("program_flash", None, c_char_p(image), c_uint64(len(image)))

    def reset(self) -> None:
        """Presses the reset button. Bytes on their way to a board's UART go on arriving, and are lost."""
        self._call("reset", None)

    def set_noise(self, samples: bytes) -> None:
        """The entropy source gets these, one a cycle, over and over. With none, as at first, it is absent."""
        self._call("set_noise", None, c_char_p(samples), c_uint64(len(samples)))

    def send(self, data: bytes) -> None:
        self._call("send", None, c_char_p(data), c_uint64(len(data)))

    def receive(self, terminator: bytes, cycles: int) -> bytes:
        """The UART's output up to and with `terminator`, or without it if `cycles` pass first."""
        deadline = self.cycle + cycles
        received = bytearray()
        while not received.endswith(terminator) and (left := deadline - self.cycle) > 0:
            received += self.receive_byte(min(left, SLICE_CYCLES))
        if misuse := self._call("flash_misuse", c_char_p):
            raise FlashMisuseError(misuse.decode())
        return bytes(received)

    def receive_byte(self, cycles: int) -> bytes:
        """The UART's next byte, or none if `cycles` pass first."""
        byte = self._call("run", c_int, c_uint64(cycles))
        return bytes([byte] if byte >= 0 else [])

    def start_recording(self) -> None:
        self._recording_since = self.cycle
        self._call("record", None)

    def stop_recording(self) -> list[int]:
        """The core's `activity` port in each cycle since `start_recording`."""
        return self._call("recorded", POINTER(c_uint32))[: self.cycle - self._recording_since]

    def count_flips(self, unless: int = 0) -> None:
        """From now on, but for cycles in which the `activity` port has a bit of `unless`."""
        self._call("count_flips", None, c_uint32(unless))

    def flips(self) -> dict[str, int]:
        """How often a bit of a register has changed, in each of the core's blocks."""
        units, flips = Counter[str](), c_uint64()
        for module in count():
            if not (name := self._call("flips", c_char_p, c_uint64(module), ctypes.byref(flips))):
                break
            unit = UNIT.search(name.decode())
            units[unit[1] if unit else "other"] += flips.value
        return dict(units)

    def start_vcd(self, path: Path) -> None:
        """Writes every signal but the CPU's, from now until the simulator is closed."""
        self._call("open_vcd", None, c_char_p(os.fsencode(path)))
