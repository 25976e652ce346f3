"""A file of proofs for each part of the core."""
