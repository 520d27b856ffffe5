"""Matching and ranking in tantivy, whose types do not leave this package."""
