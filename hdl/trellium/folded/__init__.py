"""The folded core: the same instructions, one at a time, with its state and its control in block RAM."""
