"""Long work on a study's pictures, done in the background.

How far it has come is kept in a file, so that any of several servers can tell.
"""

import logging
import threading
import time
from collections.abc import Callable

from filelock import FileLock, Timeout
from pydantic import BaseModel

from panelscale.errors import InputError
from panelscale.store import layout
from panelscale.store.files import write_private
from panelscale.store.importing import ImportReport
from panelscale.store.pictures import Tell
from panelscale.store.study import Study

TELL_EVERY_SECONDS = 0.3


class Job(BaseModel):
    running: bool = True
    doing: str = "Starting"
    done: int = 0
    total: int = 0
    report: ImportReport | None = None
    problem: str = ""


def _running(study: Study) -> FileLock:
    """One thread may take it and another release it."""
    return FileLock(study.lock("job").lock_file, mode=0o600, thread_local=False)


def _write(study: Study, job: Job) -> None:
    write_private(study.folder / layout.PICTURE_JOB, job.model_dump_json().encode())


def start_job(study: Study, work: Callable[[Tell], ImportReport | None]) -> None:
    running = _running(study)
    with study.lock("job-file"):
        try:
            running.acquire(blocking=False)
        except Timeout:
            raise InputError("Pictures are being imported or mirrored. Wait for that.") from None
        _write(study, Job())
    threading.Thread(target=_run, args=(study, work, running), daemon=True).start()


def _run(study: Study, work: Callable[[Tell], ImportReport | None], running: FileLock) -> None:
    told = 0.0

    def tell(doing: str, done: int, total: int) -> None:
        nonlocal told
        if time.monotonic() - told > TELL_EVERY_SECONDS:
            told = time.monotonic()
            with study.lock("job-file"):
                _write(study, Job(doing=doing, done=done, total=total))

    end = Job(running=False)
    try:
        with study.connected():
            end.report = work(tell)
    except InputError as error:
        end.problem = str(error)
    except Exception as error:
        logging.exception("The work on the pictures failed.")
        end.problem = f"The work stopped: {error}. What was added is kept."
    finally:
        study.disconnect()
        with study.lock("job-file"):
            running.release()
            _write(study, end)


def last_job(study: Study) -> Job | None:
    path = study.folder / layout.PICTURE_JOB
    with study.lock("job-file"):
        if not path.exists():
            return None
        job = Job.model_validate_json(path.read_bytes())
        try:
            _running(study).acquire(blocking=False).lock.release()
        except Timeout:
            return job
    cut_short = "The work was cut short. What was added is kept; add the same files again."
    return Job(running=False, problem=cut_short) if job.running else job
