"""How large a study must be, by simulating it. See docs/planning.md."""
