"""The stand-alone convolver, and its Trivium."""

from itertools import islice
from random import Random

import pytest
from amaranth.sim import Simulator

from trellium.convolver.standalone import Parameters, Select, StandaloneConvolver
from trellium.convolver.trivium import Trivium
from trellium.spec import convolution, trivium

ZHANG = Parameters(256, 7681, ways=2)
# Key, IV and the first bytes of the stream: eSTREAM's vector 0 of its sets 1, 2 and 6.
VECTORS = [
    ("80000000000000000000", "00000000000000000000", "38EB86FF730D7A9CAF8DF13A4420540DBB7B651464C87501"),
    ("00000000000000000000", "00000000000000000000", "FBE0BF265859051B517A2E4E239FC97F"),
    ("0053A6F94C9FF24598EB", "0D74DB42A91077DE45AC", "F4CD954A717F26A7D6930830C4E7CF0819F80E03F25F342C"),
]


def simulate(block, bench):
    simulator = Simulator(block)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()


async def pulse(context, signal):
    context.set(signal, 1)
    await context.tick()
    context.set(signal, 0)


@pytest.mark.parametrize("width", [1, 48, 96])
@pytest.mark.parametrize("vector", VECTORS, ids=["set 1", "set 2", "set 6"])
def test_trivium_gives_the_published_stream(vector, width):
    key, iv, wanted = (int.from_bytes(bytes.fromhex(text), "little") for text in vector)
    length, block = 4 * len(vector[-1]), Trivium(width)
    assert sum(bit << k for k, bit in enumerate(islice(trivium.key_stream(key, iv), length))) == wanted

    async def bench(context):
        context.set(block.key, key)
        context.set(block.iv, iv)
        await pulse(context, block.load)
        await context.tick().until(~block.warming)
        stream = 0
        for place in range(0, length, width):
            stream |= context.get(block.bits) << place
            await pulse(context, block.advance)
        assert stream % (1 << length) == wanted

    simulate(block, bench)


class User:
    def __init__(self, core, context):
        self.core, self.context = core, context

    async def write(self, select, words, first=0):
        self.context.set(self.core.select, select)
        for address, word in enumerate(words, first):
            self.context.set(self.core.address, address)
            self.context.set(self.core.write_data, word)
            await pulse(self.context, self.core.write)

    async def wait(self):
        cycles = 0
        while self.context.get(self.core.busy):
            await self.context.tick()
            cycles += 1
        return cycles

    async def seed(self, key):
        if self.core.is_protected:
            self.context.set(self.core.key, key)
            await pulse(self.context, self.core.seed)
            await self.wait()

    async def run(self):
        await pulse(self.context, self.core.start)
        return await self.wait()

    async def read(self):
        words = []
        for address in range(self.core.parameters.n + 1):
            self.context.set(self.core.address, address)
            await self.context.tick()
            words.append(self.context.get(self.core.read_data))
        return words[1:]


def check_products(p, count):
    """The second product has the largest sums that there can be. Returns the cycles of each."""
    core, random = StandaloneConvolver(p), Random(1)

    async def bench(context):
        user = User(core, context)
        await user.seed(random.getrandbits(80))
        for number in range(count):
            v, w = (random.choices(range(p.q), k=p.n) for _ in range(2))
            words = random.choices(range(2 * p.n) if p.is_sparse else range(-31, 32), k=p.terms)
            if number == 1:
                words, v = [1 if p.is_sparse else -31] * p.terms, [p.q - 1] * p.n
            for select, values in zip(Select, (words, v, w), strict=True):
                await user.write(select, values)
            assert await user.run() == core.cycles
            product = convolution.convolve(
                convolution.from_terms(words, p.n) if p.is_sparse else words, v, p.cyclic
            )
            assert await user.read() == [(x + y) % p.q for x, y in zip(product, w, strict=True)]
            assert not context.get(core.error)

    simulate(core, bench)
    return core.cycles


@pytest.mark.parametrize("cyclic", [False, True])
@pytest.mark.parametrize("q", [2, 251, 1024, 12289])
@pytest.mark.parametrize(
    "shape",
    [
        {"ways": 2},
        {"ways": 8},
        {"ways": 1, "weight": 2},
        {"ways": 2, "weight": 16, "masking": False},
        {"ways": 4, "weight": 5, "hiding": False},
        {"ways": 8, "weight": 11},
    ],
    ids=str,
)
def test_products(shape, q, cyclic):
    check_products(Parameters(16, q, cyclic=cyclic, **shape), 3)


@pytest.mark.parametrize(
    ("parameters", "published"),
    [
        (ZHANG, 17_732),
        pytest.param(Parameters(1024, 256, 4, 128), 33_000, marks=pytest.mark.slow),
        pytest.param(Parameters(1024, 1024, 2, 128), 132_100 / 2, marks=pytest.mark.slow),
        pytest.param(Parameters(1024, 1024, 1, 128), 264_200 / 2, marks=pytest.mark.slow),
    ],
    ids=["zhang", "x4", "x2", "x1"],
)
def test_the_papers_cycles(parameters, published):
    assert check_products(parameters, 1) <= published


def test_the_countermeasures_change_the_inside_and_nothing_else():
    def trace(key, **countermeasures):
        core, seen = StandaloneConvolver(Parameters(16, 256, 2, 8, **countermeasures)), []
        sparse = core.convolver.sparse

        async def bench(context):
            user = User(core, context)
            await user.seed(key)
            await user.write(Select.U, range(1, 32, 4))
            await user.write(Select.V, range(16))
            await pulse(context, core.start)
            while context.get(core.busy):
                seen.append((context.get(sparse.index), context.get(sparse.shares[0]["own"][0])))
                await context.tick()
            seen.append(await user.read())

        simulate(core, bench)
        *steps, product = seen
        return [index for index, _ in steps], [share for _, share in steps], product

    plain = trace(0, masking=False, hiding=False)
    masked, hidden = ([trace(key, **{off: False}) for key in range(6)] for off in ("hiding", "masking"))
    assert all((len(each[0]), each[2]) == (len(plain[0]), plain[2]) for each in masked + hidden)
    assert len({tuple(shares) for _, shares, _ in [plain, *masked]}) == 7
    assert len({indices[1] for indices, _, _ in hidden}) >= 3


@pytest.mark.parametrize(
    ("weight", "select", "address", "word"),
    [
        (None, Select.U, 0, 32),
        (None, Select.U, 0, -32),
        (None, Select.U, 0, 1 << 31),
        (None, Select.U, 16, 0),
        (None, Select.V, 0, 251),
        (None, Select.W, 0, 256),
        (None, Select.W, 16, 0),
        (None, 3, 0, 0),
        (4, Select.U, 0, 32),
        (4, Select.U, 0, 1 << 20),
        (4, Select.U, 4, 0),
    ],
)
def test_what_is_out_of_range_is_an_error_and_starts_nothing(weight, select, address, word):
    core = StandaloneConvolver(Parameters(16, 251, 2, weight))

    async def bench(context):
        user = User(core, context)
        await user.seed(1)
        assert not context.get(core.error)
        await user.write(select, [word], address)
        assert (await user.run(), context.get(core.error)) == (0, 1)

    simulate(core, bench)


@pytest.mark.parametrize("seeded", [False, True], ids=["no seed", "a write meanwhile"])
def test_a_command_out_of_turn_is_an_error(seeded):
    core = StandaloneConvolver(Parameters(16, 256, 2, 4))

    async def bench(context):
        user = User(core, context)
        if seeded:
            await user.seed(1)
        await pulse(context, core.start)
        assert (context.get(core.busy), context.get(core.error)) == (seeded, not seeded)
        await user.write(Select.V, [0])
        assert context.get(core.error)

    simulate(core, bench)
