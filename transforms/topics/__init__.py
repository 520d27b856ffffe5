"""What a page is about: topic relevance and course classification."""
