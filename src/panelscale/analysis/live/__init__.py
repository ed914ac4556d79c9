"""The fits that run beside an open study."""
