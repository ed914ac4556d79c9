"""Leaving a rater's answers out of the analysis, and taking them back in. None is ever deleted."""

from panelscale.errors import InputError
from panelscale.store.models import Rater
from panelscale.store.study import Study, audit

LONGEST_REASON = 300


def exclude_rater(study: Study, rater: int, reason: str) -> str:
    """Returns the rater's name. Their link goes on working."""
    reason = " ".join(reason.split())
    if not (reason and reason.isprintable() and len(reason) <= LONGEST_REASON):
        raise InputError(
            f"Say why, in 1 to {LONGEST_REASON} visible characters. The report gives the reason."
        )
    return _mark(study, rater, reason)


def restore_rater(study: Study, rater: int) -> str:
    return _mark(study, rater, "")


def _mark(study: Study, pk: int, reason: str) -> str:
    with study.change():
        rater = Rater.objects.filter(pk=pk).first()
        if rater is None:
            raise InputError("There is no such rater.")
        if rater.excluded_for != reason:
            rater.excluded, rater.excluded_for = bool(reason), reason
            rater.save(update_fields=["excluded", "excluded_for"])
            if reason:
                audit("rater excluded", f"{rater.name}: {reason}")
            else:
                audit("exclusion undone", rater.name)
    return rater.name
