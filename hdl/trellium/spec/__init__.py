"""The mathematics in plain Python: what the proofs, the model and the tests compare with."""
