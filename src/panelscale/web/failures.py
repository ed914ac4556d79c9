"""A full disk or a lost database is the organiser's to mend, so it gets words, not a traceback."""

import errno
import logging

from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from panelscale.store.study import is_storage_failure

NOT_SAVED = (
    "This could not be saved: the server's disk is full, or its database cannot be reached. "
    "What was saved before is safe. Try again once that is mended."
)


class StorageFailures(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        no_room = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
        if not (no_room or is_storage_failure(error)):
            return None
        logging.getLogger(__name__).error("Could not save: %s", " ".join(str(error).split()))
        return HttpResponse(NOT_SAVED, "text/plain; charset=utf-8", status=500)
