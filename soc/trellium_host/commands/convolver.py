"""Write a small core for f = u * v + w alone, as Verilog."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..errors import InputError
from ..files import replacing

MODULE = "trellium_convolver"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("-n", type=int, required=True, help="coefficients, a power of two")
    parser.add_argument("-q", type=int, required=True, help="the modulus")
    parser.add_argument(
        "--weight",
        type=int,
        metavar="H",
        help="u is so many terms of 1 or -1 (default: u is small and dense)",
    )
    parser.add_argument(
        "--ways", type=int, default=2, metavar="N", help="coefficients of v a cycle (default: %(default)s)"
    )
    parser.add_argument("--cyclic", action="store_true", help="modulo X^n - 1, and not X^n + 1")
    parser.add_argument("--no-masking", dest="masking", action="store_false", help="leave out the masks")
    parser.add_argument("--no-hiding", dest="hiding", action="store_false", help="leave out the random start")
    parser.add_argument("--area", action="store_true", help="also synthesise it for an Artix-7")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR", help="where the file goes")


def main(arguments: Namespace) -> int:
    # The other commands should not pay for importing Amaranth.
    from trellium.convolver.standalone import Parameters, StandaloneConvolver
    from trellium_soc.synthesis import synthesise, xc7_usage
    from trellium_soc.verilog import module_verilog

    try:
        parameters = Parameters(**{name: getattr(arguments, name) for name in Parameters.__match_args__})
    except ValueError as error:
        raise InputError(str(error)) from error
    core, path = StandaloneConvolver(parameters), arguments.output / f"{MODULE}.v"
    text = module_verilog(core, MODULE)
    arguments.output.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        file.write_text(text)
    print(f"{path}: {core.cycles:,} cycles a product")
    if arguments.area:
        usage = xc7_usage(synthesise("xc7", MODULE, [path], "-noiopad"))
        print("Artix-7: {lut:,} LUTs, {ff:,} flip-flops, {dsp} DSPs, {bram36:g} RAMB36".format(**usage))
    return 0
