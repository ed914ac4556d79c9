"""The chapter on categories without an order."""

import numpy as np
import pandas as pd

from panelscale.categories.fit import OUTVOTED, CategoriesFit
from panelscale.data.wording import count_of, name_one, name_some
from panelscale.errors import list_some
from panelscale.fits.flags import SURE
from panelscale.report.blocks import Block, Chapter, Finding, Plot, Section, Table
from panelscale.report.cells import percent, show_estimate
from panelscale.report.verdict import checks_table, verdict_finding

_METHODS = (
    "Categories were analysed with a Bayesian latent class model (Dawid and Skene 1979), in which "
    "each case belongs to one unobserved category, and is either clear or hard to read. Each rater "
    "had a precision, which varied with the category, and a bias towards each category; these "
    "were partly pooled over the raters, who shared the pattern of which categories are mistaken "
    "for which. The prior favoured a case's own category as the average rater's likeliest answer. "
    "{readings} The posterior was sampled by Hamiltonian Monte Carlo, and intervals are 95% "
    "credible intervals (CrI){patients}. Because raters tend to be misled by the same cases, each "
    "case's probabilities were tempered by a design effect that grew with the correlation between "
    "the raters' residuals. A case's category is the panel's, and not an outside reference "
    "standard."
)
_CITATION = (
    "Dawid AP, Skene AM. Maximum likelihood estimation of observer error-rates using the EM "
    "algorithm. Applied Statistics 1979;28:20–28."
)
_LISTED = 3


def chapter(fit: CategoriesFit, brief: bool = False) -> Chapter:
    trusted = "The model reproduces how often the raters agree, as a panel and in pairs."
    findings = [_cases(fit), _confusions(fit), _skill(fit), verdict_finding(fit.verdict, trusted)]
    confusion = Plot(
        "confusion",
        fit.plot_confusion,
        "What the cases of each category are called. Each row gives the chance, in per cent, of "
        "each answer from a rater, as estimated by the latent class model.",
        main=True,
    )
    skill = Plot(
        "raters",
        fit.plot_raters,
        "How often each rater names the panel's category, with 95% credible intervals.",
        extra=True,
    )
    figures: list[Block] = [] if brief else [confusion, _pairs(fit)]
    sections = [Section("The categories", [*figures, _shares(fit)])]
    if not brief:
        sections += [
            Section("The cases", [_doubtful(fit)]),
            Section("The raters", [_raters(fit), skill]),
            Section("Checks", [checks_table(fit.verdict)]),
        ]
    return Chapter(
        "Categories",
        [finding for finding in findings if finding],
        sections,
        _methods(fit),
        [_CITATION],
        results=_results(fit),
        primary="the probability of each case's category",
    )


def _share(figures: pd.Series, name: str, kind: str = "") -> str:
    value, low, high = (f"{figures[name + end]:.0%}" for end in ("", "_low", "_high"))
    return f"{value} ({kind and f'95% {kind} '}{low} to {high})"


def _sure(fit: CategoriesFit) -> str:
    return f"{(fit.certainty >= SURE).sum():,} of {count_of(len(fit.certainty), 'case')}"


def _cases(fit: CategoriesFit) -> Finding:
    doubtful = fit.certainty[fit.certainty < SURE].sort_values(kind="stable")
    said = [
        f"The category is at least {SURE:.0%} certain for {_sure(fit)}. The average chance that "
        f"the likeliest category is right is {percent(fit.certainty.mean())}."
    ]
    if len(doubtful):
        least = doubtful.index[:_LISTED]
        said.append(
            f"Least certain {'are' if len(least) > 1 else 'is'} {name_some('case', least)}."
        )
    if outvoted := int(fit.case_flags[OUTVOTED].sum()):
        said.append(
            f"In {count_of(outvoted, 'case')} it is not the answer given most often, because the "
            "model allows for each rater's precision and habits."
        )
    return Finding("Which category is each case?", " ".join(said))


def _confusions(fit: CategoriesFit) -> Finding | None:
    if len(fit.confused) == 1:
        return None
    pairs, hardest = _standing_out(fit), _hardest(fit)
    named = "; ".join(f"{one} and {other} ({share:.0%})" for (one, other), share in pairs.items())
    answer = "No two categories are confused much more than their frequency would explain."
    if named:
        answer = f"These stand out, with their share of all errors: {named}."
    right = fit.confusion.loc[hardest, hardest]
    if right["chance_high"] < np.average(fit.raters["accuracy"], weights=fit.raters["n"]):
        share = _share(right, "chance")
        answer += f" Cases of {hardest} are recognised least often, {share} of the time."
    else:
        answer += " No category is clearly harder to recognise than the others."
    return Finding("Which categories are confused?", answer)


def _standing_out(fit: CategoriesFit) -> pd.Series:
    """The pairs with half as many errors again as either even or proportional errors would give."""
    share, pairs = fit.prevalence["share"], fit.confused
    one, other = (share[pairs.index.get_level_values(n)].to_numpy() for n in (0, 1))
    even, common = (one + other) / (len(share) - 1), one * other * (1 / (1 - one) + 1 / (1 - other))
    return pairs[(pairs > 1.5 * even) & (pairs > 1.5 * common)].head(_LISTED)


def _hardest(fit: CategoriesFit) -> str:
    """Of the categories that have enough cases to tell."""
    cases = fit.prevalence["cases"]
    usual = cases.index[cases >= min(5, cases.max())]
    return min(usual, key=lambda name: fit.confusion.at[(name, name), "chance"])


def _extremes(fit: CategoriesFit) -> tuple[pd.Series, pd.Series]:
    """The least and the most accurate of the busier raters."""
    busy = fit.raters.query("n >= n.median() / 2")
    return busy.loc[busy["accuracy"].idxmin()], busy.loc[busy["accuracy"].idxmax()]


def _skill(fit: CategoriesFit) -> Finding:
    worst, best = _extremes(fit)
    said = [
        f"{name_one('Rater', best.name)} names the panel's category most often, in "
        f"{_share(best, 'accuracy')} of cases, and {name_one('rater', worst.name)} least often, in "
        f"{_share(worst, 'accuracy')}."
    ]
    if len(fit.raters) == 2:
        said = ["With two raters, the data cannot tell which of them errs when they differ."]
    elif worst["accuracy_high"] > best["accuracy_low"]:
        said.append("The intervals overlap, so that order is not certain.")
    biased = fit.raters.query("favours != ''")
    leaning = [
        (row[f"bias_{row['favours']}"], f"{name} favours {row['favours']}")
        for name, row in biased.iterrows()
    ]
    habits = [f"{words} ({100 * by:.0f} points)" for by, words in sorted(leaning, reverse=True)]
    said.append(
        f"Against the middle rater, {list_some(habits, _LISTED)}."
        if habits
        else "No rater clearly favours a category."
    )
    return Finding("How do the raters differ?", " ".join(said))


def _results(fit: CategoriesFit) -> str:
    worst, best = _extremes(fit)
    said = [
        f"In the latent class model, the most probable category had a probability of at least "
        f"{SURE:.0%} in {_sure(fit)}.",
        f"The probability that a rater named a case's category ranged from "
        f"{_share(worst, 'accuracy', 'CrI')} to {_share(best, 'accuracy', 'CrI')}.",
    ]
    if len(fit.confused) > 1:
        (one, other), share = next(iter(fit.confused.items()))
        said.append(
            f"The categories most often confused were {one} and {other}, with {share:.0%} of the "
            "errors."
        )
    return " ".join(said)


def _shares(fit: CategoriesFit) -> Table:
    rows = [
        (
            name,
            int(row["cases"]),
            _share(row, "share"),
            _share(fit.confusion.loc[name, name], "chance"),
        )
        for name, row in fit.prevalence.iterrows()
    ]
    caption = (
        "The categories. For each: the cases for which it is the most probable, its estimated "
        "share of all cases, and how often a rater recognises it, with 95% credible intervals."
    )
    frame = pd.DataFrame(rows, columns=["Category", "Cases", "Share", "Recognised"])
    return Table(frame, caption, rows=len(rows))


def _pairs(fit: CategoriesFit) -> Table:
    rows = [
        (one, other, percent(share), *(_share(fit.confusion.loc[way], "chance") for way in ways))
        for (one, other), share in fit.confused.head(10).items()
        for ways in [((one, other), (other, one))]
    ]
    headings = ["First", "Second", "Share of errors", "First called second", "Second called first"]
    caption = "The pairs of categories that are most often confused, with 95% credible intervals."
    return Table(pd.DataFrame(rows, columns=headings), caption)


def _doubtful(fit: CategoriesFit) -> Table:
    order, shown = fit.certainty.sort_values(kind="stable").index, 25
    frame = pd.DataFrame(
        {
            "Case": order,
            "Category": fit.categories.loc[order, "category"],
            "Chance": fit.certainty[order].map(percent),
            "Answers": pd.Series({case: _votes(fit.votes.loc[case]) for case in order[:shown]}),
            "Flags": fit.categories.loc[order, "flags"],
        },
        order,
    )
    return Table(
        frame, "The cases, the least certain first. All are in categories.csv.", rows=shown
    )


def _votes(votes: pd.Series) -> str:
    given = votes[votes > 0].sort_values(ascending=False, kind="stable")
    return ", ".join(f"{name} × {count}" for name, count in given.items())


def _raters(fit: CategoriesFit) -> Table:
    rows = [
        {
            "Rater": name,
            "Answers": row["n"],
            "Names the category": _share(row, "accuracy"),
            "Precision": show_estimate(row.filter(regex="^precision"), digits=1),
            "Favours": row["favours"],
            "Flags": row["flags"],
        }
        for name, row in fit.raters.iterrows()
    ]
    caption = (
        "The raters, with 95% credible intervals. Precision is the log odds of naming a clear "
        "case's category rather than a given other one, where 0 is guessing. A rater favours a "
        "category that they clearly use more than the middle rater does."
    )
    return Table(pd.DataFrame(rows), caption)


def _methods(fit: CategoriesFit) -> str:
    readings = "Each rater's first reading of a case was used."
    if len(fit.grades.cases) > len(fit.given.cases):
        readings = "Each showing of a repeated case counted as a case."
    clustered = len(set(fit.given.patients.values())) < len(fit.given.patients)
    patients = ", widened for the likeness of one patient's cases" * clustered
    return _METHODS.format(readings=readings, patients=patients)
