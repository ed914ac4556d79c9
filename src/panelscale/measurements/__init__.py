"""Agreement on angles, lengths and long scores: the error of measurement and its sources."""
