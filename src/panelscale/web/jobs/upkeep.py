"""What a server does now and then: automatic backups, and what an open file had held up."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.db import Error
from filelock import Timeout

from panelscale.errors import InputError
from panelscale.store.backups.saving import back_up_changes
from panelscale.store.cases.key import catch_up_key
from panelscale.store.cases.pictures import remove_strays
from panelscale.store.results.kept import remove_void_results
from panelscale.store.study import Study

SECONDS_BETWEEN_LOOKS, SECONDS_BETWEEN_BACKUPS = 30, 900


@contextmanager
def keeping_up(study: Study) -> Iterator[None]:
    """In the background: at once, as the study changes, and at the end."""
    stop = threading.Event()

    def keep_watch() -> None:
        _look(study, 0)
        while not stop.wait(SECONDS_BETWEEN_LOOKS):
            _look(study, SECONDS_BETWEEN_BACKUPS)

    threading.Thread(target=keep_watch, daemon=True).start()
    try:
        yield
    finally:
        stop.set()
        _look(study, 0)


def _look(study: Study, patience: float) -> None:
    try:
        with suppress(Timeout), study.lock("pictures").acquire(blocking=False), study.connected():
            remove_strays(study)
            remove_void_results(study)
            catch_up_key(study.folder)
        back_up_changes(study, patience)
    except (OSError, Error, InputError) as error:
        logging.getLogger(__name__).error("The automatic backup failed: %s", error)
    finally:
        study.disconnect()
