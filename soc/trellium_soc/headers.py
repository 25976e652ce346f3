"""The C headers that come from Python: the core's registers, the SoC's addresses, and the protocol."""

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
