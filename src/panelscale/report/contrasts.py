"""Differences between conditions, groups, rounds or questions, in words and tables."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import pandas as pd

from panelscale.data.wording import count_of
from panelscale.differences.contrast import ERRORS, UNSIGNED, Contrast
from panelscale.differences.titles import is_share, plain, title, uncapitalise
from panelscale.errors import list_some
from panelscale.report.blocks import Finding, Table
from panelscale.report.cells import show_number

LEVEL = 0.05
CITATIONS = (
    "Cameron AC, Gelbach JB, Miller DL. Robust inference with multiway clustering. Journal of "
    "Business and Economic Statistics 2011;29:238–249.",
    "Hillis SL. A comparison of denominator degrees of freedom methods for multiple observer ROC "
    "analysis. Statistics in Medicine 2007;26:596–619.",
    "Holm S. A simple sequentially rejective multiple test procedure. Scandinavian Journal of "
    "Statistics 1979;6:65–70.",
    "Obuchowski NA, Rockette HE. Hypothesis testing of diagnostic accuracy for multiple readers "
    "and multiple tests: an ANOVA approach with dependent observations. Communications in "
    "Statistics: Simulation and Computation 1995;24:285–308.",
)
JACKKNIFE = (
    "Intervals and t tests treated both the cases and the raters as samples, with a jackknife "
    "variance for each (Cameron et al. 2011) and Satterthwaite's degrees of freedom."
)
BY_PATIENT = "The jackknife left out whole patients, as some had several cases."
THESE_RATERS = "With so few raters, this holds for these raters only."
_NO_ERROR = "Too few cases differ from the rest to give an error."


class Voice(NamedTuple):
    """The report speaks in the present, and a journal in the past."""

    verb: str
    interval: str


PRESENT, PAST = Voice("is", "95% interval"), Voice("was", "95% CI")


def show(measure: str, value: float, unit: str = "%") -> str:
    if is_share(measure) and pd.notna(value):
        return show_number(100 * value, 1) + unit
    if measure in (*ERRORS, *UNSIGNED) and 0 < abs(value) < 0.1:
        return f"{value:.2g}".replace("-", "−")
    return show_number(value, 3 if measure == "auc" else 2)


def with_limits(
    measure: str,
    value: float,
    low: float,
    high: float,
    kind: str = "",
    unit: str = "%",
    more: str = "",
) -> str:
    """As in "0.35 (95% CI 0.23 to 0.47; p = 0.01)"."""
    bare = unit if unit == "%" else ""
    limits = f"{kind} {show(measure, low, bare)} to {show(measure, high, bare)}{more}".strip()
    return show(measure, value, unit) + f" ({limits})" * bool(pd.notna(low))


def show_p(p: float, name: str = "") -> str:
    if pd.isna(p):
        return "–"
    sign, text = ("<", "0.001") if p < 0.001 else ("=", f"{p:.{3 if p < 0.1 else 2}f}")
    return f"{name} {sign} {text}" if name else sign.strip("=") + text


def cited(methods: str) -> list[str]:
    return [citation for citation in CITATIONS if citation.split()[0] in methods]


def is_shown(row: Any) -> bool:
    """A few raters may change alike by chance, which shrinks the error for any raters below that
    for these alone. So both tests must find a difference."""
    return bool(row.p_adjusted < LEVEL and not row.p_cases_only >= LEVEL)


def finding(contrast: Contrast, subject: str) -> Finding:
    """`subject` is "agreement" or "accuracy"."""
    asked = f"Does {subject} differ between {contrast.compared}?"
    rows = contrast.primary.dropna(subset="p")
    if rows.empty:
        said = ["That cannot be tested.", *_values(contrast, PRESENT)]
        said += [_NO_ERROR] * (not contrast.primary.empty)
        said += [*_secondary(contrast, PRESENT), *contrast.notes]
        return Finding(asked, " ".join(said), "caution", "A difference cannot be tested")
    differs = any(map(is_shown, rows.itertuples()))
    said = ["Yes." if differs else "No difference is shown.", *_sentences(contrast, PRESENT)]
    if not differs and len(rows) == 1 and (usual := rows["p_cases_only"].item()) < LEVEL:
        said.append(f"The usual test gives {show_p(usual, 'p')}, but holds for these raters only.")
    elif not differs and contrast.margin is None:
        said.append("That does not show that they are the same.")
    said += [*_secondary(contrast, PRESENT), *contrast.notes]
    if contrast.notes or rows["these_raters_only"].any():
        return Finding(asked, " ".join(said), "caution", "The comparison has limits")
    return Finding(asked, " ".join(said))


def results(contrasts: Sequence[Contrast]) -> str:
    said = []
    for contrast in contrasts:
        if own := " ".join([*_sentences(contrast, PAST), *_secondary(contrast, PAST)]):
            said.append(f"In “{contrast.within}”, {uncapitalise(own)}" if contrast.within else own)
    return " ".join(said)


def methods(contrasts: Sequence[Contrast]) -> list[str]:
    sentences = {
        "The p-value that treats only the cases as a sample is also given, and a difference was "
        "declared only if both were under 0.05.": contrasts,
        "Where more than two were compared, p-values were adjusted for the number of pairs "
        "(Holm 1979); intervals were not.": any(len(own.primary) > 1 for own in contrasts),
        "Other measures were secondary, and their p-values were not adjusted for each other.": any(
            len(own.main) > 1 for own in contrasts
        ),
        "Non-inferiority was concluded if the 95% interval excluded a loss as large as the "
        "margin.": any(own.margin for own in contrasts),
    }
    return [sentence for sentence, applies in sentences.items() if applies]


def difference_table(contrasts: Sequence[Contrast], subject: str, main: bool) -> list[Table]:
    """The measures that are reported, or else all."""
    rows = []
    for contrast in contrasts:
        values = contrast.levels.set_index(["level", "measure"])["value"]
        table = contrast.differences
        if main:
            shown = contrast.main[: 1 if len(contrast.primary) > 1 else 3]
            table = pd.concat([table[:0], *(table[table["measure"] == name] for name in shown)])
        for row in table.itertuples():
            pair = f"{_name(contrast, row.first)} vs {_name(contrast, row.second)}"
            cells = {
                "Compared": pair + f" ({contrast.within})" * bool(contrast.within),
                "Measure": title(row.measure),
                "First": show(row.measure, values[row.first, row.measure]),
                "Second": show(row.measure, values[row.second, row.measure]),
                "Difference (95% CI)": with_limits(
                    row.measure, row.value, row.low, row.high, unit=""
                ),
                "p": show_p(row.p),
                "p, adjusted": show_p(row.p_adjusted),
                "p, cases only": show_p(row.p_cases_only),
            }
            rows.append(cells)
    if not rows:
        return []
    frame = pd.DataFrame(rows)
    if frame["p"].equals(frame["p, adjusted"]):
        frame = frame.drop(columns="p, adjusted")
    caption = (
        f"Differences in {subject}{'' if main else ', by every measure'}. Each is the first less "
        "the second, with its 95% confidence interval (CI); those of percentages are in points."
    )
    return [Table(frame, caption, main=main)]


def _name(contrast: Contrast, level: str) -> str:
    return f"round {level}" if contrast.by == "reading" else level


def _quoted(contrast: Contrast, level: str) -> str:
    return _name(contrast, level) if contrast.by == "reading" else f"“{level}”"


def _values(contrast: Contrast, voice: Voice, measure: str = "") -> Iterator[str]:
    for name in [measure] if measure else contrast.main[:1]:
        rows = contrast.levels[contrast.levels["measure"] == name]
        if many := len(rows) > 3:
            rows = rows.sort_values("value").iloc[[0, -1]]
        said = [
            f"{show(name, r.value)} for {_quoted(contrast, r.level)}" for r in rows.itertuples()
        ]
        yield f"{title(name)} {voice.verb} {'between ' * many}{list_some(said)}."


def _sentences(contrast: Contrast, voice: Voice) -> Iterator[str]:
    rows = [*contrast.primary.dropna(subset="p").itertuples()]
    yield from _tested(contrast, rows, voice)
    if len(rows) == 1 and rows[0].p < LEVEL <= rows[0].p_cases_only:
        usual = show_p(rows[0].p_cases_only, "p")
        yield f"But for these raters alone, no difference {voice.verb} shown ({usual})."
    # A margin is set for the study's own question, and groups are that only if they stand alone.
    if rows and contrast.margin and not contrast.within and pd.notna(rows[0].first_non_inferior):
        yield _margin(contrast, rows, voice)
    if any(row.these_raters_only for row in rows):
        yield THESE_RATERS


def _secondary(contrast: Contrast, voice: Voice) -> Iterator[str]:
    table = contrast.differences.dropna(subset="p")
    for measure in contrast.main[1:]:
        split = measure in ("sensitivity", "specificity") and not contrast.within
        if plain(measure) != measure or split:
            yield from _tested(contrast, [*table[table["measure"] == measure].itertuples()], voice)


def _tested(contrast: Contrast, rows: Sequence[Any], voice: Voice) -> Iterator[str]:
    if not rows:
        return
    values = next(_values(contrast, voice, rows[0].measure))
    if len(rows) == 1:
        yield f"{values[:-1]}: {_gap(contrast, rows[0], voice, 'p')}."
        return
    found = sum(map(is_shown, rows))
    clearest = _gap(contrast, min(rows, key=lambda row: row.p), voice, "adjusted p", pair=True)
    yield (
        f"{values} After adjustment, a difference {voice.verb} shown in {found or 'none'} of the "
        f"{count_of(len(rows), 'pair')}. In the clearest, {clearest}."
    )


def _gap(contrast: Contrast, row: Any, voice: Voice, p: str, pair: bool = False) -> str:
    """With the sign that the tables give it, unless the sentence says which is above which."""
    turned = pair and row.value < 0
    higher, lower, sign = (row.second, row.first, -1) if turned else (row.first, row.second, 1)
    low, high = sorted([sign * row.low, sign * row.high])
    tested = f"; {show_p(row.p_adjusted, p)}"
    size = with_limits(row.measure, sign * row.value, low, high, voice.interval, " points", tested)
    if pair:
        return (
            f"{_quoted(contrast, higher)} {voice.verb} above {_quoted(contrast, lower)} by {size}"
        )
    return f"a difference of {size}"


def _margin(contrast: Contrast, rows: Sequence[Any], voice: Voice) -> str:
    margin = f"With a margin of {contrast.margin:g}"
    shown, unshown = list[str](), list[str]()
    for row in rows:
        first, second = _quoted(contrast, row.first), _quoted(contrast, row.second)
        for one, other, holds in (
            (second, first, row.second_non_inferior),
            (first, second, row.first_non_inferior),
        ):
            said = (
                f"{one} {voice.verb} {'' if holds else 'not shown to be '}non-inferior to {other}"
            )
            (shown if holds else unshown).append(said)
    if len(rows) > 1:
        return f"{margin}, {list_some(shown, 6) or f'none {voice.verb} shown to be non-inferior'}."
    return f"{margin}, {list_some(shown + unshown)}."
