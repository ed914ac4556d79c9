"""Saved scales, and placing new cases on them."""
