"""The VexRiscv's Verilog, as each SoC has it."""

import re
from pathlib import Path

from pythondata_cpu_vexriscv import data_location

from .tools import BuildError

# Where start.S halts.
TRAP_ADDRESS = 4


def _write(folder: Path, verilog: str) -> Path:
    # Verilator neither inlines nor optimises what is marked public.
    (folder / "cpu.v").write_text(verilog.replace("/* verilator public */", ""))
    return folder / "cpu.v"


def write_full_cpu(folder: Path) -> Path:
    """RV32IM with caches, interrupts and a cycle counter."""
    return _write(folder, Path(data_location, "VexRiscv_Full.v").read_text())


def write_trimmed_cpu(folder: Path, code_limit: int) -> Path:
    """RV32I with no CSRs or interrupts, for code below `code_limit`. A trap jumps to TRAP_ADDRESS.

    It is the `minimal` variant with a few nets tied off, so that synthesis removes all that serves them.
    """
    width = (code_limit - 1).bit_length()
    target = "BranchPlugin_jumpInterface_payload"
    ties = {
        "decode_IS_CSR": "1'b0",
        "CsrPlugin_allowInterrupts": "1'b0",
        # This one is `mret`.
        "when_CsrPlugin_l1064": "1'b0",
        "IBusSimplePlugin_jump_pcLoad_payload": f"CsrPlugin_hadException ? {TRAP_ADDRESS} : {target}",
        "IBusSimplePlugin_iBusRsp_stages_1_input_payload": f"IBusSimplePlugin_fetchPc_pcReg[{width - 1}:0]",
    }
    verilog = Path(data_location, "VexRiscv_Min.v").read_text()
    for net, value in ties.items():
        verilog, count = re.subn(rf"assign {net} = .*;", f"assign {net} = {value};", verilog)
        if count != 1:
            raise BuildError(f"this version of VexRiscv has no net {net}; use the one in pdm.lock")
    return _write(folder, verilog)
