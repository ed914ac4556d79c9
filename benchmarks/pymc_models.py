"""The default models in PyMC, written as a careful user would write them, for nutpie to sample."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt


def graded_model(grades, robust=True) -> pm.Model:
    """The pooled prior, non-centred, with one Φ difference a grade."""
    raters, levels = len(grades.raters), len(grades.scale)
    with pm.Model() as model:

        def effects(name, mean, sd, shape=()):
            panel = pm.Normal(f"{name}_mean", mean, sd, shape=shape)
            spread = pm.HalfNormal(f"{name}_sd", 0.5)
            return panel + spread * pm.Normal(f"{name}_z", shape=(raters, *shape))

        severity = pm.Normal("severity", shape=len(grades.cases))
        slope = pt.exp(pm.Deterministic("log_slope", effects("slope", 0.5, 1)))
        gaps = pt.exp(effects("gap", np.log(3 / (levels - 1)), 1, (levels - 2,)))
        _likelihood(grades, severity, slope, effects("middle", 0, 1.5), gaps, robust, grades.case)
    return model


def _likelihood(grades, severity, slope, middle, gaps, robust, whose_ambiguity):
    raters, levels = len(grades.raters), len(grades.scale)
    steps = pt.concatenate([pt.zeros((raters, 1)), pt.cumsum(gaps, axis=1)], axis=1)
    threshold = steps - steps.mean(1, keepdims=True) + middle[:, None]
    threshold, far = pm.Deterministic("threshold", threshold), pt.full((raters, 1), 1e4)
    cuts = pt.concatenate([-far, slope[:, None] * threshold, far], axis=1).ravel()
    place = grades.rater * (levels + 1) + grades.grade
    mean = slope[grades.rater] * severity[grades.case]
    low, high = cuts[place] - mean, cuts[place + 1] - mean
    if robust:
        z = pm.Normal("ambiguity_z", shape=int(whose_ambiguity.max()) + 1)
        clarity = pt.exp(-pm.HalfNormal("ambiguity_sd", 0.5) * z)[whose_ambiguity]
        low, high = low * clarity, high * clarity
    # Take the difference in the nearer tail, where it does not cancel.
    side = pt.switch(low + high > 0, 0.5**0.5, -(0.5**0.5))
    chance = 0.5 * pt.sign(side) * (pt.erfc(side * low) - pt.erfc(side * high))
    if robust:
        slip = pm.Beta("slip", 1, 99)
        chance = (1 - slip) * chance + slip / levels
    pm.Potential("grades", pt.log(chance).sum())


def conditions_model(design) -> pm.Model:
    """The model of effects for two conditions, with the usual unit: cases are N(0, 1)."""
    grades, after = design.grades, design.condition[:, None] - 0.5
    levels, readers = len(grades.scale), len(grades.raters)
    with pm.Model() as model:

        def effects(name, mean, sd, effect_sd, rows=1, conditions=2):
            level = pm.Normal(f"{name}_mean", mean, sd, shape=rows)
            effect = pm.Normal(f"{name}_effect", 0, effect_sd, shape=rows)
            raters = pm.Normal(f"{name}_z", shape=(len(design.raters), rows))[design.rater]
            own = pm.HalfNormal(f"{name}_own_sd", 0.3, shape=conditions)
            own = own[design.condition % conditions, None]
            own *= pm.Normal(f"{name}_own_z", shape=(readers, rows))
            return level + effect * after + pm.HalfNormal(f"{name}_sd", 0.5) * raters + own

        shown = pm.HalfNormal("shown_sd", 0.5) * pm.Normal("shown_z", shape=len(design.case))
        severity = pm.Normal("severity", shape=len(design.cases))[design.case] + shown
        slope = pt.exp(pm.Deterministic("log_slope", effects("slope", 0.5, 1, 1, 1, 1)[:, 0]))
        gaps = pt.exp(effects("gap", np.log(3 / (levels - 1)), 1, 0.3, levels - 2))
        middle = effects("middle", 0, 1.5, 1)[:, 0]
        _likelihood(grades, severity, slope, middle, gaps, True, design.case[grades.case])
    return model


def joint_model(grades, pairs) -> pm.Model:
    """Both records list the same cases, and there are no ties."""
    won = pairs.score == 1
    winner, loser = np.where(won, pairs.left, pairs.right), np.where(won, pairs.right, pairs.left)
    with graded_model(grades) as model:
        # A Weibull of shape 2 is a Rayleigh.
        spread, lapse = pm.Weibull("spread", 2, 3 * 2**0.5), pm.Beta("lapse", 1.5, 20)

        def by_rater(name, scale):
            z = pm.Normal(f"{name}_z", shape=len(pairs.raters))
            return (pm.HalfNormal(f"{name}_sd", scale) * z)[pairs.rater]

        side = pm.Normal("side", 0, 0.5) + by_rater("side", 0.5)
        lapse = pt.sigmoid(pm.math.logit(lapse) + by_rater("lapse", 0.75))
        lead = spread * (model["severity"][winner] - model["severity"][loser])
        lead += np.where(won, 1, -1) * side
        pm.Potential("pairs", pt.log(lapse / 2 + (1 - lapse) * pt.sigmoid(lead)).sum())
    return model


def category_model(grades, kinship) -> pm.Model:
    """Non-centred, with the cases' categories summed out by one product of matrices."""
    raters, size = len(grades.raters), len(grades.scale)
    given = np.zeros((len(grades.cases), raters * size))
    given[grades.case, grades.rater * size + grades.grade] = 1
    first, second = np.triu_indices(size, 1)
    pair = np.zeros((size, size), int)
    pair[first, second] = pair[second, first] = np.arange(len(first))
    with pm.Model() as model:

        def effects(name, scale, shape):
            return pm.HalfNormal(f"{name}_sd", scale) * pm.Normal(f"{name}_z", shape=shape)

        usual = pm.Normal("panel", 2.5, 1.5) + effects("ease", 0.3, size)
        skill = usual + effects("rater", 1, (raters, 1)) + effects("own", 0.7, (raters, size))
        strength = pm.Deterministic("strength", pt.softplus(skill))
        bias = pm.Deterministic("bias", effects("bias", 0.5, (raters, size)))
        score = effects("confusion", 1, len(first))[pair] + pm.Normal("kin", 0.5, 1) * kinship
        score += pm.Normal("pull", 0.5, 0.5) * np.log(np.bincount(grades.grade) + 0.5)
        lures = pt.special.log_softmax(score - 100 * np.eye(size), axis=1) + np.log(size - 1)
        pm.Potential("names", -2 * pt.softplus(4 * (lures - pt.softplus(usual)[:, None])).sum())
        clear = pt.switch(np.eye(size, dtype=bool), strength[:, None], lures.T)
        logits = bias[:, :, None] + pt.concatenate([clear, clear / 4], axis=2)
        table = pt.special.log_softmax(logits, axis=1).reshape((-1, 2 * size))
        prevalence = pm.Dirichlet("prevalence", np.full(size, 1.5))
        hard = pt.sigmoid(pm.Normal("hard", -2.5, 1.25))
        states = pt.concatenate([(1 - hard) * prevalence, hard * prevalence])
        pm.Potential("answers", pt.logsumexp(given @ table + pt.log(states), axis=1).sum())
    return model
