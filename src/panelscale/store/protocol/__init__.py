"""What a study asks, and its passage from draft to open to closed."""
