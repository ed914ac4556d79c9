"""The chapter on accuracy against a reference standard."""

from collections.abc import Iterator

import pandas as pd

from panelscale.accuracy.marking import Marking
from panelscale.accuracy.result import Accuracy
from panelscale.data.wording import count_of
from panelscale.differences.titles import title
from panelscale.errors import list_some
from panelscale.report import contrasts as words
from panelscale.report.blocks import Block, Chapter, Finding, Plot, Section, Table, Tone
from panelscale.report.contrasts import PAST, PRESENT, Voice

_MOST_RATERS_DRAWN = 40


def chapter(results: Accuracy, brief: bool = False) -> Chapter:
    contrasts = [own for own in results.contrasts if own.main]
    findings = [words.finding(own, "accuracy") for own in results.contrasts]
    # The question that the design was made to answer comes first.
    leading = bool(contrasts) and contrasts[0].by in ("condition", "question")
    findings.insert(int(leading), _finding(results))
    differences = words.difference_table(contrasts, "accuracy", main=True)
    means = _table(results, of_raters=False, main=not differences)
    blocks: list[Block] = [*differences, *_plots(results, brief), means]
    if not brief:
        blocks += [_table(results, of_raters=True, main=False), *_confusion(results)]
        blocks += words.difference_table(contrasts, "accuracy", main=False)
    primary = f"the raters' mean {title(results.main[0], capital=False).removeprefix('mean ')}"
    if leading:
        primary = f"the difference in {primary} between {contrasts[0].kind}"
    methods = _methods(results)
    said = [*_standard(results, PAST), *_means(results, PAST), words.results(contrasts)]
    return Chapter(
        "Accuracy",
        findings,
        [Section("", blocks)],
        methods,
        words.cited(methods),
        results=" ".join(filter(None, said)),
        primary=primary,
    )


def _finding(results: Accuracy) -> Finding:
    said = [*_means(results, PRESENT), *_standard(results, PRESENT)]
    first = next(iter(results.markings.values()))
    scale, line = first.answers.scale, first.line
    if line is not None and scale and len(scale) > 2 and not results.line_given:
        said.append("That is the middle of the scale: --decision-at moves the line.")
    if line is None and "auc" in results.main:
        said.append("For sensitivity and specificity, give a line with --decision-at.")
    reversed_ = any(
        marking.averages["auc"][1].high < 0.5
        for marking in results.markings.values()
        if "auc" in marking.averages
    )
    if reversed_:
        said.append(
            "An AUC under 0.5 is worse than chance. If low grades stand for the diagnosis, give "
            "the scale in the other order with --scale."
        )
    answer = " ".join([*said, *results.notes])
    point = "The raters do worse than chance" if reversed_ else "The reference standard has limits"
    tone: Tone = "bad" if reversed_ else "caution" if results.notes else "plain"
    return Finding("How accurate are the raters?", answer, tone, point * (tone != "plain"))


def _means(results: Accuracy, voice: Voice) -> Iterator[str]:
    for level, marking in results.markings.items():
        said = [
            f"{title(name, capital=False)} {voice.verb} "
            + words.with_limits(name, own.value, own.low, own.high, voice.interval)
            for name in results.main[:3]
            if name in marking.averages and (own := marking.averages[name][1])
        ]
        raters = len(marking.cells.raters) if said else 0
        who = f"the {raters:,} raters on average" if raters > 1 else "the one rater"
        if said:
            yield f"For {who}{f' in “{level}”' * bool(level)}, {list_some(said)}."


def _standard(results: Accuracy, voice: Voice) -> Iterator[str]:
    marking = max(results.markings.values(), key=lambda own: own.cases)
    if marking.positive is None:
        return
    positives = marking.count(marking.positive)
    verb = voice.verb if positives == 1 else {"is": "are", "was": "were"}[voice.verb]
    if len({own.cases for own in results.markings.values()}) == 1:
        name = marking.standard.labels.get(1) if marking.standard.kind == "diagnosis" else None
        yield (
            f"Of {count_of(marking.cases, 'case')}, {positives:,} {verb} "
            f"positive{f' (“{name}”)' * bool(name)} by the reference standard."
        )
    if lines := dict.fromkeys(filter(None, map(_line, results.markings.values()))):
        yield f"An answer of {' or '.join(lines)} {voice.verb} counted as positive."


def _line(marking: Marking) -> str:
    scale, line = marking.answers.scale, marking.line
    if line is None:
        return ""
    if scale and len(scale) <= 2:
        return f"“{scale.labels[min(int(line), len(scale) - 1)]}”"
    answer = scale.labels[int(line)] if scale else f"{line:g}"
    return f"{answer} or {'more' if marking.standard.direction > 0 else 'less'}"


def _plots(results: Accuracy, brief: bool) -> Iterator[Plot]:
    if brief:
        return
    if "auc" in results.main:
        caption = (
            "ROC curves against the reference standard. Thin lines are single raters, and thick "
            "lines their mean."
        )
        yield Plot("roc", results.plot_roc, caption, main=True)
    elif results.accuracy["rater"].nunique() <= _MOST_RATERS_DRAWN:
        caption = (
            f"{title(results.main[0])} against the reference standard, for each rater and "
            "on average, with 95% confidence intervals."
        )
        yield Plot("raters", results.plot_raters, caption, main=True)


def _table(results: Accuracy, of_raters: bool, main: bool) -> Table:
    table, rows = results.accuracy, dict[tuple[str, str], dict[str, str]]()
    table = table[(table["rater"] != "") == of_raters]
    shown = results.main[:4] if of_raters or main else table["measure"]
    for row in table[table["measure"].isin(shown)].itertuples():
        about = {"Condition": row.condition} if len(results.markings) > 1 else {}
        own = rows.setdefault((row.condition, row.rater), about | {"Rater": row.rater or "Mean"})
        own[title(row.measure)] = words.with_limits(row.measure, row.value, row.low, row.high)
    whose = "Each rater's" if of_raters else "The raters' mean"
    caption = f"{whose} accuracy against the reference standard, with 95% confidence intervals."
    return Table(pd.DataFrame(rows.values()), caption, main=main)


def _confusion(results: Accuracy) -> Iterator[Table]:
    for level, marking in results.markings.items():
        if len(counts := marking.confusion):
            table = counts.pivot_table("n", "truth", "grade", "sum", sort=False)
            marked = pd.DataFrame([[False, *(table.columns == truth)] for truth in table.index])
            caption = (
                f"The raters' answers (columns) for each truth{f' in “{level}”' * bool(level)}."
            )
            frame = table.rename_axis("Truth").reset_index(allow_duplicates=True)
            yield Table(frame, caption, None if marking.standard.kind == "diagnosis" else marked)


def _methods(results: Accuracy) -> str:
    markings = results.markings.values()
    names = list_some(title(name, capital=False) for name in results.main[:3])
    several = any(len(own.answers.raters) > 1 for own in markings)
    sentences = {
        "Each rater's first reading of a case was compared with the reference standard, by "
        f"{names}.": True,
        "The area under the ROC curve (AUC) was the empirical one.": "auc" in results.main,
        "Only cases with a known truth were used.": any(
            own.cases < len(own.answers.cases) for own in markings
        ),
        "Means over raters and their differences had 95% confidence intervals (CI) and tests that "
        "treated both raters and cases as samples (Obuchowski and Rockette 1995), with jackknife "
        "covariances and the degrees of freedom of Hillis (2007).": several,
        words.BY_PATIENT: any(own.patients < own.cases for own in markings),
    }
    return " ".join([*filter(sentences.get, sentences), *words.methods(results.contrasts)])
