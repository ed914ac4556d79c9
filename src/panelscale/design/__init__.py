"""What to ask: schedules, adaptive pairs, study plans and grading scales."""
