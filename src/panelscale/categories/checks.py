"""The checks behind the verdict on a fit to categories."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from panelscale.data import Floats, Indices
from panelscale.data.tie_breakers import is_tie_break
from panelscale.data.wording import name_some
from panelscale.fits.draws import thin
from panelscale.fits.verdict import Check, compare, require
from panelscale.grades.checks import check_pairs
from panelscale.grades.flags import ONE_GRADE, RANDOM

if TYPE_CHECKING:
    from panelscale.categories.fit import CategoriesFit

_FEW_CASES, _MOST_REPLICATES = 10, 200
# With _DOMINANT a share of one answer, a low kappa is no sign of disagreement.
_LEAST_KAPPA, _DOMINANT = 0.1, 0.8
# A correlation of residuals beyond which lowering the chances is no longer enough.
_MOST_SHARED = 0.06


def check_categories(fit: "CategoriesFit") -> Iterator[Check]:
    problems = " ".join(["The sampler did not converge.", *fit.diagnostics.problems])
    yield require("converged", "The sampler converged", fit.converged, problems, "every result")
    yield _check_signal(fit)
    flags, cases, (shared, se) = fit.rater_flags, len(fit.certainty), fit.shared_errors
    idle = flags.index[flags[RANDOM] | flags[ONE_GRADE]]
    cautions = {
        "cases": (
            f"There are at least {_FEW_CASES} cases",
            cases >= _FEW_CASES,
            f"With only {cases} cases the results lean heavily on the prior.",
            "",
        ),
        "idle": (
            "Every rater follows the cases",
            idle.empty,
            f"The answers of {name_some('rater', idle)} show little sign of following the cases: "
            "check that they were given and entered as meant.",
            "",
        ),
        "independent": (
            "The raters worked independently",
            not fit.copies,
            f"The {'; and '.join(name_some('rater', names) for names in fit.copies)} agree far "
            "more than independent raters would, and were counted as one: check whether a column "
            "was copied, or they conferred.",
            "",
        ),
        "shared_errors": (
            "Raters seldom make the same error on the same case",
            shared < _MOST_SHARED or shared < 3 * se,
            "Raters often make the same error on the same case, as when cases lie between two "
            "categories. The chances were lowered for this, but only roughly.",
            "how certain each case's category is",
        ),
    }
    for name, (title, holds, fault, distrust) in cautions.items():
        yield require(name, title, bool(holds), fault, distrust, "with care")
    yield from _check_replicates(fit)


def _check_signal(fit: "CategoriesFit") -> Check:
    """Two raters should agree more than if their answers were shuffled between the cases."""
    grades = fit.posterior.grades
    shares = np.bincount(grades.grade) / len(grades)
    agreeing, chance = _agreement(grades.case, grades.grade[None])[0], shares @ shares
    kappa = (agreeing - chance) / (1 - chance)
    return require(
        "signal",
        "The raters agree clearly more than by chance",
        kappa >= _LEAST_KAPPA,
        f"The raters agree hardly more than by chance (kappa {kappa:z.2f}).".replace("-", "−"),
        "the categories of single cases",
        "with care" if kappa >= _LEAST_KAPPA / 2 or shares.max() >= _DOMINANT else "no",
    )


def _agreement(case: Indices, tables: Indices) -> Floats:
    """For each table of answers, the share of the pairs within cases that agree."""
    size, given = tables.max() + 1, np.bincount(case)
    pairs = given @ (given - 1)
    votes = (np.bincount(case * size + table) for table in tables)
    return np.array([own @ (own - 1) / pairs for own in votes])


def _check_replicates(fit: "CategoriesFit") -> Iterator[Check]:
    grades, copies = fit.posterior.grades, fit.posterior.summaries.replicates
    chosen = ~is_tie_break(grades)
    design = grades.select(chosen)
    tables = np.vstack([grades.grade, thin(copies, _MOST_REPLICATES)])[:, chosen]
    observed, *expected = _agreement(design.case, tables)
    yield compare(
        "agreement",
        "Two raters give the same answer",
        observed,
        np.array(expected),
        0.04,
        "Two raters agree {observed:.0%} of the time, where the model expects {expected:.0%}.",
        "the raters' precision, and how certain each case's category is",
    )
    yield from check_pairs(design, tables)
