"""What every fit of severities has in common."""
