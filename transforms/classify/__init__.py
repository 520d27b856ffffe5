"""The classify stage: each document's course and chapter, by k nearest neighbours."""
