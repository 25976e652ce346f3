import hashlib
import re
from pathlib import Path

from hdl.bench import bench_for
from trellium.isa.builder import Program
from trellium.isa.manual import reference
from trellium.isa.profile import FLEX
from trellium.spec import codec, sample
from trellium.spec.ntt import Ring

DOCS = Path(__file__).parents[2] / "docs"


def test_the_reference_is_current():
    assert (DOCS / "reference.md").read_text() == reference()


def test_the_example_program():
    (source,) = re.findall(r"```python\n(.*?)```", (DOCS / "programs.md").read_text(), re.DOTALL)
    exec(source, namespace := {})
    namespace["program"](p := Program(FLEX))
    rho, sigma, ring = bytes(32), bytes(range(32)), Ring(7681, 256, 62)
    fields = (field % (1 << 13) for field in codec.fields(hashlib.shake_128(rho).digest(1000), 16))
    a = [field for field in fields if field < ring.q][: ring.n]
    s, e = (
        sample.binomial(hashlib.shake_256(sigma + bytes([k])).digest(256), 4, ring.q, ring.n)
        for k in range(2)
    )
    b = [(x + y) % ring.q for x, y in zip(ring.intt(ring.multiply_ntts(a, ring.ntt(s))), e, strict=True)]
    assert bench_for(FLEX).run(p.build(), {"rho": rho, "sigma": sigma}).outputs == {
        "b": codec.byte_encode(b, 13)
    }
