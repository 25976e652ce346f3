"""The C headers that come from Python: the core's registers, the SoC's addresses, and the protocol."""

from decimal import Decimal, localcontext

from trellium.entropy.claim import CLAIM, SEED_ENTROPY_BITS
from trellium.entropy.status import STATUS_FIELDS
from trellium.isa import registers
from trellium.isa.image import MAX_STREAMED_BYTES

from . import protocol
from .c_text import define, header
from .layout import Layout


def registers_header() -> str:
    lines = ["typedef enum {"]
    lines += [
        f"    TRELLIUM_{status.name} = {status.value}, /* {status.meaning} */" for status in registers.Status
    ]
    lines += ["} trellium_status;", define("trellium_buffers", registers.BUFFERS)]
    lines.append(define("trellium_max_streamed_bytes", MAX_STREAMED_BYTES))
    for register in registers.REGISTERS:
        name = f"trellium_{register.name}"
        if register.count == 1:
            lines += ["", define(name, register.offset)]
        else:
            lines += ["", define(f"{name}(N)", f"({register.offset:#x}u + {register.stride}u * (N))")]
        for field in register.fields:
            lines.append(f"{define(f'{name}_{field.name}', field.mask)} /* {field.meaning} */")
            lines.append(define(f"{name}_{field.name}_shift", str(field.offset)))
    lines += ["", define("trellium_entropy_seed_words", CLAIM.words(SEED_ENTROPY_BITS))]
    for bit, (name, meaning) in enumerate(STATUS_FIELDS.items()):
        lines.append(f"{define(f'trellium_entropy_{name}', 1 << bit)} /* {meaning} */")
    return header("trellium/registers.h", lines)


def sha512_header() -> str:
    """FIPS 180-4, sections 4.2.3 and 5.3.5: the fractions of the first primes' roots."""
    primes = [n for n in range(2, 410) if all(n % k for k in range(2, n))]

    def fractions(count: int, degree: int) -> str:
        with localcontext(prec=40):
            roots = (Decimal(prime) ** (Decimal(1) / degree) for prime in primes[:count])
            return ", ".join(f"{int(root % 1 * 2**64):#x}u" for root in roots)

    tables = {"round_constants": fractions(80, 3), "first_digest": fractions(8, 2)}
    lines = [define(f"trellium_sha512_{name}", words) for name, words in tables.items()]
    return header("trellium/sha512_constants.h", lines)


def library_headers() -> dict[str, str]:
    return {"trellium/registers.h": registers_header(), "trellium/sha512_constants.h": sha512_header()}


def soc_header(layout: Layout) -> str:
    bases = {f"{name}_base": memory.start for name, memory in layout.memories.items()}
    sizes = {f"{name}_size": len(memory) for name, memory in layout.memories.items()}
    features = {"trimmed_cpu": layout.trimmed_cpu, "runs_from_ram": layout.runs_from_ram}
    values = bases | sizes | layout.csrs | layout.interrupts | features
    return header("soc.h", [define(f"soc_{name}", value) for name, value in values.items()])


def protocol_header() -> str:
    lines = [
        "#include <stdint.h>",
        define("protocol_version", protocol.VERSION),
        define("protocol_max_data_bytes", protocol.MAX_DATA_BYTES),
        define("protocol_max_message_bytes", protocol.REQUEST.size + protocol.MAX_DATA_BYTES),
        define("protocol_token_bytes", protocol.TOKEN_BYTES),
        define("protocol_functions", len(protocol.Function)),
    ]
    for codes in (protocol.Command, protocol.Reply, protocol.Function):
        lines += [define(f"protocol_{codes.__name__}_{code.name}", code.value) for code in codes]
    lines += [
        f"typedef struct {{ uint32_t {', '.join(protocol.Span._fields)}; }} protocol_span;",
        "typedef struct {",
        f"    uint32_t {', '.join(protocol.JOB_WORDS + protocol.Report._fields)};",
        f"    protocol_span entropy, buffers[{registers.BUFFERS}];",
        "} protocol_job;",
        f"typedef struct {{ uint32_t draw_bytes, extents[{registers.BUFFERS - 1}]; }} protocol_upload;",
        "typedef struct {",
        f"    uint32_t {', '.join(protocol.Chain._fields[:-1])};",
        f"    uint8_t customisation[{protocol.CHAIN_CUSTOMISATION_BYTES}];",
        "} protocol_chain;",
    ]
    return header("protocol.h", lines)
