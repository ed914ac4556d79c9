"""Simulated measurements whose variances are known, and how often intervals cover them."""

from dataclasses import replace

import numpy as np
import pandas as pd

import panelscale as ps

VARIANCES = np.array([25, 0.5, 1, 2])


def measure(
    seed, cases=40, raters=4, readings=2, kept=1.0, per_patient=1, variances=VARIANCES, skew=0
):
    """70% of the case's effect, of the interaction and of the error is the patient's.

    With `skew`, those three are log-normal, with that SD of the logarithm.

    Returns the record and the raters' true biases.
    """
    rng = np.random.default_rng(seed)
    case, rater, reading = np.indices((cases, raters, readings)).reshape(3, -1)
    patient = np.arange(cases) // per_patient

    def effects(*shape):
        shared, own = rng.normal(size=(2, cases, *shape))
        normal = 0.7**0.5 * shared[patient] + 0.3**0.5 * own
        if skew:
            return np.expm1(skew * normal - skew**2 / 2) / np.sqrt(np.expm1(skew**2))
        return normal

    bias = rng.normal(size=raters)
    parts = [
        effects()[case],
        bias[rater],
        effects(raters)[case, rater],
        effects(raters, readings).ravel(),
    ]
    value = 50 + np.sqrt(variances) @ parts
    keep = (rng.random((cases, raters)) < kept)[case, rater] & (rng.random(len(case)) < kept)
    record = ps.Measurements.build("angle", case[keep], rater[keep], value[keep], reading[keep] + 1)
    patients = {str(case): str(own) for case, own in enumerate(patient)}
    return replace(record, patients=patients), bias * variances[1] ** 0.5


def covered(seed, **design):
    """For each figure that the design shows, whether its interval holds the truth."""
    record, bias = measure(seed, **design)
    fit, (case, rater, interaction, error) = ps.fit_measurements(record), VARIANCES
    repeated, noise = record.reading.max() > 1, interaction + error
    truth = {
        "variance_case": case,
        "variance_rater": rater,
        "variance_interaction": interaction,
        "variance_error": error if repeated else noise,
        "sem_within": error**0.5,
        "sem_between": (rater + noise) ** 0.5,
        "icc_2_1": case / (case + rater + noise),
        "icc_3_1": case / (case + noise),
    }
    table = pd.concat([fit.measurement, fit.agreement]).loc[list(truth)].dropna(subset="value")
    found = {name: row["low"] <= truth[name] <= row["high"] for name, row in table.iterrows()}
    pair = fit.limits.iloc[0]
    mean = bias[int(pair["first"])] - bias[int(pair["second"])]
    for name, value in {"bias": mean, "upper": mean + 1.96 * (2 * noise) ** 0.5}.items():
        found[name] = pair[f"{name}_low"] <= value <= pair[f"{name}_high"]
    return found | {"trusted": fit.verdict.trusted == "yes"}
