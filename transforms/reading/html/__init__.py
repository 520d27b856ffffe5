"""HTML, Markdown and plain text to documents: links, main text, title and byline."""
