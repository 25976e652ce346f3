"""The entropy source: ring oscillators, and the health tests of SP 800-90B."""
