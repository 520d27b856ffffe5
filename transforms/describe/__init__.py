"""What a document and each of its passages are."""
