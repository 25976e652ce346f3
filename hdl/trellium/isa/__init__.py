"""The instruction set, the register map, and the tools that build and run programs."""
