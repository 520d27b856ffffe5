"""Finding the problems of a paper or worksheet, with the text that they share and their answers."""
