"""Where a study's records live: SQLite in its folder, or PostgreSQL."""
