"""Both databases for tests and benchmarks: PostgreSQL is a throw-away cluster on loopback."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from panelscale.store.database.postgresql import URL_VARIABLE
from tests.studies import free_port

PASSWORD = "only-for-tests"


def postgresql_programs():
    """The folder of initdb, which Debian keeps off the PATH."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = shutil.which("initdb") or next(reversed(debian), None)
    return initdb and Path(initdb).resolve().parent


class Cluster:
    def __init__(self, folder, durable):
        self.folder, self.port, self.durable = folder, free_port(), durable
        self.url = f"postgresql://tester:{PASSWORD}@127.0.0.1:{self.port}/postgres"
        self.programs = postgresql_programs()
        # PostgreSQL refuses to run as root.
        self.user = "nobody" if os.name == "posix" and os.geteuid() == 0 else None

    def run(self, program, *arguments):
        command = [self.programs / program, "-D", "data", *arguments]
        subprocess.run(
            command, cwd=self.folder, user=self.user, check=True, stdout=subprocess.DEVNULL
        )

    def create(self, *options):
        (self.folder / "password").write_text(PASSWORD)
        if self.user:
            for path in (self.folder, self.folder / "password"):
                shutil.chown(path, self.user)
        access = ["--username=tester", "--pwfile=password", "--auth=scram-sha-256"]
        self.run("initdb", *access, "--encoding=UTF8", "--no-locale", "--no-sync", *options)
        with (self.folder / "data/postgresql.conf").open("a") as settings:
            print(f"port = {self.port}\nfsync = {self.durable}", file=settings)
            print("listen_addresses = '127.0.0.1'\nunix_socket_directories = ''", file=settings)

    def start(self):
        self.run("pg_ctl", "start", "--wait", "--log=log")

    def stop(self):
        """As abruptly as a crash."""
        if (self.folder / "data/postmaster.pid").exists():
            self.run("pg_ctl", "stop", "--wait", "--mode=immediate")


@contextmanager
def postgresql_cluster(*options, parent=None, durable=False):
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        cluster = Cluster(Path(folder), durable)
        cluster.create(*options)
        cluster.start()
        try:
            yield cluster
        finally:
            cluster.stop()


@contextmanager
def choosing(url):
    """Studies here and in new processes use the PostgreSQL at `url`; or, with None, SQLite."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(URL_VARIABLE, url or "")
        yield


def only_on(name):
    return pytest.mark.parametrize("database", [name], indirect=True, scope="module")


@pytest.fixture(scope="session")
def cluster():
    if not postgresql_programs():
        pytest.skip("PostgreSQL's initdb is not installed")
    with postgresql_cluster() as running:
        yield running


@pytest.fixture(scope="module", autouse=True, params=["sqlite", "postgresql"])
def database(request):
    """Runs each test of the folder whose conftest imports it on both databases."""
    with choosing(request.param == "postgresql" and request.getfixturevalue("cluster").url):
        yield request.param
