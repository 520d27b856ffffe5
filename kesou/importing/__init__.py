"""Adding raw pages without a crawl: from folders, which are mirrored, and from Parquet and WARC files."""
