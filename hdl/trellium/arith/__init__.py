"""Modular arithmetic on a word: one 24-bit coefficient, or two of 12 bits."""
