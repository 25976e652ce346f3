"""The Trellium co-processor: its specification, instruction set and gateware."""
