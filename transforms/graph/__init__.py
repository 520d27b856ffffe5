"""Link analysis: PageRank, HITS and anchor text."""
