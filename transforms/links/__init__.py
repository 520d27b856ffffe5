"""The links stage: PageRank, HITS and anchor text."""
