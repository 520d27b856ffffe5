"""The index stage: the inverted index."""
