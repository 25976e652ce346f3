"""Run a key exchange and a signature on the co-processor, and show their cycles."""

from argparse import ArgumentParser, Namespace
from random import Random

from ..benchmark import exchange_keys, sign_and_verify
from ..calls import Result
from ..ml_dsa import MlDsa
from ..ml_kem import MlKem
from .target import open_target
from .terminal import print_table

KEM, DSA = "ML-KEM-768", "ML-DSA-65"


def add_arguments(parser: ArgumentParser) -> None:
    """It has none of its own."""


def _print_cycles(scheme: str, results: dict[str, list[Result]]) -> None:
    rows = [(operation, result.core_cycles, result.call_cycles) for operation, (result,) in results.items()]
    print_table((scheme, "core cycles", "call cycles"), rows)


def main(arguments: Namespace) -> int:
    profile = arguments.profile
    with open_target(arguments) as device:
        exchange = exchange_keys(device, MlKem(KEM, profile), 1, Random(), plain=True)
        signing = sign_and_verify(device, MlDsa(DSA, profile), 1, Random(), plain=True)
    place = f"on the board at {arguments.port}" if arguments.port else "in a simulated VexRiscv SoC"
    print(f"The {profile.name} core, {place}\n")
    _print_cycles(KEM, exchange)
    print(f"\nsender's key:   {exchange['encaps'][0].outputs[-1].hex()}")
    print(f"receiver's key: {exchange['decaps'][0].outputs[-1].hex()}")
    print("The keys match.\n")
    _print_cycles(DSA, signing)
    (signed,) = signing["sign"]
    (signature,) = signed.outputs
    print(
        f"\nsignature: {signature[:16].hex()}... ({len(signature):,} bytes, at attempt {signed.retries + 1})"
    )
    print("The signature is valid.")
    return 0
