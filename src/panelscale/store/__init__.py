"""A study's folder and database, and every write to them.

Django is set up here with no default database. Each `Study` brings a connection of its own, to
which a router sends the queries, so one process can open any number of studies.
"""

import os

import django
from django.conf import settings

# Notebooks run an event loop, in which Django would refuse to query. Nothing here is asynchronous.
os.environ.setdefault("DJANGO_ALLOW_ASYNC_UNSAFE", "true")
settings.configure(
    INSTALLED_APPS=[__name__],
    DATABASE_ROUTERS=["panelscale.store.database.connection.Router"],
    DEFAULT_AUTO_FIELD="django.db.models.BigAutoField",
    LOGGING_CONFIG=None,
    TIME_ZONE="UTC",
    USE_I18N=False,
)
django.setup(set_prefix=False)
