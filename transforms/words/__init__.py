"""Text to words: folding, segmentation, keywords and new words."""
