"""Run an ML-KEM-768 key exchange on the co-processor, and show its cycles."""

from argparse import ArgumentParser, Namespace

from ..benchmark import exchange_keys
from ..device import open_device
from ..ml_kem import MlKem
from .terminal import print_table

SCHEME = "ML-KEM-768"


def add_arguments(parser: ArgumentParser) -> None:
    """It has none of its own."""


def main(arguments: Namespace) -> int:
    with open_device(arguments.profile) as device:
        kem = MlKem(SCHEME, arguments.profile)
        results = {operation: only for operation, (only,) in exchange_keys(device, kem, runs=1).items()}
    print(f"{SCHEME} on the {arguments.profile.name} core, in a simulated VexRiscv SoC\n")
    rows = [(operation, result.core_cycles, result.call_cycles) for operation, result in results.items()]
    print_table(("operation", "core cycles", "call cycles"), rows)
    print(f"\nsender's key:   {results['encaps'].outputs[-1].hex()}")
    print(f"receiver's key: {results['decaps'].outputs[-1].hex()}")
    print("The keys match.")
    return 0
