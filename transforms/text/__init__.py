"""Text as the stages, the spider and queries share it: folding, words and formulas."""
