"""Categories without an order: each case's category, each rater's habits, and what is confused."""
