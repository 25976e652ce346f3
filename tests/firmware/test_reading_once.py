"""ML-DSA on the core alone, behind a bus that changes each input byte once it has been read."""

from dilithium_py.ml_dsa import ML_DSA_44

from hdl.bench import BUFFERS_AT, bench_for
from trellium.isa.profile import FLEX
from trellium.isa.registers import Status
from trellium_programs import SCHEMES


def test_the_result_is_that_of_the_first_values():
    bench, text = bench_for(FLEX), b"a message" * 300
    pk, sk = ML_DSA_44.key_derive(bytes(32))
    signature = ML_DSA_44.sign(sk, text, b"ctx", deterministic=True)
    message = {"prefix": b"\0\3", "context": b"ctx", "message": text}
    for operation, inputs, outputs in [
        ("sign", {"sk": sk, "rnd": bytes(32)}, {"signature": signature}),
        ("verify", {"pk": pk, "signature": signature}, {}),
    ]:
        image = SCHEMES["ML-DSA-44"].build(operation, FLEX)
        for offset in range(4):
            result = bench.run(image, message | inputs, offset=offset, scramble=True)
            assert (result.status, result.outputs) == (Status.OK, outputs)
            assert max(bench.reads[BUFFERS_AT:]) == 1
