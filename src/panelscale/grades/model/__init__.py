"""The graded response model as the sampler sees it. `density.py` puts the parts together."""
