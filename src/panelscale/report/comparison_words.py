"""What the chapter on comparisons says."""

from collections.abc import Iterator

from panelscale.comparisons.fit import ComparisonFit
from panelscale.comparisons.raters import FEWEST_JUDGEMENTS, REVERSED
from panelscale.comparisons.scores import FEWEST_SCORED
from panelscale.data.wording import count_of, name_one
from panelscale.errors import list_some
from panelscale.report.blocks import Finding, Tone
from panelscale.report.cells import show_estimate, show_interval, show_number
from panelscale.report.verdict import verdict_finding

# A smaller side habit, in logits, is not worth a sentence.
NOTABLE_SIDE = 0.25

_BRADLEY_TERRY = (
    "Bradley RA, Terry ME. Rank analysis of incomplete block designs: I. The method of paired "
    "comparisons. Biometrika 1952;39:324–345."
)
PEDERSEN = (
    "Pedersen MM, Geoffroy Mongelard KB, Mørup-Petersen A, Christensen KB, Odgaard A. Clinicians' "
    "heuristic assessments of radiographs compared with Kellgren-Lawrence and Ahlbäck ordinal "
    "grading: an exploratory study of knee radiographs using paired comparisons. BMJ Open "
    "2021;11:e041793."
)
CITATIONS = _BRADLEY_TERRY, PEDERSEN
_RAO_KUPPER = (
    "Rao PV, Kupper LL. Ties in paired-comparison experiments: a generalization of the "
    "Bradley-Terry model. Journal of the American Statistical Association 1967;62:194–204."
)
_FITTED = {
    "bayes": "Severities had a skew normal prior whose spread and slant were learned from the "
    "data. The posterior was approximated by expectation propagation, and is reported as means "
    "with 95% credible intervals (CrI).",
    "map": "Severities are posterior modes under a Gamma prior of shape 1.1 on their exponentials, "
    "with 95% intervals from the curvature at the mode.",
    "mle": "Severities are maximum likelihood estimates, with 95% Wald intervals.",
}


def methods(fit: ComparisonFit) -> str:
    summary, bayes = fit.summary, fit.method == "bayes"
    rates = "a rate for each rater, pooled across raters" if summary["raters"] > 1 else "one rate"
    sentences = {
        "Paired comparisons were turned into severities, in logits, by the Bradley–Terry model "
        "(Bradley and Terry 1952), following Pedersen et al. (2021).": True,
        _FITTED[fit.method]: True,
        f"The model allowed for random lapses, with {rates}.": bayes,
        "It allowed likewise for a habit of choosing one side.": summary["side"],
        "A tie counted as half a win for each case.": summary["ties"] and not bayes,
        "A tie was modelled as a perceived difference below a threshold (Rao and Kupper "
        "1967).": summary["tie_threshold"],
        "The prior was a mixture of several such distributions.": summary["clusters"] > 1,
        "Directions that the design measured weakly, found from the comparison graph, had a normal "
        "prior of their own.": summary["weak_directions"],
        "Each pair had a normal random effect, shared by its raters.": summary["quirk_sd"],
        "Reliability is the share of the variance of the severities that is not error.": True,
        "Fit was measured by the area under the ROC curve (AUC) and log loss of approximate "
        "leave-one-out predictions.": summary["scored"],
        "Adaptively chosen pairs were fitted but not scored.": summary["adaptive"],
        "Each rater's held-out log loss was tested against that of a rater with 0.6 of the panel's "
        "discrimination and 3% lapses, with Bonferroni's correction.": summary["raters"],
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)


def results_text(fit: ComparisonFit) -> str:
    summary, ranked = fit.summary, fit.ranking.dropna(subset="severity")
    raters = f" by {count_of(summary['raters'], 'rater')}" * bool(summary["raters"])
    kind = "CrI" if fit.method == "bayes" else "CI"
    top, bottom = (
        show_estimate((case.severity, case.low, case.high), kind, 1)
        for case in ranked.iloc[[0, -1]].itertuples()
    )
    said = [
        f"From {count_of(summary['judgements'], 'comparison')} of {count_of(len(ranked), 'case')}"
        f"{raters}, the severities had a reliability of {summary['reliability']:.2f}."
    ]
    if summary["adaptive"] and fit.method != "bayes":
        said.append("This method overstates reliability on adaptively chosen pairs.")
    if summary["groups"] == 1:
        said.append(f"They ranged from {bottom} to {top} logits.")
    if summary["auc"] is not None and summary["scored"] >= FEWEST_SCORED:
        said.append(f"The scale predicted held-out choices with an AUC of {summary['auc']:.2f}.")
    if flagged := fit.rater_flags.any(axis=1).sum():
        said.append(
            f"The choices of {count_of(flagged, 'rater')} were flagged as careless, reversed or "
            "favouring a side, and were kept in the fit."
        )
    return " ".join(said)


def citations(fit: ComparisonFit) -> tuple[str, ...]:
    return *CITATIONS, *[_RAO_KUPPER] * bool(fit.summary["tie_threshold"])


def allowances(fit: ComparisonFit) -> Iterator[str]:
    """What the fit found in the design and the answers, and allowed for."""
    summary = fit.summary
    if summary["weak_directions"]:
        yield (
            "The pairs do not look random: some cases mostly met each other, or mostly stood on "
            "one side. The fit lets such sets of cases differ in severity, and the intervals show "
            "how little the comparisons between them may say. Random pairs would narrow them."
        )
    if summary["tie_threshold"]:
        yield (
            "A tie counts as evidence that two cases are close. A typical rater called one when "
            f"the cases seemed less than {summary['tie_threshold']:.1f} logits apart."
        )
    if abs(summary["side"]) >= NOTABLE_SIDE:
        yield (
            f"A typical rater gave the {'left' if summary['side'] > 0 else 'right'} case an "
            f"advantage of {abs(summary['side']):.1f} logits, which the severities leave out."
        )
    if summary["clusters"] > 1:
        yield (
            f"The severities fall into {summary['clusters']} clusters. Where one cluster nearly "
            "always beats another, the distance between them is known only roughly."
        )
    if summary["quirk_sd"]:
        yield (
            "Raters who saw the same pair agreed more than its cases' severities explain. Each "
            f"pair is allowed a quirk of its own, of about {summary['quirk_sd']:.1f} logits, so "
            "that asking it again counts for less than asking a new pair."
        )


def findings(fit: ComparisonFit, brief: bool) -> Iterator[Finding]:
    summary = fit.summary
    if summary["groups"] > 1:
        yield Finding(
            "Are all cases on one scale?",
            f"No. They form {summary['groups']:,} groups that were never compared with each other. "
            "A severity or a rank means something only within its group.",
            "bad",
            "The cases are not all on one scale",
        )
    yield _reliability(fit, brief)
    if not brief or fit.verdict.failed:
        yield verdict_finding(fit.verdict, "The choices fit one scale, by every check made.")
    if summary["auc"] is not None:
        yield _prediction(fit)
    if not brief and summary["groups"] == 1 and summary["reliability"] >= 0.5:
        yield _ends(fit)
    if summary["raters"] and (not brief or fit.rater_flags.any(axis=None)):
        yield _raters(fit)


def _reliability(fit: ComparisonFit, brief: bool) -> Finding:
    summary = fit.summary
    tone: Tone
    if summary["adaptive"] and fit.method != "bayes":
        verdict, tone = f"That is not known: '{fit.method}' overstates it on adaptive pairs.", "bad"
    elif any(check.name in ("camps", "circles") for check in fit.verdict.failed):
        verdict, tone = "That is in doubt, because the choices do not fit one scale.", "caution"
    elif summary["reliability"] >= 0.8:
        verdict, tone = "Well.", "good"
    elif summary["reliability"] >= 0.5:
        verdict, tone = "Roughly: more comparisons would sharpen the scale.", "caution"
    elif brief and summary["reliability"] >= 0.3:
        verdict, tone = "Too roughly to rank single cases, but enough to show a trend.", "caution"
    else:
        verdict, tone = "Hardly: most of the ranking may be chance.", "bad"
    return Finding(
        "How well do the comparisons tell cases apart?",
        f"{verdict} The reliability is {summary['reliability']:.2f}, where 0 is all noise and 1 "
        f"none, from {count_of(summary['judgements'], 'judgement')} of "
        f"{count_of(summary['cases'] - summary['uncompared'], 'case')}.",
        tone,
        "Single cases cannot be ranked"
        if tone == "bad"
        else "Single cases are ranked only roughly",
    )


def _prediction(fit: ComparisonFit) -> Finding:
    summary, question = fit.summary, "Does the scale predict a choice that it has not seen?"
    if summary["scored"] < FEWEST_SCORED:
        few = count_of(summary["scored"], "judgement")
        return Finding(
            question,
            f"With {few} to score, it is too early to tell.",
            "caution",
            "There are few choices",
        )
    return Finding(
        question,
        f"The held-out AUC is {summary['auc']:.2f}, where a coin has 0.5 and a perfect prediction "
        f"1. On the choices that it was fitted to it is {summary['auc_in_sample']:.2f}, a figure "
        "that flatters any scale.",
        "plain" if summary["auc"] >= 0.6 else "caution",
        "The scale predicts choices poorly",
    )


def _ends(fit: ComparisonFit) -> Finding:
    ranked = fit.ranking.dropna(subset="severity")
    top, bottom = (
        f"{name_one('case', case.Index)}, at {show_number(case.severity, 1)} "
        f"({show_interval(case.low, case.high, 1)})"
        for case in ranked.iloc[[0, -1]].itertuples()
    )
    rivals = (ranked["rank_low"].iloc[1:] == 1).sum()
    doubt = f" {count_of(rivals, 'other case')} could be the highest." if rivals else ""
    return Finding(
        "Which cases are at the ends?", f"The highest is {top}; the lowest is {bottom}.{doubt}"
    )


def _raters(fit: ComparisonFit) -> Finding:
    question, raters = "Does any rater stand out?", fit.raters
    flagged = raters["flags"][fit.rater_flags.any(axis=1)]
    if len(flagged):
        named = list_some((f"{rater} ({flags})" for rater, flags in flagged.items()), 5)
        advice = "Their judgements are still in the fit: look at them before leaving any out."
        if fit.rater_flags[REVERSED].any():
            advice = "Ask whether a reversed rater read the question the other way round."
        elif fit.method == "bayes":
            advice = "The fit allows for each rater's habits, so their judgements can stay in."
        return Finding(question, f"Yes: {named}. {advice}", "caution", "A rater is flagged")
    if (raters["n"] < FEWEST_JUDGEMENTS).all():
        return Finding(question, f"It cannot be said: none made {FEWEST_JUDGEMENTS} judgements.")
    if len(raters) == 1 or fit.summary["reliability"] < 0.5:
        return Finding(question, "None is flagged, but there is little to check a rater against.")
    habits = (
        "careless, reversed or favouring a side"
        if raters["side_z"].notna().any()
        else "careless or reversed"
    )
    return Finding(question, f"No rater is flagged as {habits}.", "good")


def scores(fit: ComparisonFit) -> str:
    summary = fit.summary
    if summary["scored"] < FEWEST_SCORED:
        return f"Scoring predictions needs {FEWEST_SCORED} judgements of random pairs, not tied."
    text = (
        f"Each of {count_of(summary['scored'], 'judgement')} was predicted from all the others. "
        f"The AUC is {summary['auc']:.3f} ({summary['auc_in_sample']:.3f} in sample) and the log "
        f"loss {summary['log_loss']:.3f}, against 0.693 for a coin."
    )
    if summary["scored"] < summary["judgements"]:
        text += " Ties and adaptively chosen pairs are not scored."
    if fit.method == "bayes":
        text += f" About {fit.lapse:.1%} of judgements seem to have been made at random."
    return text
