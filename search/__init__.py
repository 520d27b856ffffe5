"""Reading the index: query parsing, ranking, snippets and the web page."""
