"""Synthesise the core alone, and show its area and clock. The first run takes many minutes."""

import json
from argparse import ArgumentParser, Namespace

from .terminal import print_table


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def main(arguments: Namespace) -> int:
    # The other commands should not pay for importing the synthesis tools.
    from trellium_soc.area import measure_area

    area = measure_area(arguments.profile)
    if arguments.json:
        print(json.dumps(area, indent=2))
        return 0
    xc7, ecp5 = area["xc7"], area["ecp5"]
    rows = [
        ("Artix-7", xc7["lut"], xc7["ff"], xc7["dsp"], f"{xc7['bram36']:g} RAMB36"),
        ("ECP5", ecp5["lut4"], ecp5["ff"], ecp5["dsp"], f"{ecp5['ebr']:g} EBR"),
    ]
    print_table((arguments.profile.name, "LUTs", "flip-flops", "DSPs", "block RAMs"), rows)
    stage = "routed" if ecp5["routed"] else "estimated after placement"
    print(f"\nECP5 clock: {ecp5['fmax_mhz']:.1f} MHz, {stage}")
    if ice40 := area.get("ice40"):
        print("iCE40: {lc:,} logic cells, {dsp} DSPs, {ebr} EBR and {spram} SPRAM".format(**ice40))
    print(f"Gate equivalents: {area['gate_equivalents']:,.0f}")
    return 0
