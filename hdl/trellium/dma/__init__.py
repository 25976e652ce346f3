"""The bus master: program fetch, and transfers between buffers and the scratch RAM."""
