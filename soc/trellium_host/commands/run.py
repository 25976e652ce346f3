"""Run your own program, in Python or in Sapphire's notation, on the co-processor."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import ExitStack, redirect_stdout
from pathlib import Path

from trellium.isa.image import MAX_STREAMED_BYTES, BufferSpec, Image
from trellium.isa.registers import Status
from trellium_soc.simulator import Simulator

from ..calls import Call, Result, image_call
from ..device import FOLDED_SLOWNESS, Device, slowness
from ..errors import DeviceError, InputError
from ..files import read_file, refuse_overwriting, replacing
from .target import open_target
from .terminal import count_up_to, print_table

USUAL_CYCLES = 1_000_000
MAX_CYCLES = 1_000_000_000


def assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise ArgumentTypeError(f"expected a buffer's name, `=` and a value, not {text!r}")
    return name, value


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "program",
        type=Path,
        metavar="PROGRAM",
        help="a .py file that defines program(p), or any other in Sapphire's notation",
    )
    for option, metavar, meaning in (
        ("--input", "NAME=FILE", "fill an input buffer from a file"),
        ("--hex", "NAME=HEX", "fill an input buffer from hexadecimal"),
        ("--length", "NAME=N", "give a streamed output's length in bytes"),
        ("--output", "NAME=FILE", "write an output buffer to a file; the others are printed"),
    ):
        parser.add_argument(
            option, type=assignment, action="append", default=[], metavar=metavar, help=meaning
        )
    parser.add_argument(
        "--listing", action="store_true", help="print the buffers and instructions, and run nothing"
    )
    parser.add_argument("--model", action="store_true", help="run the functional model in place of the RTL")
    parser.add_argument("--timeline", type=Path, metavar="F.svg", help="draw which unit was busy when")
    parser.add_argument("--vcd", type=Path, metavar="F", help="write a waveform")
    parser.add_argument(
        "--max-cycles",
        type=count_up_to(MAX_CYCLES),
        metavar="N",
        help=f"abort the RTL after this long (default: {USUAL_CYCLES:,}; tiny: {FOLDED_SLOWNESS} times that)",
    )


def _size(spec: BufferSpec) -> str:
    return "streamed" if spec.streamed else f"{spec.length} bytes"


def _check_names(image: Image, given: list[tuple[str, str]], output: bool) -> None:
    known = [spec.name for spec in image.buffers if spec.output == output]
    kind = "output" if output else "input"
    names = [name for name, _ in given]
    for name in names:
        if name not in known:
            raise InputError(
                f"the program has no {kind} {name!r}; its {kind}s are: {', '.join(known) or 'none'}"
            )
        if names.count(name) > 1:
            raise InputError(f"the {kind} {name!r} is given twice")


def _read_inputs(image: Image, arguments: Namespace) -> dict[str, bytes]:
    _check_names(image, arguments.input + arguments.hex, output=False)
    specs = {spec.name: spec for spec in image.buffers if not spec.output}
    inputs = {
        name: read_file(Path(file), specs[name].length or MAX_STREAMED_BYTES)
        for name, file in arguments.input
    }
    for name, text in arguments.hex:
        try:
            inputs[name] = bytes.fromhex(text)
        except ValueError as error:
            raise InputError(f"the input {name!r} is not hexadecimal") from error
    for name, spec in specs.items():
        if name not in inputs:
            raise InputError(f"the input {name!r} ({_size(spec)}) is missing; give it with --input or --hex")
        if not spec.streamed and len(inputs[name]) != spec.length:
            raise InputError(f"the input {name!r} has {len(inputs[name])} bytes; it needs {spec.length}")
    return inputs


def _read_lengths(image: Image, given: list[tuple[str, str]]) -> dict[str, int]:
    _check_names(image, given, output=True)
    texts = dict(given)
    for spec in image.buffers:
        if spec.output and spec.streamed != (spec.name in texts):
            advice = "give its length with --length" if spec.streamed else "it takes no --length"
            raise InputError(f"the output {spec.name!r} ({_size(spec)}): {advice}")
    try:
        return {name: count_up_to(MAX_STREAMED_BYTES, least=0)(text) for name, text in given}
    except (ValueError, ArgumentTypeError) as error:
        raise InputError(f"--length must be a number from 0 to {MAX_STREAMED_BYTES:,}") from error


def _run_simulated(image: Image, call: Call, arguments: Namespace) -> tuple[Result, dict[str, int]]:
    """With each unit's bit flips. The pictures are kept when the program fails, since that is when they help
    most."""
    with ExitStack() as stack:
        timeline, vcd = (
            path and stack.enter_context(replacing(path)) for path in (arguments.timeline, arguments.vcd)
        )
        simulator = stack.enter_context(Simulator(image.profile, vcd=bool(vcd)))
        device = Device(image.profile, simulator, memory=simulator)
        # An empty batch returns once the wipe after reset has ended, which keeps that out of the pictures.
        device.execute([])
        simulator.count_flips(unless=1 << image.profile.activities.index("wipe"))
        if timeline:
            simulator.start_recording()
        if vcd:
            simulator.start_vcd(vcd)
        result = device.call(call)
        if timeline:
            from ..timeline import draw_timeline

            draw_timeline(
                image, simulator.stop_recording(), result.core_cycles, arguments.program.name, timeline
            )
        return result, simulator.flips()


def _run_rtl(
    image: Image, inputs: dict[str, bytes], lengths: dict[str, int], arguments: Namespace
) -> tuple[Status, dict[str, bytes]]:
    call = image_call(image, inputs, lengths, arguments.max_cycles or USUAL_CYCLES * slowness(image.profile))
    if arguments.port:
        with open_target(arguments) as device:
            result, flips = device.call(call), dict[str, int]()
    else:
        result, flips = _run_simulated(image, call, arguments)
    print(f"{result.core_cycles:,} core cycles", file=sys.stderr)
    if total := sum(flips.values()):
        with redirect_stdout(sys.stderr):
            rows = [(unit, count, f"{count / total:.1%}") for unit, count in [*flips.items(), ("all", total)]]
            print_table(("unit", "register bit flips", "share"), rows)
    names = [spec.name for spec in image.buffers if spec.output]
    return result.status, dict(zip(names, result.outputs, strict=True))


def main(arguments: Namespace) -> int:
    # The other commands should not pay for importing the builder and the model.
    from trellium.isa import assembler, model

    from ..user_program import build_user_program

    if arguments.model and (arguments.timeline or arguments.vcd):
        raise InputError("--timeline and --vcd need the RTL, so they do not go with --model")
    if arguments.port and (arguments.model or arguments.timeline or arguments.vcd):
        raise InputError("--model, --timeline and --vcd run on the host, so they do not go with --port")
    image, describe = build_user_program(arguments.program, arguments.profile)
    if arguments.listing:
        for number, spec in enumerate(image.buffers, 1):
            print(f"# buffer {number}: {spec.name}, {_size(spec)}, {'output' if spec.output else 'input'}")
        print(assembler.disassemble(image.instructions))
        return 0

    inputs = _read_inputs(image, arguments)
    lengths = _read_lengths(image, arguments.length)
    _check_names(image, arguments.output, output=True)
    targets = {name: Path(file) for name, file in arguments.output}
    sources = [arguments.program, *(Path(file) for _, file in arguments.input)]
    refuse_overwriting(sources, [*targets.values(), arguments.timeline, arguments.vcd])
    with ExitStack() as output_files:
        partials = {
            name: output_files.enter_context(replacing(path, private=True)) for name, path in targets.items()
        }
        if arguments.model:
            outcome = model.run(image, inputs, lengths)
            status, outputs = outcome.status, outcome.outputs
        else:
            status, outputs = _run_rtl(image, inputs, lengths, arguments)
        if status != Status.OK:
            hint = " at the limit that --max-cycles sets" * (status == Status.ABORTED)
            raise DeviceError(f"{status.name}: {status.meaning}{hint}")
        for name, value in outputs.items():
            if name in partials:
                partials[name].write_bytes(value)
            else:
                print(*describe(name, value), sep="\n")
    return 0
