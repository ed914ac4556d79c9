"""The HTML report, which shows results and computes none."""
