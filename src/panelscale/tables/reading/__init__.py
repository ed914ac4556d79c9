"""Step three: the records that a layout describes, read by fixed rules."""
