from tests.databases import cluster, database  # noqa: F401
