"""What a study's folder holds. A backup uses the same names."""

PROTOCOL = "study.toml"
SECRET_KEY = "secret.key"
SQLITE = "study.sqlite3"
JOURNALS = (f"{SQLITE}-wal", f"{SQLITE}-shm")
# In place of SQLITE: the name of the study's schema on a PostgreSQL server.
SCHEMA = "postgresql-schema.txt"
CASE_KEY = "case-key.csv"
BACKUPS = "backups"
PICTURE_JOB = "last-upload.json"
LOCKS = ".locks"
# The only folders with pixels. They get cleared, so their names are none that people choose.
PICTURES = "stored-pixels"
REPORTS = "stored-reports"
UPLOADS = "unread-uploads"

EVERYTHING = (
    *(PROTOCOL, SECRET_KEY, SQLITE, *JOURNALS, SCHEMA, CASE_KEY, BACKUPS, PICTURE_JOB, LOCKS),
    *(PICTURES, REPORTS, UPLOADS),
)
