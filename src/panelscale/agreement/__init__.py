"""Agreement coefficients between and within raters."""
