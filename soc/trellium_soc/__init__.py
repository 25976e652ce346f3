"""The core inside a LiteX SoC: integration, firmware builds, simulation and synthesis."""
