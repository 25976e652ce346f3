"""Each of the verifier's checks, alone. Under a public key whose t1 is zero, anyone can make a signature with
any z and any hints, which is then valid but for the one fault put in."""

import pytest

from trellium.isa.registers import Status
from trellium_host.ml_dsa import Message

pytestmark = pytest.mark.every_profile

RHO, MU = bytes(range(32)), bytes(range(64))


@pytest.fixture
def verdict(device, dsa, dilithium):
    """`hints` has each row's indices as the signature lists them. `edit` changes the finished signature."""
    d, matrix = dilithium, dilithium._expand_matrix_from_seed(RHO)

    def verify(z_at=(0, 0), z_value=0, hints=(), padding=0, edit=lambda signature: signature):
        rows = [*hints, *[[]] * (d.k - len(hints))]
        coefficients = [[(row * 1000 + i * 7) for i in range(256)] for row in range(d.l)]
        coefficients[z_at[0]][z_at[1]] = z_value
        z = d.M.vector([d.R(row) for row in coefficients])
        packed_z = z.bit_pack_z(d.gamma_1)
        h = d.M.vector([d.R([int(i in row) for i in range(256)]) for row in rows])
        w1 = h.use_hint((matrix @ z.to_ntt()).from_ntt(), 2 * d.gamma_2)
        c_tilde = d._h(MU + w1.bit_pack_w(d.gamma_2), d.c_tilde_bytes)
        indices = bytes(i for row in rows for i in row)[: d.omega].ljust(d.omega, bytes([padding]))
        counts = bytes(sum(map(len, rows[: row + 1])) for row in range(d.k))
        signature = edit(c_tilde + packed_z + indices + counts)
        return device.call(
            dsa.verify(RHO.ljust(dsa.public_bytes, b"\0"), Message(MU, form="mu"), signature)
        ).status

    return verify


@pytest.mark.parametrize("sign", [1, -1])
def test_both_sides_of_the_bound_on_z(verdict, dilithium, sign):
    bound = dilithium.gamma_1 - dilithium.beta
    for place in ((0, 0), (dilithium.l - 1, 255)):
        assert verdict(place, sign * (bound - 1)) == Status.OK
        assert verdict(place, sign * bound) == Status.BAD_SIGNATURE


def test_hints(verdict, dilithium):
    omega = dilithium.omega
    assert verdict(hints=[[0, 5, 255], [], [5]]) == verdict(hints=[range(omega)]) == Status.OK
    assert verdict(hints=[[5, 5]]) == Status.BAD_SIGNATURE
    assert verdict(hints=[[9, 5]]) == Status.BAD_SIGNATURE
    assert verdict(hints=[[5]], padding=1) == Status.BAD_SIGNATURE
    assert verdict(hints=[range(omega + 1)]) == Status.BAD_SIGNATURE
    assert verdict(hints=[[5]], edit=lambda signature: signature[:-1] + b"\0") == Status.BAD_SIGNATURE


def test_the_challenge_and_the_length(verdict, dilithium):
    def flipping(index):
        return lambda signature: signature[:index] + bytes([signature[index] ^ 128]) + signature[index + 1 :]

    assert verdict() == Status.OK
    assert (
        verdict(edit=flipping(0))
        == verdict(edit=flipping(dilithium.c_tilde_bytes - 1))
        == Status.BAD_SIGNATURE
    )
    assert verdict(edit=lambda signature: signature[:-1]) == Status.BAD_LENGTH
    assert verdict(edit=lambda signature: signature + b"\0") == Status.BAD_LENGTH
