"""Whether acknowledged answers survive a crowd, kills, a full disk and a backup.

The full disk is a small tmpfs that only a child process sees, which needs Linux and root.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import numpy as np

from benchmarks.crowd import crowd, crowded_study, wait_until_started
from benchmarks.measure import state
from panelscale.store.backups.saving import require_intact
from panelscale.store.study import open_study
from panelscale.web.failures import NOT_SAVED
from tests.databases import choosing, postgresql_cluster
from tests.studies import COMMAND, Server, free_port, stored_pixels, wait_until

RATERS, SECONDS, KILLS = 200, 10, 20
SERVERS = {"SQLite": 1, "PostgreSQL": 2}


def state_faults(what: str, faults: dict[str, int]) -> None:
    for fault, count in faults.items():
        state(f"{what}, {fault}", count, at_most=0)


def study_command(*words: object) -> None:
    subprocess.run([*COMMAND, "study", *map(str, words)], check=True, stdout=subprocess.DEVNULL)


def wait_for_answers(record, more: int) -> None:
    wanted = len(record.acknowledged) + more
    wait_until(lambda: len(record.acknowledged) >= wanted)


def under_load(name: str, folder: Path, links: list[str], servers: list[Server]) -> None:
    backup, copy = folder.with_name("backup.zip"), folder.with_name("restored")
    wait_until_started(folder)
    with crowd(links, [server.port for server in servers]) as record:
        time.sleep(SECONDS)
        before, waits = dict(record.acknowledged), list(record.milliseconds)
        study_command("backup", folder, backup)
    what = f"{name}, {RATERS} raters"
    state(f"{what}, answers a second", len(before) / SECONDS, at_least=0.99 * RATERS)
    state(f"{what}, saving, 95th percentile, ms", np.percentile(waits, 95))
    state_faults(what, {"errors": len(record.errors)} | record.faults(folder))

    study_command("restore", copy, backup)
    ours, theirs = stored_pixels(folder), stored_pixels(copy)
    pictures = {"pictures that differ": len(ours.items() - theirs.items())}
    state(f"{name}, backup under load, answers meanwhile", len(record.acknowledged) - len(before))
    state_faults(f"{name}, backup under load", record.faults(copy, before) | pictures)


def killed(name: str, folder: Path, links: list[str], servers: list[Server]) -> None:
    rng = np.random.default_rng(0)
    # Few raters who never pause, so that a kill nearly always falls in the middle of a request.
    with crowd(links[:40], [server.port for server in servers], every=0) as record:
        for kill in range(KILLS):
            wait_for_answers(record, rng.integers(20, 60))
            server = servers[kill % len(servers)]
            server.kill()
            server.start()
        wait_for_answers(record, 50)
    state(f"{name}, {KILLS} kills, answers acknowledged", len(record.acknowledged))
    state_faults(f"{name}, {KILLS} kills", record.faults(folder))


@contextmanager
def database(name: str, *options: str, parent: Path | None = None):
    with ExitStack() as stack:
        cluster = None
        if name == "PostgreSQL":
            cluster = stack.enter_context(postgresql_cluster(*options, parent=parent, durable=True))
        with choosing(cluster and cluster.url):
            yield cluster


def damage(folder: Path, cluster) -> int:
    """The faults that the database's own check finds."""
    if cluster:
        check = [cluster.programs / "pg_amcheck", "--install-missing", "--heapallindexed"]
        return subprocess.run([*check, cluster.url]).returncode
    with open_study(folder) as study:
        require_intact(study.database)
    return 0


def fill(disk: Path) -> None:
    with suppress(OSError), (disk / "ballast").open("wb", buffering=0) as ballast:
        while True:
            ballast.write(bytes(2**16))


def full_disk(name: str, disk: Path) -> None:
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=120m", "tmpfs", disk], check=True)
    with database(name, "--wal-segsize=1", parent=disk) as cluster:
        folder, links = crowded_study(disk, raters=10, per_case=20)
        server = Server(folder)
        server.log = disk.with_name("full-disk.log")
        with server, crowd(links, every=0) as record:
            wait_for_answers(record, 20)
            fill(disk)
            wait_until(lambda: len(record.errors) >= 30)
            (disk / "ballast").unlink()
            if cluster:  # which shuts itself down if its log cannot grow
                cluster.stop()
                cluster.start()
            wait_for_answers(record, 50)
        honest = sum(error == (500, NOT_SAVED.encode()) for error in record.errors)
        state(f"{name}, full disk, requests told that nothing was saved", honest, at_least=30)
        others = {"other errors": len(record.errors) - honest, "damage": damage(folder, cluster)}
        state_faults(f"{name}, full disk", others | record.faults(folder))


def main() -> None:
    for name, processes in SERVERS.items():
        with tempfile.TemporaryDirectory() as scratch:
            with database(name), ExitStack() as stack:
                folder, links = crowded_study(Path(scratch), RATERS, per_case=10)
                servers = [
                    stack.enter_context(Server(folder, free_port())) for _ in range(processes)
                ]
                under_load(name, folder, links, servers)
                killed(name, folder, links, servers)
            if not (shutil.which("unshare") and os.geteuid() == 0):
                print(f"{name}, full disk: not measured, as it needs Linux and root")
                continue
            Path(scratch).chmod(0o755)  # PostgreSQL runs as another user
            (disk := Path(scratch) / "disk").mkdir()
            child = [sys.executable, "-m", "benchmarks.durability", name, disk]
            subprocess.run(["unshare", "--mount", *child], check=True)


if __name__ == "__main__":
    full_disk(sys.argv[1], Path(sys.argv[2])) if sys.argv[1:] else main()
