"""Proofs that the gateware equals its specification, and the faults that they must catch."""
