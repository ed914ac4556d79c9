"""The verdict on a fit to grades, and what was done about its design."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from panelscale.data.wording import name_some
from panelscale.fits.verdict import Check, require
from panelscale.grades.copies import find_witnesses, name_copies
from panelscale.grades.cutpoints import hardly_varies
from panelscale.grades.flags import ONE_GRADE, RANDOM, REVERSED
from panelscale.grades.model.building import Form

if TYPE_CHECKING:
    from panelscale.grades.fit import GradesFit
    from panelscale.grades.graded import GradedDraws

# Below this, severities are more noise than signal.
LEAST_RELIABILITY = 0.5
_FEW_CASES = 10
# With this share of one grade, a low reliability is no sign of disagreement.
_DOMINANT = 0.8


def check_sampler(fit: "GradedDraws") -> Check:
    fault = " ".join(["The sampler did not converge.", *fit.diagnostics.problems])
    return require("converged", "The sampler converged", fit.converged, fault, "every result")


def check_study(fit: "GradesFit") -> Iterator[Check]:
    """The checks that need no replicates."""
    flags, shares = fit.rater_flags, fit.grade_counts / fit.grade_counts.sum()
    dominant, graded, groups = shares.max() >= _DOMINANT, fit.groups.gt(0).sum(), fit.groups.max()
    cause = "The raters agree so little"
    if dominant:
        cause = f"So many of the grades are '{shares.idxmax()}' ({shares.max():.0%})"
    # The paper's model has no remedy for copies, but they spoil its fit all the same.
    copies = fit.copies
    if fit.prior == "paper":
        copies = name_copies(fit.given, find_witnesses(fit.given, Form("plain"), fit.seed))
    yield check_sampler(fit)
    yield require(
        "reliability",
        "The severities are more signal than noise",
        fit.reliability >= LEAST_RELIABILITY,
        f"{cause} that the severities are mostly noise (reliability {fit.reliability:.2f}).",
        "the severities and ranks of single cases",
        "with care" if dominant else "no",
    )
    cautions = {
        "cases": (
            f"There are at least {_FEW_CASES} cases",
            graded >= _FEW_CASES,
            f"With only {graded} cases the results lean heavily on the prior.",
        ),
        "reversed": (
            "All raters use the scale the same way up",
            not flags[REVERSED].any(),
            f"The grades of {opposed(fit)}: check whether the scale was used in reverse, and if "
            "so mend it and rerun.",
        ),
        "idle": (
            "Every rater follows the cases",
            not (idle := flags[RANDOM] | flags[ONE_GRADE]).any(),
            f"The grades of {name_some('rater', flags.index[idle])} show no sign of following "
            "the cases: check that they were given and entered as meant.",
        ),
        "independent": (
            "The raters worked independently",
            not copies,
            f"The {'; and '.join(name_some('rater', names) for names in copies)} agree far "
            "more than independent raters would: check whether a column was copied, or they "
            "conferred.",
        ),
        "linked": (
            "Shared cases link all the raters",
            groups == 1,
            f"The raters form {groups} groups with no case in common, so harsher raters cannot "
            "be told from worse cases. Severities, ranks, grades and harshness hold only "
            "within a group, and the cut-points shown are the largest group's. To join the "
            "groups, have them grade some of the same cases.",
        ),
    }
    for name, (title, holds, fault) in cautions.items():
        yield require(name, title, bool(holds), fault, otherwise="with care")


def opposed(fit: "GradesFit") -> str:
    """Such as "rater B run against the rest"."""
    backwards = fit.rater_flags[REVERSED]
    against = "each other" if backwards.all() else "the rest"
    return f"{name_some('rater', backwards.index[backwards])} run against {against}"


def remedies(fit: "GradesFit") -> Iterator[str]:
    """A sentence for each thing that the design or the raters made necessary."""
    raters, names = fit.raters, fit.raters.index
    for group in fit.copies:
        yield f"The {name_some('rater', group)} are not independent, and were counted as one."
    if "caseload_sd" in fit.draws and fit.groups.max() == 1:
        yield (
            "Some raters share few cases with the rest, so their cases were allowed to be milder "
            "or worse on average. Differences in harshness between them are less certain for it."
        )
    if fit.tie_breaks.any():
        whose = names[np.unique(fit.grades.rater[fit.tie_breaks])]
        yield (
            f"{fit.tie_breaks.sum():,} grades by {name_some('rater', whose)} were called for when "
            "others had disagreed. They count towards the severities, but not towards agreement."
        )
    if (constant := hardly_varies(fit.grades)).any() and fit.prior == "pooled":
        yield (
            f"The cut-points do not follow {name_some('rater', names[constant])}, whose grades "
            "hardly vary."
        )
    bounded = raters["consistency_is_lower_bound"]
    if bounded.any() and not bounded.all():
        yield (
            f"Only {name_some('rater', names[~bounded])} repeated cases, and those repeats say "
            "nothing of the others, whose consistency is given as a lower bound."
        )
