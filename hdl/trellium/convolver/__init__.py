"""Products by a small or a sparse polynomial, with no transform: in the core, or as a core of their own."""
