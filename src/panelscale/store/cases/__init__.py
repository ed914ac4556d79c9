"""The pictures and texts that are judged."""
