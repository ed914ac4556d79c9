"""Which analyses the data allow, and saving their results."""
