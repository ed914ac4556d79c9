"""Reading users' tables into records."""
