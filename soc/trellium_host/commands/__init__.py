"""The commands, a module each. `main` returns the exit status."""
