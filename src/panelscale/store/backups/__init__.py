"""Backing a study up, and restoring it."""
