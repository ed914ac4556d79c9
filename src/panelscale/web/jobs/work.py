"""What the background processes do. Each imports only the models that it needs."""

import time
import warnings
from pathlib import Path

from panelscale.errors import ConvergenceWarning
from panelscale.store.results.kept import compute_result
from panelscale.store.study import Study, open_study
from panelscale.web.jobs.fits import FIGURES, PAIRS, PROGRESS, REPORT

LOOK_SECONDS, IDLE_SECONDS = 0.5, 600


def do(job: str, folder: Path) -> None:
    # The results say so themselves, to the organiser and not to the server's terminal.
    warnings.simplefilter("ignore", ConvergenceWarning)
    with open_study(folder) as study:
        {REPORT: _report, PROGRESS: _progress, PAIRS: _pairs}[job](study)


def _report(study: Study) -> None:
    from panelscale.analysis import analyze

    compute_result(study, REPORT, lambda: analyze(study.folder).files())


def _progress(study: Study) -> None:
    from panelscale.agreement.titles import TITLES
    from panelscale.analysis.live.monitoring import monitor

    compute_result(
        study, PROGRESS, lambda: {FIGURES: monitor(study, TITLES).model_dump_json().encode()}
    )


def _pairs(study: Study) -> None:
    """Until the raters have gone. The next of them to come starts it again."""
    from panelscale.analysis.live.choosing import Chooser

    chooser, busy_at = Chooser(study), time.monotonic()
    while time.monotonic() - busy_at < IDLE_SECONDS:
        if chooser.refresh():
            busy_at = time.monotonic()
        time.sleep(LOOK_SECONDS)
