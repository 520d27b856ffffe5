"""Writing the inverted index."""
