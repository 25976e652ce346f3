"""Verilog models of the two ECP5 cells that Yosys has only as black boxes, in the modes that it maps to."""


def _pins(prefix, count):
    """The cells have a port for each bit."""
    return ", ".join(f"{prefix}{bit}" for bit in reversed(range(count)))


MULTIPLIER = f"""
module MULT18X18D(
    input {_pins("A", 18)}, {_pins("B", 18)}, {_pins("C", 18)}, SIGNEDA, SIGNEDB, SOURCEA, SOURCEB,
    output {_pins("P", 36)}
);
    wire [35:0] a = {{{{18{{SIGNEDA & A17}}}}, {_pins("A", 18)}}};
    wire [35:0] b = {{{{18{{SIGNEDB & B17}}}}, {_pins("B", 18)}}};
    assign {{{_pins("P", 36)}}} = a * b;
endmodule
"""

# The cell holds 2,048 bytes of nine bits. A port of 1, 2 or 4 bits skips each ninth, and a port of 18 or 36
# takes a write enable for each byte from its low address bits.
_STORAGE = """
module block_ram #(
    parameter WIDTH_A = 18, WIDTH_B = 18, MODE_A = "NORMAL", MODE_B = "NORMAL"
) (
    input clock, enable_a, enable_b, write_a, write_b,
    input [13:0] address_a, address_b,
    input [35:0] in_a, in_b,
    output reg [35:0] out_a, out_b
);
    reg [8:0] bytes[0:2047];

    function [10:0] first_byte(input integer width, input [13:0] address);
        first_byte = address[13:3] & ~(width == 36 ? 3 : width == 18);
    endfunction

    function [35:0] read(input integer width, input [13:0] address);
        reg [10:0] at;
        at = first_byte(width, address);
        read = {bytes[at + 11'd3], bytes[at + 11'd2], bytes[at + 11'd1], bytes[at]};
        if (width < 9) read = read >> (address[2:0] & ~(width - 1));
        read = read & ~(~36'd0 << width);
    endfunction

    task write(input integer width, input [13:0] address, input [35:0] data);
        for (integer k = 0; k < width; k++)
            if (width < 9) bytes[address[13:3]][(address[2:0] & ~(width - 1)) + k] = data[k];
            else if (width == 9 || address[k / 9]) bytes[first_byte(width, address) + k / 9][k % 9] = data[k];
    endtask

    // What is read while the other port changes it is undefined, so here it is wrong.
    reg [35:0] old_a, old_b, new_a, new_b;
    always @(posedge clock) begin
        old_a = read(WIDTH_A, address_a);
        old_b = read(WIDTH_B, address_b);
        if (enable_a && write_a) write(WIDTH_A, address_a, in_a);
        if (enable_b && write_b) write(WIDTH_B, address_b, in_b);
        new_a = read(WIDTH_A, address_a);
        new_b = read(WIDTH_B, address_b);
        if (enable_a)
            out_a <= !write_a ? (old_a == new_a ? old_a : old_a ^ new_a ^ 36'h5a5a5a5a5) :
                MODE_A == "NORMAL" ? out_a : MODE_A == "WRITETHROUGH" ? new_a : old_a;
        if (enable_b)
            out_b <= !write_b ? (old_b == new_b ? old_b : old_b ^ new_b ^ 36'h5a5a5a5a5) :
                MODE_B == "NORMAL" ? out_b : MODE_B == "WRITETHROUGH" ? new_b : old_b;
    end
endmodule
"""

_CONTENTS = [f"INITVAL_{row:02X}" for row in range(64)]
# The model knows only these values, and one clock for both ports, and no reset.
_FIXED = {"REGMODE_A": "NOREG", "REGMODE_B": "NOREG", "GSR": "DISABLED"}
_FIXED |= {"CSDECODE_A": "0b000", "CSDECODE_B": "0b000", "CLKAMUX": "CLKA", "CLKBMUX": "CLKB"}


def _port(p):
    inputs = f"{_pins(f'DI{p}', 18)}, {_pins(f'AD{p}', 14)}, {_pins(f'CS{p}', 3)}"
    return f"input {inputs}, CE{p}, OCE{p}, CLK{p}, WE{p}, RST{p}, output {_pins(f'DO{p}', 18)}"


BLOCK_RAM = f"""{_STORAGE}
module DP16KD({_port("A")}, {_port("B")});
    parameter DATA_WIDTH_A = 18, DATA_WIDTH_B = 18, WRITEMODE_A = "NORMAL", WRITEMODE_B = "NORMAL";
    parameter RESETMODE = "SYNC", ASYNC_RESET_RELEASE = "SYNC";
    parameter {", ".join(f'{name} = "{value}"' for name, value in _FIXED.items())};
    parameter [319:0] {", ".join(f"{name} = 0" for name in _CONTENTS)};
    localparam [20479:0] CONTENTS = {{{", ".join(reversed(_CONTENTS))}}};

    initial begin
        if ({" || ".join(f'{name} != "{value}"' for name, value in _FIXED.items())}) $fatal;
        for (integer k = 0; k < 2048; k++) storage.bytes[k] = CONTENTS[k / 2 * 20 + k % 2 * 9 +: 9];
    end

    always @(posedge CLKA) if (RSTA || RSTB) $fatal;

    // With 36 bits, A only writes and B only reads, and each borrows the other's pins.
    wire [35:0] out_a, out_b;
    assign {{{_pins("DOB", 18)}, {_pins("DOA", 18)}}} =
        DATA_WIDTH_B == 36 ? out_b : {{out_b[17:0], out_a[17:0]}};
    block_ram #(DATA_WIDTH_A, DATA_WIDTH_B, WRITEMODE_A, WRITEMODE_B) storage(
        CLKA | CLKB, CEA, CEB, WEA, WEB, {{{_pins("ADA", 14)}}}, {{{_pins("ADB", 14)}}},
        {{{_pins("DIB", 18)}, {_pins("DIA", 18)}}}, {{18'd0, {_pins("DIB", 18)}}}, out_a, out_b
    );
endmodule
"""
