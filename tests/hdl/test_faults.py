"""Whatever goes wrong, the core stops with a status, and the next program works."""

import hashlib
from dataclasses import replace
from functools import cache
from random import Random

import pytest
from dilithium_py.ml_dsa import ML_DSA_44
from kyber_py.ml_kem import ML_KEM_512

from hdl.bench import BUFFERS_AT, PROGRAM_AT, bench_for
from trellium.isa import model
from trellium.isa import registers as r
from trellium.isa.image import BufferSpec, Image
from trellium.isa.profile import FLEX, PROFILES, TINY
from trellium.isa.registers import Status
from trellium.isa.rings import Modulus
from trellium.isa.table import OPERATIONS, End, Instruction, Map
from trellium_programs import SCHEMES

op = Instruction.of
SETUP = (
    op("modulus", value=3329, shift=Modulus(3329).shift, reciprocal=Modulus(3329).reciprocal),
    op("ring", log_n=8, narrow=1),
)
BUFFERS = (BufferSpec("in", 64, False), BufferSpec("out", 64, True))
INPUTS = {"in": bytes(range(64))}
PADDED = op("absorb", rate=17, tail=1, value=0x1F, end=End.PAD)


@cache
def decaps(profile):
    return SCHEMES["ML-KEM-512"].build("decaps", profile)


def exchange(seed):
    random = Random(seed)
    ek, dk = ML_KEM_512._keygen_internal(random.randbytes(32), random.randbytes(32))
    key, c = ML_KEM_512._encaps_internal(ek, random.randbytes(32))
    return {"dk": dk, "c": c}, {"k": key}


@pytest.fixture(params=PROFILES)
def bench(request):
    return bench_for(PROFILES[request.param])


def assert_works(bench):
    inputs, outputs = exchange(0)
    result = bench.run(decaps(bench.profile), inputs)
    assert (result.status, result.outputs) == (Status.OK, outputs)


def program(bench, *instructions):
    return Image(bench.profile, (*instructions, op("halt")), BUFFERS)


BAD_INSTRUCTIONS = {
    "zeros": [Instruction(0)],
    "ones": [Instruction((1 << 64) - 1)],
    "the next opcode": [Instruction(len(OPERATIONS) + 1)],
    "a reserved bit": [Instruction(op("halt").word | 1 << 63)],
    "no ring": [op("scale")],
    "a ring too small": [op("ring", log_n=5)],
    "a ring too large": [op("ring", log_n=12)],
    "a modulus of one": [op("modulus", value=1)],
    "a wide modulus in narrow lanes": [op("modulus", value=4096), SETUP[1], op("scale")],
    "a slot past the end": [SETUP[0], op("ring", log_n=9), op("scale", d=64)],
    "a thread that is not there": [*SETUP, op("scale", thread=3)],
    "scratch past the end": [op("load", buffer=1, address=2047, length=9)],
    "an empty transfer": [op("load", buffer=1)],
    "a read of an idle sponge": [op("squeeze", length=8)],
    "a message into an open sponge": [PADDED, PADDED],
    "a rate of zero": [op("absorb")],
    "padding with no suffix": [op("absorb", rate=17, end=End.PAD)],
    "rejection of everything": [*SETUP, PADDED, op("sample", width=12, map=Map.REJECT, last=1)],
    "a field too wide": [*SETUP, op("decode", width=13)],
    "a built-in table": [*SETUP, op("twiddles", width=12)],
    "a transform in place": [*SETUP, op("ntt", d=1, a=1, c=2)],
    "a coefficient past the end": [*SETUP, op("get", value=256)],
    "a return with no call": [op("return")],
    "endless calls": [op("call")],
}
BAD_ACCESSES = {
    "a read past the end": [op("load", buffer=1, value=1, length=64)],
    "a write past the end": [op("store", buffer=2, value=57, length=8)],
    "an offset that wraps": [op("store", buffer=2, value=(1 << 24) - 1, length=2)],
    "a read of an output": [op("load", buffer=2, length=8)],
    "a write to an input": [op("store", buffer=1, length=8)],
    "a write to the program": [op("store", buffer=0, length=8)],
    "a buffer that was not given": [op("load", buffer=3, length=8)],
    "a jump out of the program": [op("jump", target=2, value=1)],
}


@pytest.mark.parametrize(
    ("instructions", "status"),
    [pytest.param(case, Status.BAD_INSTRUCTION, id=name) for name, case in BAD_INSTRUCTIONS.items()]
    + [pytest.param(case, Status.BAD_ACCESS, id=name) for name, case in BAD_ACCESSES.items()],
)
def test_bad_programs_stop(bench, instructions, status):
    image = program(bench, *instructions)
    assert model.run(image, INPUTS).status == status
    assert bench.run(image, INPUTS).status == status
    # The folded core checks each byte as it comes to it.
    assert not any(bench.writes) or (bench.profile.folded and status == Status.BAD_ACCESS)
    assert_works(bench)


WIDE_SETUP = (op("modulus", value=8380417, shift=21), op("ring", log_n=8))
NOT_FOLDED = {
    "another size": [op("ring", log_n=7)],
    "another modulus": [op("modulus", value=7681, shift=11)],
    "a slot past the end": [*SETUP, op("scale", d=64)],
    "a call": [op("call", target=1)],
    "one coefficient": [*SETUP, op("get")],
    "the scalar register": [*SETUP, op("scale", scalar=1)],
    "the other ring's table": [*SETUP, op("ntt", d=1, a=0, c=2, table=512)],
    "a long product": [*WIDE_SETUP, op("shift", value=8, amount=3)],
}


@pytest.mark.parametrize("name", NOT_FOLDED)
def test_the_folded_core_refuses_what_it_leaves_out(name):
    bench = bench_for(TINY)
    image = program(bench, *NOT_FOLDED[name])
    assert model.run(image, INPUTS).status == bench.run(image, INPUTS).status == Status.BAD_INSTRUCTION


def test_random_instructions_end_as_in_the_model(bench):
    random = Random(0)
    statuses = set()
    for _ in range(400):
        operation = random.choice([o for o in OPERATIONS if o.mnemonic not in ("halt", "check", "sample")])
        word = operation.opcode | random.getrandbits(64) & random.getrandbits(64) & operation.mask & ~0x3F
        # A jump backwards would never end.
        if Instruction(word).target > 3 or operation.mnemonic not in ("jump", "span"):
            image = program(bench, *SETUP, Instruction(word))
            statuses.add(status := model.run(image, INPUTS).status)
            assert bench.run(image, INPUTS).status == status, hex(word)
    assert statuses == {Status.OK, Status.BAD_INSTRUCTION, Status.BAD_ACCESS}


def test_loops_calls_and_cancel():
    bench = bench_for(FLEX)
    image = program(
        bench,
        *SETUP,
        op("call", target=8),
        PADDED,
        op("ntt", d=1, a=0, c=2),
        op("cancel"),
        op("call", target=13),
        op("halt"),
        op("load", buffer=1, length=8, counter=2),
        op("store", buffer=2, length=8, counter=2),
        op("set", into=2, value=8, counter=2),
        op("jump", target=8, value=(1 << 24) - 32, counter=2),
        op("return"),
        PADDED,
        op("squeeze", length=32, last=1),
        op("store", buffer=2, length=32, value=32),
        op("return"),
    )
    expected = {"out": INPUTS["in"][:32] + hashlib.shake_256().digest(32)}
    assert model.run(image, INPUTS).outputs == bench.run(image, INPUTS).outputs == expected


@pytest.mark.parametrize(
    ("base", "length", "output"), [(2, 8, False), (0, 7, False), (0, 8, True), (0, 0, False)]
)
def test_a_bad_program_buffer_is_refused(bench, base, length, output):
    bench.prepare(program(bench), INPUTS)
    bench.set_buffer(r.PROGRAM_BUFFER, PROGRAM_AT + base, length, output)
    bench.start()
    assert bench.finish().status == Status.BAD_ACCESS


def test_buffers_do_not_outlive_their_program(bench):
    image = program(bench, op("store", buffer=2, length=8))
    assert bench.run(image, INPUTS).status == Status.OK
    assert bench.run(replace(image, buffers=()), {}).status == Status.BAD_ACCESS


def test_buffers_cannot_move_under_a_running_program(bench):
    inputs, outputs = exchange(1)
    bench.prepare(decaps(bench.profile), inputs)
    bench.start()
    bench.set_buffer(3, 0, 32, output=True)
    bench.command("start")
    assert bench.finish().outputs == outputs


def test_a_bus_error_on_any_beat(bench):
    inputs, _ = exchange(1)
    bench.run(decaps(bench.profile), inputs)
    beats = bench.shared.beats
    for beat in [1, 2, *Random(0).sample(range(1, beats), 25), beats]:
        assert bench.run(decaps(bench.profile), inputs, fail_at_beat=beat).status == Status.BUS_ERROR
        assert_works(bench)


def test_inputs_are_read_once(bench):
    """The bus changes each input byte once it has been read."""
    inputs, outputs = exchange(1)
    for offset in range(4):
        assert bench.run(decaps(bench.profile), inputs, offset=offset, scramble=True).outputs == outputs
        assert max(bench.reads[BUFFERS_AT:]) == 1


@pytest.mark.parametrize("how", ["finish", "abort", "reset"])
def test_nothing_secret_is_left(bench, how):
    """Two runs differ only in their secrets and stop at the same cycle. The simulations end up equal."""
    inputs, _ = exchange(1)
    other = exchange(2)[0]
    secret_bytes = 768
    other["dk"] = other["dk"][:secret_bytes] + inputs["dk"][secret_bytes:-32] + other["dk"][-32:]
    cycles = bench.run(decaps(bench.profile), inputs).cycles
    for cycle in [0] if how == "finish" else [1, *Random(0).sample(range(cycles - 20), 20), cycles - 20]:
        states = []
        for values in (inputs, other):
            bench.reset()
            bench.wait_for_wipe()
            bench.prepare(decaps(bench.profile), values)
            bench.start()
            bench.tick(cycle)
            if how == "reset":
                bench.reset()
            else:
                if how == "abort":
                    bench.command("abort")
                assert bench.finish().status == (Status.ABORTED if how == "abort" else Status.OK)
            bench.wait_for_wipe()
            states.append(bench.state())
        assert states[0] == states[1]
        assert_works(bench)


def test_signing_leaves_nothing_secret(bench):
    """Keys that differ only in their secret vectors, stopped at the same cycle before the first check."""
    image = SCHEMES["ML-DSA-44"].build("sign_mu", bench.profile)
    for cycle in range(20_000, 400_000, 70_001) if bench.profile.folded else range(500, 10_000, 700):
        states = []
        for seed in (bytes(32), bytes(range(32))):
            bench.reset()
            bench.wait_for_wipe()
            sk = bytes(128) + ML_DSA_44.key_derive(seed)[1][128:]
            bench.prepare(image, {"sk": sk, "mu": bytes(64), "rnd": bytes(32)})
            bench.start()
            bench.tick(cycle)
            bench.command("abort")
            assert bench.finish().status == Status.ABORTED
            bench.tick(20_000)
            states.append(bench.state())
        assert states[0] == states[1]


def test_a_sampler_ends_wherever_its_last_field_lies_in_a_block():
    bench = bench_for(FLEX)
    for bound in range(1000, 1200):
        skipped = op("squeeze", length=8 * (1 + bound % 3))
        sample = op("sample", width=12, map=Map.REJECT, value=bound, last=1)
        padded = op("absorb", rate=17, tail=2, value=bound, end=End.PAD)
        image = Image(FLEX, (*SETUP, padded, skipped, sample, op("halt")), BUFFERS)
        assert bench.run(image, INPUTS).status == Status.OK


def test_a_start_during_the_wipe_waits_for_it(bench):
    inputs, outputs = exchange(1)
    alone = bench.run(decaps(bench.profile), inputs).cycles
    bench.prepare(decaps(bench.profile), inputs)
    assert bench.read(r.STATE, "wiping")
    bench.start()
    result = bench.finish()
    assert result.outputs == outputs
    assert result.cycles > alone


def test_timing_and_addresses_do_not_depend_on_secrets(bench):
    inputs, _ = exchange(1)
    random, seen = Random(0), set()
    for trial in range(20):
        dk = (
            random.randbytes(768) + inputs["dk"][768:-32] + random.randbytes(32)
            if trial % 2
            else inputs["dk"]
        )
        c = bytearray(inputs["c"])
        c[random.randrange(len(c))] ^= trial // 2
        result = bench.run(decaps(bench.profile), {"dk": dk, "c": c})
        seen.add((result.cycles, result.bus_digest, bytes(bench.shared.trace)[: 2 * result.cycles][20:]))
    assert len(seen) == 1


def test_every_byte_of_a_ciphertext_is_compared(bench):
    inputs, outputs = exchange(1)
    for place in range(0, len(inputs["c"]), 13 if bench.profile.folded else 1):
        c = bytearray(inputs["c"])
        c[place] ^= 1
        assert bench.run(decaps(bench.profile), inputs | {"c": c}).outputs != outputs
