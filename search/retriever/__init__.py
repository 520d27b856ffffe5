"""Matching, scoring and ranking over the index, within a viewer's scope."""
