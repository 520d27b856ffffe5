"""The stages, a folder each, and what they share: `reading` and `text`. They know nothing of Prefect or Scrapy."""
