"""From a SoC and its firmware to what a user loads, a module for each family of FPGA."""
