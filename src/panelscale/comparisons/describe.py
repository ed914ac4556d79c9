"""A fit's table of severities, its summary and its notes."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from panelscale.comparisons.checks import NOT_CONVERGED
from panelscale.comparisons.graph import WON, Graph
from panelscale.comparisons.model import FEWEST_FOR_SIDES, lists_winners
from panelscale.comparisons.posterior import Posterior
from panelscale.comparisons.ranks import rank_intervals
from panelscale.comparisons.scores import auc, held_out_margins, held_out_placements, log_loss
from panelscale.data import Comparisons, Flags
from panelscale.data.wording import count_of
from panelscale.errors import list_some
from panelscale.fits.flags import join_flags

if TYPE_CHECKING:
    from panelscale.comparisons.fit import ComparisonFit

NEVER_WON, NEVER_LOST, NEVER_COMPARED = "never won", "never lost", "never compared"


def flag_cases(graph: Graph) -> pd.DataFrame:
    wins, compared = graph.case_wins, graph.group > 0
    never = {NEVER_WON: compared & (wins == 0), NEVER_LOST: compared & (wins == graph.judgements)}
    return pd.DataFrame(never | {NEVER_COMPARED: ~compared})


def severity_table(estimate: pd.Series, posterior: Posterior, flags: pd.DataFrame) -> pd.DataFrame:
    graph = posterior.solver.graph
    severity, compared = estimate.to_numpy(), graph.group > 0
    unless_alone = np.where(compared, 1.0, np.nan)
    # Estimates that differ by less than the fit's own error share a rank.
    rank = estimate.round(6).groupby(graph.group).rank(method="min", ascending=False).to_numpy()
    (best, worst), (low, high) = rank_intervals(posterior), posterior.interval
    words = join_flags(flags)
    if graph.group.max() > 1:
        within = "ranked only within group " + pd.Series(graph.group, words.index).astype(str)
        words = words.mask(compared, (within + "; " + words).str.removesuffix("; "))
    whole = np.int64 if compared.all() else float
    columns = {
        "severity": severity,
        "sd": np.sqrt(posterior.variance) * unless_alone,
        "low": severity - posterior.mean + low,
        "high": severity - posterior.mean + high,
        "rank": rank.astype(whole),
        "rank_low": np.minimum(best, rank).astype(whole),
        "rank_high": np.maximum(worst, rank).astype(whole),
        "n": graph.judgements.round().astype(np.int64),
        "wins": graph.case_wins,
        "group": graph.group,
        "flags": words,
    }
    return pd.DataFrame(columns, estimate.index)


def scored_rows(pairs: Comparisons) -> Flags:
    """Held-out scores leave out ties, and adaptive pairs, which are close by design."""
    return (pairs.score != 0.5) & ~pairs.adaptive


def summarise(fit: "ComparisonFit") -> dict[str, Any]:
    pairs, graph, posterior = fit.comparisons, fit.graph, fit.posterior
    scored = scored_rows(pairs)
    count, score, chance = pairs.count[scored], pairs.score[scored], fit.held_out[scored]
    towards_winner = 2 * score - 1
    margin = (posterior.mean[pairs.left] - posterior.mean[pairs.right])[scored]
    scores = dict.fromkeys(["auc", "auc_in_sample", "log_loss"])
    if scored.any():
        scores["log_loss"] = float(np.average(log_loss(chance, score), weights=count))
        placement = held_out_placements(
            held_out_margins(posterior, pairs.score)[scored],
            count,
            graph.row_pair[scored],
            graph.row_outcome[scored] == WON,
        )
        scores["auc"] = float(np.average(placement, weights=count))
        scores["auc_in_sample"] = auc(towards_winner * margin, count)
    return {
        "kind": "comparisons",
        "method": fit.method,
        "cases": graph.cases,
        "raters": len(pairs.raters),
        "judgements": round(pairs.count.sum()),
        "ties": round(pairs.count[pairs.score == 0.5].sum()),
        "adaptive": round(pairs.count[pairs.adaptive].sum()),
        "scored": round(count.sum()),
        "groups": int(graph.group.max()),
        "uncompared": int((graph.group == 0).sum()),
        "never_won": int(fit.flags[NEVER_WON].sum()),
        "never_lost": int(fit.flags[NEVER_LOST].sum()),
        "reliability": fit.reliability,
        **scores,
        "spread": fit.spread,
        "slant": fit.slant,
        "lapse": fit.lapse,
        "side": fit.side,
        "tie_threshold": posterior.tie_threshold,
        "quirk_sd": posterior.quirk_sd,
        "clusters": posterior.clusters,
        "weak_directions": posterior.directions,
        "converged": bool(fit.converged),
        **fit.verdict.summary,
        "notes": list(fit.notes),
    }


def inflation_note(method: str) -> str:
    return (
        f"Some pairs were chosen adaptively, and on such pairs '{method}' inflates the spread of "
        "severities and their reliability. Use the method 'bayes', which does not."
    )


def notes(fit: "ComparisonFit") -> tuple[str, ...]:
    names, group = fit.estimate.index, fit.graph.group
    said = [] if fit.converged else [NOT_CONVERGED]
    if group.max() > 1:
        said.append(
            f"The cases form {group.max():,} groups that were never compared with each other and "
            f"so have no common scale. The largest has {(group == 1).sum():,} cases. Severities "
            "and ranks hold only within a group. To join them, compare "
            f"{list_some(names[group > 1])} with the other cases."
        )
    if (group == 0).any():
        said.append(f"Never compared, so without a severity: {list_some(names[group == 0])}.")
    pairs = fit.comparisons
    if pairs.sided and lists_winners(pairs) and pairs.count.sum() >= FEWEST_FOR_SIDES:
        said.append(
            "One side won nine comparisons in ten or more, so the table is taken to list the "
            "winner on that side, and no side habit is estimated."
        )
    if fit.method != "bayes" and pairs.adaptive.any():
        said.append(inflation_note(fit.method))
    return tuple(said)


def headline(fit: "ComparisonFit") -> list[str]:
    summary = fit.summary
    size = f"{summary['cases']:,} cases and {count_of(summary['judgements'], 'judgement')}"
    scores = f"Reliability {summary['reliability']:.2f}."
    if summary["auc"] is not None:
        scores += f" AUC {summary['auc']:.3f} held out, {summary['auc_in_sample']:.3f} in sample."
    return [
        f"{fit.comparisons.question}: {size}, fitted by '{fit.method}'.",
        scores,
        repr(fit.verdict),
        *fit.notes,
    ]


def span(severity: pd.Series, among: Collection[str]) -> pd.Series:
    """The cases nearest to five even steps along the scale, mildest first."""
    preferred = severity.index.isin(list(among))
    choice = (severity[preferred] if preferred.any() else severity).sort_values()
    steps = np.linspace(choice.quantile(0.005), choice.quantile(0.995), 5)
    return choice.iloc[np.unique(np.abs(choice.to_numpy() - steps[:, None]).argmin(axis=1))]
