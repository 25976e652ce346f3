// The pins of the iCEBreaker's netlist, as the simulator's harness knows them.
module soc(
    input clock, reset, serial_rx, noise_present, noise_sample,
    output serial_tx, activity, flash_selected, flash_clocked, flash_drive,
    input [1:0] flash_i,
    output [1:0] flash_o
);
    wire deselected, protect_n, hold_n;
    wire [1:0] io;
    fpga fpga(
        .clk12(clock), .user_btn_n(!reset), .serial_rx, .serial_tx, .spiflash_cs_n(deselected),
        .spiflash_clk(flash_clocked), .spiflash_mosi(io[0]), .spiflash_miso(io[1]), .spiflash_wp(protect_n),
        .spiflash_hold(hold_n)
    );
    assign flash_drive = fpga.SB_IO_1.OUTPUT_ENABLE;
    assign io = flash_drive ? 2'bz : flash_i;
    assign flash_o = io;
    assign flash_selected = !deselected && hold_n;
    assign activity = 0;
endmodule
