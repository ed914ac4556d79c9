"""Whether agreement differs between conditions, groups of raters, rounds or questions."""
