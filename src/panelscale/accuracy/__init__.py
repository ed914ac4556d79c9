"""Raters against a reference standard, and a candidate against the panel."""
