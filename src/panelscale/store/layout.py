"""What a study's folder holds besides its protocol. A backup uses the same names."""

SECRET_KEY = "secret.key"
SQLITE = "study.sqlite3"
# In place of SQLITE: the name of the study's schema on a PostgreSQL server.
SCHEMA = "postgresql-schema.txt"
PICTURES = "stored-pixels"
CASE_KEY = "case-key.csv"
BACKUPS = "backups"
LOCKS = ".locks"
