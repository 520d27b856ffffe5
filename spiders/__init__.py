"""The focused crawler: spider, frontier, link scoring and politeness."""
