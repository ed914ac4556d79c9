"""What a user asks to have compared: the questions, and the margin."""

from collections.abc import Sequence
from math import inf
from numbers import Real

from panelscale.data import Dataset
from panelscale.data.spelling import fold
from panelscale.errors import InputError, list_some


def find_question(dataset: Dataset, given: str | None, option: str = "question") -> str:
    """Its name without a condition. It need not be given if there is only one."""
    names = list(dataset.asked)
    if not names:
        raise InputError("This needs grades or measurements, and there are none.")
    found = [name for name in names if given is None or fold(name) == fold(given)]
    if given not in names and len(found) != 1:
        fault = "must be given" if given is None else f"names '{given}'"
        raise InputError(f"{option} {fault}. Choose among {list_some(map(repr, names), 30)}.")
    return given if given in names else found[0]


def find_questions(dataset: Dataset, given: Sequence[str]) -> list[str]:
    """Those to compare, in a list or with commas between them."""
    # A question's name may itself hold a comma.
    names = [
        name for text in given for name in ([text] if text in dataset.asked else text.split(","))
    ]
    found = [find_question(dataset, name.strip(), "--compare") for name in names]
    if len(set(found)) < max(len(found), 2):
        raise InputError("--compare takes two or more different questions, as in Neer,AO.")
    return found


def check_margin(margin: float | None, dataset: Dataset) -> None:
    """Only the error of a measurement has units in which a margin can reach 1."""
    most = inf if dataset.measurements.keys() & dataset.truth else 1
    if margin is not None and not (isinstance(margin, Real) and 0 < float(margin) < most):
        raise InputError(
            f"--margin is {margin}, but must be the largest loss that would not matter, over 0 "
            "and in the measure's own units: 0.05 for 5 points of sensitivity or 0.05 of AUC."
        )


def margin_for_agreement(margin: float | None, dataset: Dataset, title: str) -> float | None:
    """None where the margin is meant for the error of a measurement, and is in its units."""
    in_units = (title in dataset.measurements and title in dataset.truth) or (margin or 0) >= 1
    return None if in_units else margin
