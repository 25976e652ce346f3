"""The formulas that the proofs use, against the specification."""

from itertools import product
from random import Random

import pytest

from hdl.random_programs import RandomProgram, random_input
from trellium.arith.butterfly import Mode
from trellium.isa import model
from trellium.isa.profile import FLEX
from trellium.isa.table import Map
from trellium.spec import modular, sample
from trellium_formal.contracts import Addition, Blocks, LaneOperation, halve, map_field, reaches
from trellium_formal.effects import effects

LARGE_MODULI = (3329, 4095, 1 << 15, 8380417, (1 << 24) - 1)


def operands(count):
    """All of them for small moduli, and the edges and a sample for large ones."""
    for q in range(2, 10):
        yield from ((q, *values) for values in product(range(q), repeat=count))
    random = Random(0)
    for q in LARGE_MODULI:
        edges = (0, 1, q // 2, q // 2 + 1, q - 1)
        yield from ((q, *values) for values in product(edges, repeat=count))
        yield from ((q, *random.choices(range(q), k=count)) for _ in range(300))


def test_sums_halves_and_norms():
    for q, a, b in operands(2):
        for subtract, expected in ((False, modular.add), (True, modular.subtract)):
            assert Addition(a, b, subtract, q).allowed()
            assert Addition(a, b, subtract, q).result() == expected(a, b, q)
        assert q % 2 == 0 or halve(a, q) == modular.halve(a, q)
        assert reaches(a, b, q) == (modular.magnitude(a, q) >= b)


def test_lane_operations():
    random, seen = Random(0), set()
    for (q, u, v, w), mode in product(operands(3), Mode):
        subtract, down, amount = random.randrange(2), random.randrange(2), random.randrange(25)
        if mode == Mode.HINT:
            u, w, amount = random.randrange(256), 2 * random.randint(1, 63), amount % 8
        operation = LaneOperation(mode, u, v, w, subtract, down, amount)
        if not operation.allowed(q, 24):
            continue
        total = (v - u if subtract else v + u) % q
        match mode:
            case Mode.DIT:
                expected = modular.dit_butterfly(u, v, w, q)
            case Mode.DIF:
                expected = modular.dif_butterfly(u, v, w, q)
            case Mode.DIVIDE:
                expected = (modular.bucket(total, w, q),)
            case Mode.SHIFT:
                expected = (modular.rescale(total, w, 1 << amount, down),)
            case Mode.HINT:
                expected = (modular.hinted_bucket(u >> amount & 1, v, w // 2, q),)
        if mode != Mode.SHIFT or expected[0] < q:
            assert operation.results(q, Blocks()) == expected
            seen.add(mode)
    assert seen == set(Mode)


@pytest.mark.parametrize("q", [3329, 8380417])
def test_field_maps(q):
    bits = 12 if q < 4096 else 24
    for field in [*range(4096), *Random(0).choices(range(1 << q.bit_length()), k=4096), q - 1, q]:
        reduced, drawn = (map_field(kind, field, bits, q - 2, q, bits) for kind in (Map.REDUCE, Map.REJECT))
        assert (reduced.allowed, reduced.coefficient, reduced.in_range) == (True, field % q, field < q)
        assert [drawn.coefficient] * drawn.is_kept == sample.uniform(
            field.to_bytes(3, "little"), 24, q - 2, 1
        )
        for eta in range((field.bit_length() + 1) // 2, bits // 2 + 1):
            assert map_field(Map.BINOMIAL, field, 2 * eta, 0, q, bits).coefficient == sample.centred_binomial(
                field, eta, q
            )
        centred = map_field(Map.CENTRE, field % q, bits, 1000, q, bits)
        assert (centred.coefficient, centred.in_range) == ((1000 - field) % q, abs(1000 - field % q) <= 1000)
    for field, eta in product(range(16), (2, 4)):
        small, expected = map_field(Map.SMALL, field, 4, eta, q, bits), sample.small_coefficient(field, eta)
        assert small.allowed
        assert small.coefficient == expected % q if small.is_kept else expected is None


class Watched(model.Machine):
    """Checks that each instruction changes no more than `effects` says."""

    def places(self):
        words = {("word", k): bytes(self.scratch[8 * k : 8 * k + 8]) for k in range(130)}
        slots = {("slot", k): list(values) for k, values in self.slots.items()}
        flags = {("flag", k): flag for k, flag in enumerate(self.flags)}
        scalars = {("scalar", k): value for k, value in enumerate(self.scalars)}
        singles = {"table": list(self.twiddles), "total": self.total, "convolver": repr(vars(self.convolver))}
        return words | slots | flags | scalars | {(kind, 0): value for kind, value in singles.items()}

    def step(self):
        before, word = self.places(), self.code[8 * self.following :][:8]
        super().step()
        i = model.Instruction(int.from_bytes(word, "little"))
        for (kind, place), value in self.places().items():
            if before.get((kind, place)) != value:
                assert effects(i.operation, i, self.words, *[place] * 5)[kind][1], (
                    i.mnemonic,
                    kind,
                )
                self.changed.add(kind)


def test_the_model_writes_only_what_the_effects_say(monkeypatch):
    monkeypatch.setattr(model, "Machine", Watched)
    monkeypatch.setattr(Watched, "changed", set(), raising=False)
    for seed, narrow in enumerate((False, True, False)):
        random = Random(seed)
        image = RandomProgram(random, FLEX, 3329 if narrow else 7681, 64, narrow).image(100)
        assert not model.run(image, random_input(random)).status
    assert Watched.changed == {"word", "slot", "flag", "scalar", "table", "total", "convolver"}
