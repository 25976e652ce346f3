"""Watching what calls do to the SoC's RAM."""

from dataclasses import replace

from trellium_soc.protocol import Span

GUARD = b"\xa5"


def run_guarded(device, call, outputs, offsets=(0,) * 5):
    """Runs a call with guard bytes in its outputs and around every buffer, and returns its status.

    Afterwards the outputs must hold `outputs`, or zeros if that is None, and all else must be as it was.
    """
    before, after, spans = bytearray(call.entropy), bytearray(len(call.entropy)), []
    remaining = iter(outputs or ())
    for buffer, offset in zip(call.buffers, offsets, strict=False):
        gap = GUARD * (8 + (offset - len(before)) % 4)
        is_output = isinstance(buffer, int)
        spans.append(Span(len(before + gap), buffer if is_output else len(buffer)))
        before += gap + (GUARD * buffer if is_output else buffer)
        after += gap + (next(remaining, bytes(buffer)) if is_output else buffer)
    device.arena.write(0, bytes(before) + GUARD * 8)
    (report,) = device.execute([replace(call.job, buffers=tuple(spans), entropy=Span(0, len(call.entropy)))])
    assert device.arena.read(Span(0, len(after) + 8)) == after + GUARD * 8, report.status
    return report.status


def traces_of(secret, simulator, width=4):
    """The offsets in `secret` from which `width` bytes are still somewhere in RAM."""
    ram = simulator.layout.memories["sram"]
    contents = simulator.read(ram.start, len(ram))
    return [start for start in range(len(secret) - width + 1) if secret[start : start + width] in contents]
