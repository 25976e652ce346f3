"""What a `Program` can say about polynomials. Each file's class adds to the one before."""
