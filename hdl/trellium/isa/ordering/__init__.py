"""Puts a program's instructions in order, and its values in place. Only speed depends on the estimates."""
