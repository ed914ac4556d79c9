"""From a fine scale to grades that raters can tell apart. See docs/methods/scales.md."""
