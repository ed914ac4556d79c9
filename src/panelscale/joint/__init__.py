"""Grades and comparisons on one scale."""
