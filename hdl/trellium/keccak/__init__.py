"""Keccak: the permutation, the sponge around it, and the unit that feeds it."""
