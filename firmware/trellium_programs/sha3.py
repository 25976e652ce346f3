"""SHA-3, SHAKE and cSHAKE: FIPS 202 and SP 800-185.

A message is `head` and then `data`, after whatever `state` holds: nothing if it is empty, or else the 200
bytes that `absorb` saved.
"""

from trellium.isa.builder import Hash, Program
from trellium.spec import keccak
from trellium.spec.keccak import STATE_BYTES, HashFunction

PARAMETER_SETS = {
    "SHA3-224": keccak.SHA3_224,
    "SHA3-256": keccak.SHA3_256,
    "SHA3-384": keccak.SHA3_384,
    "SHA3-512": keccak.SHA3_512,
    "SHAKE128": keccak.SHAKE128,
    "SHAKE256": keccak.SHAKE256,
    "cSHAKE128": keccak.CSHAKE128,
    "cSHAKE256": keccak.CSHAKE256,
}


def resume(p: Program, function: HashFunction) -> Hash:
    state = p.input("state")
    return p.hash(function, p.input("head"), p.input("data"), saved=state)


def digest(p: Program, function: HashFunction) -> None:
    """A whole message at once, which needs no state."""
    p.hash(function, p.input("data")).write_to(p.output("digest"))


def absorb(p: Program, function: HashFunction) -> None:
    """`head` and `data` together are one or more whole blocks."""
    saved = resume(p, function).save()
    p.output("saved", STATE_BYTES).write(saved)


def finish(p: Program, function: HashFunction) -> None:
    resume(p, function).write_to(p.output("digest"))


def squeeze(p: Program, function: HashFunction) -> None:
    """Goes on from a state that has its padding: see `Hash.squeeze_blocks`."""
    saved = p.hash(function, saved=p.input("state", STATE_BYTES).read()).squeeze_blocks(p.output("blocks"))
    p.output("saved", STATE_BYTES).write(saved)


SOURCES = (digest, absorb, finish, squeeze)
