"""The report's chapter on one graded question."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from panelscale.data.wording import name_one
from panelscale.figures.grades.curves import MOST_PANELS
from panelscale.fits.flags import SURE
from panelscale.grades.oddities import UNUSUAL
from panelscale.grades.result import GradeResults
from panelscale.report import grade_tables as tables
from panelscale.report.blocks import Block, Chapter, Plot, Section, Text
from panelscale.report.grade_findings import findings
from panelscale.report.grade_prose import CITATIONS, PRIMARY, methods, results_text
from panelscale.report.settled import WHICH_IS_WHICH, Settled, asking_no_more, with_settled
from panelscale.report.verdict import QUESTION, checks_table

# The largest table of grades that fits on a page, as cases by raters.
_MOST_ROWS, _MOST_COLUMNS = 45, 15


def chapter(
    results: GradeResults,
    brief: bool = False,
    pictures: Mapping[str, Path] | None = None,
    settled: Settled | None = None,
) -> Chapter:
    """`brief` keeps to the findings, one figure and two short tables."""
    settled = settled or {}
    if brief:
        tops = [
            with_settled(tables.cases_table(results, 8), settled),
            tables.raters_table(results, 8),
        ]
        if results.fit.verdict.failed:
            tops.append(checks_table(results.fit.verdict))
        sections = [Section("Cases and raters", [_severity_plot(results), *tops])]
    else:
        cases, decision = partial(_cases, settled), partial(_decision, settled)
        examples = partial(_examples, pictures or {}, settled)
        parts = cases, examples, decision, _merging, _consistency, _likeness, _as_given, _checks
        sections = [section for part in parts if (section := part(results))]
    return Chapter(
        "Grades",
        findings(results, settled),
        sections,
        methods(results),
        CITATIONS,
        results=results_text(results),
        primary=PRIMARY,
    )


def _cases(settled: Settled, results: GradeResults) -> Section:
    fit = results.fit
    blocks: list[Block] = [
        Text(
            "Severity puts every case on one continuous scale, allowing for who graded it. "
            "Cut-points divide the scale into the panel's grades."
        ),
        _severity_plot(results),
        with_settled(tables.cases_table(results, 20), settled),
        Plot(
            "grade-chances", fit.plot_chances, "Each case's chance of each of the panel's grades."
        ),
        tables.cutpoints_table(fit.cutpoints),
    ]
    if results.smaller_panels:
        blocks.append(tables.panels_table(*results.smaller_panels))
    return Section("How severe is each case?", blocks)


def _examples(
    pictures: Mapping[str, Path], settled: Settled, results: GradeResults
) -> Section | None:
    cases = results.severity
    cases = cases[cases.index.isin(list(pictures)) & (results.fit.groups == 1)]
    if cases.empty:
        return None
    # Loaded late, as few tables come with pictures.
    from panelscale.comparisons.describe import span
    from panelscale.figures.grades.examples import plot_examples

    draw = partial(plot_examples, cases.loc[span(cases["severity"], ()).index], pictures, settled)
    caption = "Cases from mildest to most severe, each with its severity and the panel's grade."
    caption += f" {WHICH_IS_WHICH}" * bool(settled)
    return Section("Examples along the scale", [Plot("grade-examples", draw, caption)])


def _severity_plot(results: GradeResults) -> Plot:
    caption = (
        "Severity of each case, with its 95% credible interval. The average case is at 0, the unit "
        "is the cases' standard deviation, and dashed lines divide the scale into the panel's "
        "grades. Intervals include doubt about where the whole scale lies, which moves those lines "
        "too, so a case's grade can be surer than its bar suggests."
    )
    return Plot("grade-severity", results.fit.plot_severity, caption, main=True)


def _decision(settled: Settled, results: GradeResults) -> Section | None:
    decision = results.decision
    if decision is None:
        return None
    caption = (
        f"Each case's chance of being at grade {decision.at} or above. In the grey band neither "
        f"side is {SURE:.0%} certain."
    )
    plot = Plot("grade-decision", asking_no_more(results, settled).plot_decision, caption)
    return Section(f"The treatment line at grade {decision.at}", [plot])


def _merging(results: GradeResults) -> Section | None:
    if results.merging is None:
        return None
    return Section("Merging the grades into two", [tables.merging_table(*results.merging)])


def _consistency(results: GradeResults) -> Section:
    fit, rater = results.fit, results.typical_rater
    case = results.certainty.idxmin()
    return Section(
        "How consistent is each rater?",
        [
            tables.raters_table(results, 20),
            Plot(
                "grade-consistency",
                fit.plot_consistency,
                "Each rater's chance of giving a case the same grade twice, with its 95% interval."
                + (
                    " The observed share covers only the repeated cases."
                    if results.raters["repeats"].any()
                    else ""
                ),
            ),
            Plot(
                "grade-consistency-curve",
                partial(fit.plot_consistency, rater),
                f"The same for a typical rater, {rater}, at each severity, with its 95% band.",
                extra=True,
            ),
            Plot(
                "grade-latent-response",
                partial(fit.plot_latent_response, rater, fit.severity.loc[case, "severity"]),
                f"Why grades vary. {name_one('Rater', rater)} sees a case as severe as "
                f"{name_one('case', case)} (triangle) with some error, and the rater's thresholds "
                "(dashed) turn what is seen into a grade.",
                extra=True,
            ),
        ],
    )


def _likeness(results: GradeResults) -> Section:
    fit, harshness = results.fit, results.raters["harshness"]
    harshest, mildest = results.furthest_apart
    return Section(
        "Do the raters use the scale alike?",
        [
            Plot(
                "grade-harshness",
                fit.plot_harshness,
                "How far above the average rater each rater grades a case, with 95% intervals.",
            ),
            Plot(
                "grade-expected-scores",
                fit.plot_expected_scores,
                "Each rater's average grade at each severity. Raters who used the scale alike "
                "would share one curve. Upright dashed lines are the cut-points."
                + " Only one group of raters is shown."
                * int(fit.groups.max() > 1),
            ),
            Plot(
                "grade-difference",
                partial(fit.plot_difference, harshest, mildest),
                f"The difference between the harshest rater, {harshest}, and the most lenient, "
                f"{mildest}. They clearly differ where the 95% band leaves out zero.",
                extra=True,
            ),
            Plot(
                "grade-tracelines",
                fit.plot_tracelines,
                "The panel's tracelines: the chance of each grade at each severity, averaged over "
                "the raters. Ticks below the curves are the cases.",
            ),
            Plot(
                "grade-rater-tracelines",
                fit.plot_all_tracelines,
                "Tracelines rater by rater, from most lenient to harshest."
                + f" The {MOST_PANELS} busiest raters are shown." * (len(harshness) > MOST_PANELS),
                extra=True,
            ),
        ],
    )


def _as_given(results: GradeResults) -> Section:
    fit, table = results.fit, results.fit.table
    repeats = " A star marks a repeated showing." if results.raters["repeats"].any() else ""
    blocks: list[Block] = [
        Plot(
            "grade-counts",
            fit.plot_counts,
            "How often each grade was given at a first reading.",
            extra=True,
        ),
        Plot(
            "grade-table",
            fit.plot_table,
            "The grades, with cases and raters put in order. A white disc marks an unusual grade: "
            f"given the other raters' grades, one so high or so low had less than a {UNUSUAL:.1%} "
            f"chance.{repeats}",
        ),
    ]
    if len(table.cases) <= _MOST_ROWS and len(table.raters) <= _MOST_COLUMNS:
        blocks.append(tables.reordered_table(table))
    elif len(fit.unusual):
        blocks.append(tables.unusual_table(fit.unusual))
    return Section("The grades as given", blocks)


def _checks(results: GradeResults) -> Section:
    checks = results.fit.diagnostics
    return Section(
        QUESTION,
        [
            checks_table(results.fit.verdict),
            Text(
                f"The sampler {'converged' if checks.converged else 'did not converge'}: "
                f"{checks.chains} chains of {checks.draws:,} draws after {checks.warmup:,} of "
                f"warm-up; largest R-hat {checks.max_rhat:.3f}; least effective sample size "
                f"{checks.min_bulk_ess:,.0f} in the bulk and {checks.min_tail_ess:,.0f} in the "
                f"tails; divergent transitions {checks.divergences:,}.",
                "plain" if checks.converged else "bad",
            ),
            Plot(
                "grade-predictive-check",
                results.fit.plot_predictive_check,
                "Counts of each grade in tables simulated from the model, minus the real counts, "
                "with 50% and 95% intervals. The model is fitted to these counts, so they are no "
                "part of the verdict.",
                extra=True,
            ),
        ],
    )
