"""Simulated panels of kinds that real studies have, written without the package's own model."""

from typing import NamedTuple

import numpy as np

import panelscale as ps

CUTS = np.array([-0.9, 0.0, 0.9])


class Study(NamedTuple):
    grades: ps.Grades
    severity: np.ndarray

    def score(self, fit):
        """The share of right grades, the certainty claimed, the coverage, and the most certainty
        of a grade that none of five or more raters gave."""
        cases, chances = fit.severity, fit.chances.to_numpy()
        votes = cases.filter(like="votes_").to_numpy(float)
        return {
            "right": np.mean(chances.argmax(axis=1) == np.searchsorted(CUTS, self.severity)),
            "claimed": chances.max(axis=1).mean(),
            "coverage": np.mean((cases["low"] <= self.severity) & (self.severity <= cases["high"])),
            "unvoted": (chances * (votes == 0))[votes.sum(axis=1) >= 5].max(initial=0),
        }


def as_grades(table, levels=4):
    """From (case, rater) or (case, rater, reading), with −1 where there is no grade."""
    table = np.atleast_3d(table)
    case, rater, reading = np.nonzero(table >= 0)
    scale, raters = ps.Scale(tuple(str(n + 1) for n in range(levels))), [f"R{j}" for j in rater]
    return ps.Grades.build("q", scale, case.astype(str), raters, table[table >= 0], reading + 1)


def draw(seed, cases, raters):
    """Standardised severities, and each rater's errors and harshness."""
    random = np.random.default_rng(seed)
    severity = random.standard_normal(cases)
    error = random.standard_normal((cases, raters)) * random.lognormal(-0.7, 0.15, raters)
    harshness = random.normal(0, 0.1, raters)
    return (
        (severity - severity.mean()) / severity.std(),
        error,
        harshness - harshness.mean(),
        random,
    )


def read(severity, error, harshness=0.0):
    return np.searchsorted(CUTS, severity[:, None] + error + harshness)


def sound(seed, cases=100, raters=5):
    severity, error, harshness, _ = draw(seed, cases, raters)
    return Study(as_grades(read(severity, error, harshness)), severity)


def without_one(seed, cases=100, raters=5):
    """The panel of `constant`, without that rater."""
    grades, severity = sound(seed, cases, raters)
    return Study(as_grades(grades.grade.reshape(cases, raters)[:, 1:]), severity)


def constant(seed, cases=100, raters=5, exceptions=0):
    severity, error, harshness, _ = draw(seed, cases, raters)
    table = read(severity, error, harshness)
    table[:, 0] = 1 + (severity.argsort().argsort() >= cases - exceptions)
    return Study(as_grades(table), severity)


def copied(seed, cases=100, raters=5, copies=1, share=1.0):
    """Further raters give the first one's grade for that `share` of the cases."""
    severity, error, harshness, random = draw(seed, cases, raters)
    table = read(severity, error, harshness)
    copying = random.random(cases) < share
    table[copying, 1 : copies + 1] = table[copying, :1]
    return Study(as_grades(table), severity)


def conferred(seed, cases=100, raters=5, correlation=0.85):
    severity, error, harshness, _ = draw(seed, cases, raters)
    error[:, 1] = correlation * error[:, 0] + np.sqrt(1 - correlation**2) * error[:, 1]
    harshness[1] = harshness[0]
    return Study(as_grades(read(severity, error, harshness)), severity)


def split(seed, cases=160, raters=8, shared=2, teams=2):
    """Equal raters, in teams that each see one slice of the severities."""
    severity, error, _, random = draw(seed, cases, raters)
    seen = (severity.argsort().argsort() * teams // cases)[:, None] == np.arange(
        raters
    ) * teams // raters
    seen[random.choice(cases, shared, replace=False)] = True
    return Study(as_grades(np.where(seen, read(severity, error), -1)), severity)


def tie_breaker(seed, cases=100, breakers=1):
    severity, error, harshness, random = draw(seed, cases, 2 + breakers)
    table = read(severity, error, harshness)
    called = (table[:, 0] != table[:, 1])[:, None] & np.eye(breakers, dtype=bool)[
        random.integers(breakers, size=cases)
    ]
    table[:, 2:] = np.where(called, table[:, 2:], -1)
    return Study(as_grades(table), severity)


def one_repeats(seed, cases=100, raters=5, correlation=1.0):
    severity, error, harshness, random = draw(seed, cases, raters)
    again = correlation * error + np.sqrt(1 - correlation**2) * random.permutation(error)
    table = np.dstack([read(severity, each, harshness) for each in (error, again)])
    table[:, 1:, 1] = -1
    return Study(as_grades(table), severity)


def uneven(seed, cases=240, raters=20, sd=1.0):
    severity, error, harshness, random = draw(seed, cases, raters)
    error *= 0.7 * random.lognormal(0, sd, (cases, 1))
    return Study(as_grades(read(severity, error, harshness)), severity)


def camps(seed, cases=100, raters=8, correlation=0.6, apart=None):
    """Half the raters, or that many `apart`, judge another quality with that correlation."""
    severity, error, harshness, random = draw(seed, cases, raters)
    other = correlation * severity + np.sqrt(1 - correlation**2) * random.standard_normal(cases)
    error[:, -(apart or raters // 2) :] += (other - severity)[:, None]
    return Study(as_grades(read(severity, error, harshness)), severity)
