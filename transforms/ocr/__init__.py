"""The ocr stage: the text of pictures, and of pages that are only pictures."""
