"""A study's folder and database, and every write to them."""
