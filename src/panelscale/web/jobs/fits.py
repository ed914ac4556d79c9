"""The jobs that fit models. They would slow the raters, so each waits on a process of its own."""

import multiprocessing
import signal
import time

from panelscale.store.models import Phase
from panelscale.store.protocol.schema import Protocol
from panelscale.store.results.kept import record_failure
from panelscale.store.study import Study
from panelscale.web.jobs import child, runner

REPORT, PROGRESS, PAIRS = "report", "progress", "pairs"
FIGURES = "figures.json"
_CHECK_SECONDS, _RETRY_SECONDS = 2, 60
_CRASHED = "The work stopped unexpectedly. The window in which the server runs may say why."
_next_check = 0.0


def is_running(study: Study, job: str) -> bool:
    return runner.last(study, job).running


def start(study: Study, job: str) -> None:
    """Begin the job unless it is running."""
    runner.start(study, job, lambda tell: _supervise(study, job))


def _supervise(study: Study, job: str) -> None:
    process = multiprocessing.get_context("spawn").Process(
        target=child.run, args=[job, study.folder], daemon=True
    )
    process.start()
    process.join()
    # A server that is stopping terminates its jobs.
    crashed = process.exitcode not in (0, -signal.SIGTERM)
    if crashed and job == PAIRS:
        time.sleep(_RETRY_SECONDS)  # raters get random pairs meanwhile
    elif crashed:
        record_failure(study, job, _CRASHED)


def keep_choosing_pairs(study: Study, protocol: Protocol, phase: str) -> None:
    """Cheap enough for every request of a rater's."""
    global _next_check
    if phase == Phase.OPEN and time.monotonic() >= _next_check:
        _next_check = time.monotonic() + _CHECK_SECONDS
        if any(question.pairing == "adaptive" for question in protocol.questions):
            start(study, PAIRS)
