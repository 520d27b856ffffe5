"""What the record of requests means: which pages are live, and which sites are in trouble."""
