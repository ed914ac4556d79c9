"""Every coefficient of agreement between raters."""

from typing import Literal

import numpy as np
import pandas as pd

from panelscale.agreement import intraclass
from panelscale.agreement import kappa as family
from panelscale.agreement.concordance import kendall_w
from panelscale.agreement.copies import Copies, find_copies
from panelscale.agreement.estimate import Estimate, plain_limits, skewed_limits, tabulate
from panelscale.agreement.jackknife import KAPPAS, deviations, leave_out
from panelscale.agreement.kappa import alpha, distance_weights, kappa
from panelscale.agreement.ratings import Ratings
from panelscale.data import Grades, Indices
from panelscale.data.readings import is_copy, is_first_reading
from panelscale.data.tie_breakers import is_tie_break
from panelscale.data.wording import count_of
from panelscale.errors import InputError, list_some

Repeats = Literal["shared", "separate"]

_TWO_WAY = ("icc_2_1", "icc_2_k", "icc_3_1", "icc_3_k")
BY_RATER = (
    *("cohen_kappa", "conger_kappa", "kappa_linear", "kappa_quadratic"),
    *(*_TWO_WAY, "kendall_w"),
)
NOMINAL = (
    *("percent", "cohen_kappa", "fleiss_kappa", "conger_kappa"),
    *("gwet_ac1", "brennan_prediger", "alpha_nominal"),
)
ORDERED = (
    *("kappa_linear", "kappa_quadratic", "gwet_ac2", "alpha_ordinal", "alpha_interval"),
    *("icc_1_1", "icc_1_k", *_TWO_WAY, "kendall_w"),
)
# These behave like a correlation, and so have their intervals on Fisher's z scale.
_SKEWED = ("kappa_linear", "kappa_quadratic", "gwet_ac2", "alpha_ordinal", "alpha_interval", "icc")


def measure_agreement(
    grades: Grades, repeats: Repeats = "shared", copies: Copies | None = None
) -> pd.DataFrame:
    """By coefficient: value, se, low and high (a 95% interval), and a note.

    With `repeats="shared"` only first readings count; with "separate" every showing is a case.
    A coefficient that these data leave undefined is missing, and its note says why. Categories
    without an order get only the coefficients that need none. A reader who was called in only
    where others disagreed is left out, and every note then says so. Where patients have
    several cases, the intervals allow for that.

    Raters who copied each other or conferred are found and count once, as in `analyze`. `copies`
    names those sets instead; `copies=[]` takes every rater as independent.
    """
    return coefficient_table(*between_raters(grades, repeats, copies))


def coefficient_table(grades: Grades, left_out: str = "") -> pd.DataFrame:
    ratings = Ratings.of(grades)
    names = NOMINAL + ORDERED if grades.scale.ordered else NOMINAL
    if ratings.per_case.max(initial=0) < 2:
        reason = Estimate(note="Undefined: no case was graded by two raters.")
        return tabulate(dict.fromkeys(names, reason))
    estimates = nominal_coefficients(ratings)
    if grades.scale.ordered:
        estimates |= _weighted_coefficients(ratings) | _correlations(ratings)
    if ratings.patients == 1 < ratings.cases:
        note = "No interval: all the cases are of one patient."
        estimates |= {
            n: Estimate(e.value, note=note) for n, e in estimates.items() if np.isfinite(e.value)
        }
    elif ratings.whose is not None:
        estimates |= _leaving_out_patients(ratings, ratings.whose, estimates)
    if grades.anonymous:
        unknown = Estimate(note="Undefined: it needs to know who gave which grade.")
        estimates |= dict.fromkeys(BY_RATER, unknown)
    return tabulate({name: estimates[name].noting(left_out) for name in names})


def suitable(raters: int, complete: bool, weighted: bool) -> str:
    """The coefficient for a design, with or without credit for a near miss."""
    if weighted:
        return "kappa_quadratic" if raters == 2 else "alpha_ordinal"
    return "cohen_kappa" if raters == 2 else "fleiss_kappa" if complete else "alpha_nominal"


def with_error(name: str, value: float, se: float, sample: float) -> Estimate:
    """A coefficient with the kind of interval that suits it."""
    limits = skewed_limits if name.startswith(_SKEWED) else plain_limits
    low, high = map(float, limits(value, se, sample))
    return Estimate(value, se, max(low, 0.0) if name == "percent" else low, high)


def _leaving_out_patients(
    ratings: Ratings, whose: Indices, estimates: dict[str, Estimate]
) -> dict[str, Estimate]:
    """Patients may be few, and the errors of the full jackknife are then the truer."""
    names = [name for name, e in estimates.items() if name in KAPPAS and e.se > 0 and e.value < 1]
    exact = {}
    for name, values in leave_out(ratings, names, whose[ratings.case]).items():
        if (se := float(np.linalg.norm(deviations(values[1:])))) > 0:
            estimate = with_error(name, estimates[name].value, se, ratings.patients)
            exact[name] = estimate.noting(estimates[name].note)
    return exact


def between_raters(grades: Grades, repeats: Repeats, copies: Copies | None) -> tuple[Grades, str]:
    """The grades that count towards agreement between raters, and a note on any left out.

    Of each set of raters in `copies`, only the busiest counts.
    """
    if not isinstance(grades, Grades):
        raise InputError("Agreement is measured on what read_grades returns: read the table first.")
    if repeats not in ("shared", "separate"):
        raise InputError(f"repeats is {repeats!r}, but must be 'shared' or 'separate'.")
    copies = find_copies(grades) if copies is None else copies
    read = grades.separate_repeats() if repeats == "separate" else grades
    first, names, notes = is_first_reading(read), np.array(read.raters, object), []
    aside = first & is_tie_break(read)
    if aside.any():
        count, whose = (
            count_of(aside.sum(), "grade"),
            list_some(names[np.unique(read.rater[aside])]),
        )
        notes.append(f"Leaves out {count} by {whose}, called in when others had disagreed.")
    for group in copies:
        notes.append(f"{list_some(group)} are not independent, and count as one rater.")
    return read.select(first & ~aside & ~is_copy(read, copies)), " ".join(notes)


def nominal_coefficients(ratings: Ratings) -> dict[str, Estimate]:
    same, paired = np.eye(ratings.levels), ratings.graded_by(2)
    chances: dict[str, family.Chance] = {
        "percent": family.no_chance,
        "fleiss_kappa": family.pooled_chance,
        "conger_kappa": family.rater_chance,
        "gwet_ac1": family.gwet_chance,
        "brennan_prediger": family.uniform_chance,
    }
    estimates = {
        name: kappa(ratings, same, chance).noting(_single_grades(ratings))
        for name, chance in chances.items()
    }
    estimates["alpha_nominal"] = alpha(paired, same)
    estimates["cohen_kappa"] = (
        kappa(paired, same, family.rater_chance)
        if ratings.raters == 2
        else Estimate(note="For two raters only. Conger's kappa extends it to more.")
    )
    return estimates


def _weighted_coefficients(ratings: Ratings) -> dict[str, Estimate]:
    linear, quadratic = (distance_weights(np.arange(float(ratings.levels)), p) for p in (1, 2))
    paired = ratings.graded_by(2)
    return {
        "kappa_linear": kappa(paired, linear, family.rater_chance, skewed_limits),
        "kappa_quadratic": kappa(paired, quadratic, family.rater_chance, skewed_limits),
        "gwet_ac2": kappa(ratings, quadratic, family.gwet_chance).noting(_single_grades(ratings)),
        "alpha_ordinal": family.ordinal_alpha(paired),
        "alpha_interval": alpha(paired, quadratic, skewed_limits),
    }


def _correlations(ratings: Ratings) -> dict[str, Estimate]:
    paired, complete = ratings.graded_by(2), ratings.graded_by(ratings.raters)
    too_few = Estimate(note="Undefined: it needs two or more cases.")
    one_way = intraclass.one_way(paired) if paired.cases > 1 else (too_few, too_few)
    estimates = dict(zip(("icc_1_1", "icc_1_k"), one_way, strict=True))

    names = (*_TWO_WAY, "kendall_w")
    used = f"{complete.cases:,} of {ratings.cases:,} cases"
    if complete.cases < max(2, paired.cases / 2):
        reason = f"Undefined: it needs cases that every rater graded, and there are {used}."
        return estimates | dict.fromkeys(names, Estimate(note=reason))
    note = "" if complete is ratings else f"From the {used} that every rater graded."
    two_way = (*intraclass.two_way(complete), kendall_w(complete))
    return estimates | {name: e.noting(note) for name, e in zip(names, two_way, strict=True)}


def _single_grades(ratings: Ratings) -> str:
    single = int((ratings.per_case == 1).sum())
    return f"Wider for the {count_of(single, 'case')} graded only once." if single else ""
