"""The graded response model and what follows from it."""
