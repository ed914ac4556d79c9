"""Each rater's precision and bias, and the categories that the panel confuses."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtri

from panelscale.categories.posterior import Posterior
from panelscale.data import Flags, Floats, Indices
from panelscale.data.readings import tally
from panelscale.fits.draws import TAIL, pool_chains

_LEAST_CASES = 10
# A rater is at random if surely under this share of the middle rater's skill.
_IDLE = 0.4
# A bias matters from this share of a rater's answers.
_FAVOURED = 0.05


def with_interval(name: str, draws: Floats) -> dict[str, Floats]:
    low, high = np.quantile(draws, [TAIL, 1 - TAIL], axis=0)
    return {name: draws.mean(axis=0), f"{name}_low": low, f"{name}_high": high}


def widening(values: Floats, group: Indices, patient: Indices) -> float:
    """How much less sure the groups' means of the values are, as a patient's values go together."""
    luck = values - pd.Series(values).groupby(group).transform("mean")
    together = luck.groupby([group, patient]).sum()
    factor = np.linalg.norm(together) / (np.linalg.norm(luck) + 1e-12)
    return max(float(factor), 1.0)


def widen(draws: Floats, factor: float) -> Floats:
    return draws.mean(axis=0) + factor * (draws - draws.mean(axis=0))


def widen_shares(draws: Floats, factor: float) -> Floats:
    return expit(widen(logit(draws.clip(1e-9, 1 - 1e-9)), factor)) if factor > 1 else draws


def rater_table(posterior: Posterior, wider: float) -> pd.DataFrame:
    """A bias is the share of answers that go to a category, less the middle rater's. Against
    the mean, one rater's strong habit would make all the others seem to lean the other way."""
    labels, usage = posterior.grades.scale.labels, posterior.summaries.usage
    active = np.unique(posterior.grades.rater)
    bias = widen(usage - np.median(usage[:, active], axis=1, keepdims=True), wider)
    mean = bias.mean(axis=0)
    # Every rater is tried on every category, so the bar rises with their number.
    clear = mean >= np.maximum(_FAVOURED, ndtri(1 - 2 * TAIL / mean.size) * bias.std(axis=0))
    favours = np.array(labels, object)[(mean * clear).argmax(axis=1)]
    precision = np.exp(widen(np.log(pool_chains(posterior.draws["precision"])), wider))
    return pd.DataFrame(
        {
            **with_interval("precision", precision),
            **with_interval("accuracy", widen_shares(posterior.summaries.accuracy, wider)),
            "favours": np.where(clear.any(axis=1), favours, ""),
            **{f"bias_{label}": own for label, own in zip(labels, mean.T, strict=True)},
        }
    )


def find_idle(posterior: Posterior) -> tuple[Flags, Flags]:
    """The raters who give one answer only, and those who do little better than chance."""
    grades, summaries = posterior.grades, posterior.summaries
    given = tally(grades.rater, grades.grade, (len(grades.raters), len(grades.scale)))
    chance = np.einsum("djk,dk->dj", summaries.usage, summaries.prevalence)
    skill, busy = (summaries.accuracy - chance) / (1 - chance), given.sum(axis=1) >= _LEAST_CASES
    # Where nearly all cases are of one kind, a sound rater may well give one answer.
    by_luck = (given.sum(axis=0) / given.sum())[given.argmax(axis=1)] ** given.sum(axis=1)
    constant = busy & ((given > 0).sum(axis=1) == 1) & (by_luck < 0.001)
    usual = np.median(skill.mean(axis=0)[given.any(axis=1)])
    return constant, busy & ~constant & (np.quantile(skill, 1 - TAIL, axis=0) < _IDLE * usual)


def confusion_table(posterior: Posterior, wider: float) -> pd.DataFrame:
    """For each category and answer: the chance of that answer, and its share of all errors."""
    labels, summaries = posterior.grades.scale.labels, posterior.summaries
    errors = summaries.prevalence[..., None] * summaries.confusion * (1 - np.eye(len(labels)))
    shares = (errors / errors.sum(axis=(1, 2), keepdims=True)).mean(axis=0)
    chances = widen_shares(summaries.confusion.reshape(len(errors), -1), wider)
    return pd.DataFrame(
        {**with_interval("chance", chances), "share_of_errors": shares.ravel()},
        pd.MultiIndex.from_product([labels, labels], names=["category", "called"]),
    )
