"""Reading the index: query parsing, matching, ranking and snippets."""
