"""Kernels that several models share."""
