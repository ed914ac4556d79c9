"""Raters, their items and their answers."""
