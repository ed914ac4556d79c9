"""Step one: files and frames as sheets of text, with no view on what the cells mean."""
