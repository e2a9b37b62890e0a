"""Table input: files and in-memory tables become one typed representation."""
