"""The cases and raters for a kappa, an ICC or an AUC, by simulation. See docs/planning.md."""
