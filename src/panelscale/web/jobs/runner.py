"""Running a job on a thread of its own.

Its lock and its progress are in the study's folder, so that of several servers only one runs it
at a time, and any of them can tell how far it has come.
"""

import logging
import multiprocessing
import threading
import time
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel

from panelscale.errors import InputError
from panelscale.store import layout
from panelscale.store.cases.intake import ImportReport
from panelscale.store.cases.pictures import Tell
from panelscale.store.files import write_private
from panelscale.store.study import Study

PICTURES = "pictures"
TELL_EVERY_SECONDS = 0.3
_CUT_SHORT = "The work was cut short. What was added is kept; add the same files again."

Work = Callable[[Tell], ImportReport | None]


class Job(BaseModel):
    running: bool = True
    doing: str = "Starting"
    done: int = 0
    total: int = 0
    report: ImportReport | None = None
    problem: str = ""


def _running(study: Study, name: str) -> FileLock:
    """One thread may take it and another release it."""
    return FileLock(study.lock(f"job-{name}").lock_file, mode=0o600, thread_local=False)


def _path(study: Study, name: str) -> Path:
    # An import's report names files, so it is not hidden away.
    return study.folder / (
        layout.PICTURE_JOB if name == PICTURES else f"{layout.LOCKS}/{name}.json"
    )


def _write(study: Study, name: str, job: Job) -> None:
    write_private(_path(study, name), job.model_dump_json().encode())


def start(study: Study, name: str, work: Work) -> bool:
    """False if a job of this name is running already."""
    running = _running(study, name)
    with study.lock("jobs"):
        try:
            running.acquire(blocking=False)
        except Timeout:
            return False
        _write(study, name, Job())
    threading.Thread(target=_run, args=(study, name, work, running), daemon=True).start()
    return True


def _run(study: Study, name: str, work: Work, running: FileLock) -> None:
    told = 0.0

    def tell(doing: str, done: int, total: int) -> None:
        nonlocal told
        if time.monotonic() - told > TELL_EVERY_SECONDS:
            told = time.monotonic()
            with study.lock("jobs"):
                _write(study, name, Job(doing=doing, done=done, total=total))

    end = Job(running=False)
    try:
        with study.connected():
            end.report = work(tell)
    except InputError as error:
        end.problem = str(error)
    except Exception as error:
        logging.exception("The work in the background failed.")
        end.problem = f"The work stopped: {error}. What was added is kept."
    finally:
        study.disconnect()
        with study.lock("jobs"):
            running.release()
            _write(study, name, end)


def last(study: Study, name: str) -> Job:
    """The job that is running, or else the one that ran last."""
    with study.lock("jobs"):
        if not _path(study, name).exists():
            return Job(running=False)
        job = Job.model_validate_json(_path(study, name).read_bytes())
        try:
            _running(study, name).acquire(blocking=False).lock.release()
        except Timeout:
            return job
    return Job(running=False, problem=_CUT_SHORT) if job.running else job


def stop_processes() -> None:
    for process in multiprocessing.active_children():
        process.terminate()
        process.join()
