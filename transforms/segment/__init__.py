"""The segment stage: each document's passages, words and keywords."""
