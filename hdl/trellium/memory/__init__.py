"""The RAMs, their arbitration and their wiping."""
