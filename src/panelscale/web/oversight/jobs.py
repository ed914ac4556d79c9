"""Work that would slow the raters, done in a process of its own.

A job's lock is in the study's folder, so of several servers only one runs it at a time.
"""

import multiprocessing
import signal
import threading
import time

from filelock import Timeout

from panelscale.store.models import Phase
from panelscale.store.protocol import Protocol
from panelscale.store.results import record_failure
from panelscale.store.study import Study
from panelscale.web.oversight import child

REPORT, PROGRESS, PAIRS = "report", "progress", "pairs"
FIGURES = "figures.json"
# Long enough to outlast another request's glance at the lock.
_GLANCE_SECONDS = 0.5
_CHECK_SECONDS, _RETRY_SECONDS = 2, 60
_CRASHED = "The work stopped unexpectedly. The window in which the server runs may say why."
_next_check = 0.0


def is_running(study: Study, job: str) -> bool:
    try:
        with study.lock(job).acquire(blocking=False):
            return False
    except Timeout:
        return True


def start(study: Study, job: str) -> threading.Event:
    """Begin the job unless it is running. The event is set once `is_running` would say so."""
    begun = threading.Event()
    if is_running(study, job):
        begun.set()
    else:
        threading.Thread(target=_supervise, args=[study, job, begun], daemon=True).start()
    return begun


def _supervise(study: Study, job: str, begun: threading.Event) -> None:
    process = multiprocessing.get_context("spawn").Process(
        target=child.run, args=[job, study.folder], daemon=True
    )
    try:
        with study.lock(job).acquire(timeout=_GLANCE_SECONDS):
            begun.set()
            process.start()
            process.join()
            # A server that is stopping terminates its jobs.
            crashed = process.exitcode not in (0, -signal.SIGTERM)
            if crashed and job == PAIRS:
                time.sleep(_RETRY_SECONDS)  # raters get random pairs meanwhile
            elif crashed:
                record_failure(study, job, _CRASHED)
    except Timeout:
        pass
    finally:
        begun.set()
        study.disconnect()


def keep_choosing_pairs(study: Study, protocol: Protocol, phase: str) -> None:
    """Cheap enough for every request of a rater's."""
    global _next_check
    if phase == Phase.OPEN and time.monotonic() >= _next_check:
        _next_check = time.monotonic() + _CHECK_SECONDS
        if any(question.pairing == "adaptive" for question in protocol.questions):
            start(study, PAIRS)
