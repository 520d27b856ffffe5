"""Worksheets: problems that a teacher has picked, in order, and the Word file that comes of them."""
