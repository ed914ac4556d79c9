"""The differences between the levels of a split, for agreement and for accuracy alike."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from panelscale.agreement.estimate import Estimate
from panelscale.data import Floats
from panelscale.differences.answers import Split
from panelscale.differences.sampling import Figure, Spread, Variance
from panelscale.differences.titles import is_share
from panelscale.errors import list_some

# Pairs grow with the square of the levels.
MOST_LEVELS = 30
# Less of these is better; and of bias, neither more nor less.
ERRORS, UNSIGNED = ("absolute_error",), ("bias",)
LEVELS = ["level", "measure", "value", "se", "low", "high", "cases", "raters"]
_DIFFERENCES = ["first", "second", "measure", "value", "se", "low", "high", "p", "p_cases_only"]

Measured = Mapping[str, tuple[Figure, Estimate]]
Rule = Callable[[Spread], Variance]


@dataclass(frozen=True, eq=False)
class Contrast:
    question: str
    # "condition", "group", "reading" or "question".
    by: str
    # The condition within which it is made, if any.
    within: str
    levels: pd.DataFrame
    # For every two levels and each measure, the first less the second.
    differences: pd.DataFrame
    # The measures to report. The answer rests on the first.
    main: tuple[str, ...]
    # What could not be worked out, and what limits the rest.
    notes: tuple[str, ...]
    clustered: bool
    margin: float | None

    @property
    def kind(self) -> str:
        return "rounds" if self.by == "reading" else f"{self.by}s"

    @property
    def compared(self) -> str:
        """As in "groups (with AI)"."""
        return self.kind + f" ({self.within})" * bool(self.within)

    @property
    def primary(self) -> pd.DataFrame:
        """The differences that the answer rests on."""
        return self.differences[self.differences["measure"].isin(self.main[:1])]

    def labelled(self, table: pd.DataFrame) -> pd.DataFrame:
        return table.assign(question=self.question, by=self.by)[["question", "by", *table]]


def contrast(
    split: Split,
    measured: Mapping[str, Measured],
    rule: Rule,
    preferred: Sequence[str],
    notes: Sequence[str] = (),
    margin: float | None = None,
    pooled: bool = False,
) -> Contrast:
    """If `pooled`, all pairs share one variance, as they do in an analysis of variance."""
    levels = [
        (level, measure, *estimate[:4], len(answers.cases), len(answers.raters))
        for level, answers in split.levels.items()
        for measure, (_, estimate) in measured[level].items()
    ]
    rows, notes = [], [*notes, *_design_notes(split)]
    measures = dict.fromkeys(row[1] for row in levels) if len(measured) <= MOST_LEVELS else {}
    for measure in measures:
        reach = 1.0 if is_share(measure) or measure == "auc" else np.inf
        figures = {level: own[measure][0] for level, own in measured.items() if measure in own}
        spreads = {(a, b): Spread.of(figures[a], figures[b]) for a, b in combinations(figures, 2)}
        common = _pool([*spreads.values()], len(figures)) if pooled and len(spreads) > 1 else None
        for (first, second), spread in spreads.items():
            value, both = figures[first].value - figures[second].value, rule(common or spread)
            limits = np.clip([value - both.margin, value + both.margin], -reach, reach)
            fixed = not (len(figures[first].raters.keys) and len(figures[second].raters.keys))
            tests = both.p(value), spread.patients.p(value), fixed
            rows.append((first, second, measure, value, both.se, *limits, *tests))
    table = pd.DataFrame(rows, columns=[*_DIFFERENCES, "these_raters_only"])
    adjusted = table.groupby("measure")["p"].transform(lambda p: holm(p.to_numpy()))
    table.insert(len(_DIFFERENCES), "p_adjusted", adjusted)
    if margin is not None:
        table["first_non_inferior"] = non_inferior(table, margin)
        turned = table.assign(low=-table["high"], high=-table["low"])
        table["second_non_inferior"] = non_inferior(turned, margin)
    known = set(table["measure"]) or {row[1] for row in levels}
    return Contrast(
        split.question,
        split.by,
        split.within,
        pd.DataFrame(levels, columns=LEVELS),
        table,
        tuple(measure for measure in dict.fromkeys(preferred) if measure in known),
        tuple(notes),
        any(answers.clustered for answers in split.levels.values()),
        margin,
    )


def non_inferior(table: pd.DataFrame, margin: float) -> pd.Series:
    """Whether the interval of each difference rules out a loss as large as the margin. Where there
    is an error in a measurement's own units, the margin is in those, and fits nothing else."""
    errors = table["measure"].isin(ERRORS)
    worst = table["low"].where(~errors, -table["high"])
    fits = errors if errors.any() or margin >= 1 else ~table["measure"].isin(UNSIGNED)
    return (worst > -margin).astype("boolean").where(worst.notna() & fits)


def holm(p: Floats) -> Floats:
    """Adjusted for the number of tests. Those that are missing do not count."""
    order = np.argsort(p, kind="stable")
    adjusted = np.maximum.accumulate(p[order] * (np.isfinite(p).sum() - np.arange(len(p))))
    return np.minimum(adjusted, 1)[order.argsort()]


def _pool(spreads: list[Spread], levels: int) -> Spread:
    patients, raters, noise = (np.mean(part, axis=0) for part in zip(*spreads, strict=True))
    freedom = min(spread.raters.freedom for spread in spreads)
    return Spread(Variance(*patients), Variance(raters[0], freedom * (levels - 1)), noise)


def _design_notes(split: Split) -> Iterator[str]:
    levels = split.levels
    if len(levels) > MOST_LEVELS:
        yield f"There are {len(levels):,} {split.by}s, and at most {MOST_LEVELS} are compared."
        return
    apart = [
        (f"“{first}” and “{second}”", one.raters.isdisjoint(other.raters) and split.by != "group")
        for (first, one), (second, other) in combinations(levels.items(), 2)
        if one.cases.isdisjoint(other.cases)
    ]
    if strangers := [pair for pair, nor_raters in apart if nor_raters]:
        yield (
            f"{list_some(strangers, 3)} share neither cases nor raters. Unless both were shared "
            f"out at random, a difference may be due to them and not to the {split.by}."
        )
    elif apart:
        yield (
            f"{list_some([pair for pair, _ in apart], 3)} have different cases. Unless these were "
            "shared out at random, a difference may be due to the cases."
        )
