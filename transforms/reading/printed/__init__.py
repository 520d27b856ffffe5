"""A passage of a PDF or a scan as it is printed: its own ink, cut from its pages."""
