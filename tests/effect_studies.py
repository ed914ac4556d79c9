"""Simulated studies with known effects, made without the package's own simulator."""

import numpy as np
import pandas as pd

from panelscale.data import Dataset, Grades, Scale

SCALE = Scale(("1", "2", "3", "4"))


def _grades(question, rng, cases, severity, slope, thresholds):
    """Every rater grades every case. `thresholds` is (rater, boundary)."""
    noise = rng.standard_normal((len(severity), len(slope))) / slope
    grade = ((severity[:, None] + noise)[..., None] > thresholds).sum(axis=2)
    case, rater = np.indices(grade.shape).reshape(2, -1)
    names = np.array(cases, object)[case], [f"r{j}" for j in rater]
    return Grades.build(question, SCALE, *names, grade.ravel())


def _raters(rng, raters, bias=0.3):
    slope = 1.6 * rng.lognormal(0, 0.3, raters)
    return slope, np.array([-0.9, 0.0, 0.9]) + rng.normal(0, bias, (raters, 1))


def two_conditions(
    seed, cases=80, raters=7, precision=2.0, harshness=0.3, varied=0.1, bias=0.3, trained=1.0
):
    """Under "after", precision is multiplied, grades rise, and each rater keeps the share `trained`
    of their bias. Raters and cases react each in their own way, by SD `varied`."""
    rng = np.random.default_rng(seed)
    severity, (slope, thresholds) = rng.standard_normal(cases), _raters(rng, raters, bias)
    usual, grades = np.array([-0.9, 0.0, 0.9]), {}
    for name, after in ("q (before)", 0), ("q (after)", 1):
        own = usual + (thresholds - usual) * trained**after - after * harshness
        grades[name] = _grades(
            name,
            rng,
            [f"c{i}" for i in range(cases)],
            severity + rng.normal(0, 2 * varied, cases),
            slope * precision**after * rng.lognormal(0, varied, raters),
            own + rng.normal(0, varied, (raters, 1)),
        )
    conditions = {name: ("q", name[3:-1]) for name in grades}
    truth = {("condition=after", "log_slope"): np.log(precision)}
    truth["condition=after", "harshness"] = harshness
    return Dataset("q", grades, conditions=conditions), truth


def described_panel(seed, patients=40, raters=10):
    """Juniors are harsher and less precise, experience sharpens, and age worsens a patient's two
    knees, which share half of the rest of their variance."""
    rng = np.random.default_rng(seed)
    age, patient = rng.normal(65, 10, patients), np.repeat(np.arange(patients), 2)
    shared, own = rng.normal(0, 0.5**0.5, patients), rng.normal(0, 0.5**0.5, 2 * patients)
    severity = (0.04 * (age - 65) + shared)[patient] + own
    junior, years = np.arange(raters) % 2, rng.uniform(0, 20, raters)
    slope, thresholds = _raters(rng, raters)
    slope *= np.exp(0.02 * (years - 10) - 0.4 * junior)
    cases = [f"k{i}" for i in range(2 * patients)]
    grades = _grades("q", rng, cases, severity, slope, thresholds - 0.5 * junior[:, None])
    about = {"group": np.array(["senior", "junior"], object)[junior], "years": years}
    dataset = Dataset(
        "q",
        {"q": grades},
        cases=pd.DataFrame({"age": age[patient]}, cases),
        patients={case: f"p{own}" for case, own in zip(cases, patient, strict=True)},
        raters=pd.DataFrame(about, [f"r{j}" for j in range(raters)]),
    )
    return dataset, {
        ("age", "severity"): 0.04,
        ("group=junior", "harshness"): 0.5,
        ("years", "harshness"): 0.0,
        ("group=junior", "log_slope"): -0.4,
        ("years", "log_slope"): 0.02,
    }


def two_visits(seed, patients=30, raters=4, sides=("left", "right")):
    """Each knee worsens by 0.5 on average. Also returns each one's true change."""
    rng = np.random.default_rng(seed)
    shape = patients, len(sides), 2
    spreads = {(patients, 1, 1): 0.5, (*shape[:2], 1): 0.35, (patients, 1, 2): 0.05, shape: 0.1}
    severity = sum(rng.normal(0, v**0.5, size) for size, v in spreads.items())
    severity[..., 1] += 0.5
    keys = [(f"p{p}", side, visit) for p in range(patients) for side in sides for visit in "12"]
    cases = [" ".join(key) for key in keys]
    dataset = Dataset(
        "q",
        {"q": _grades("q", rng, cases, severity.ravel(), *_raters(rng, raters))},
        patients={case: key[0] for case, key in zip(cases, keys, strict=True)},
        visits={case: key[2] for case, key in zip(cases, keys, strict=True)},
    )
    change = pd.Series(np.diff(severity).ravel(), [case[:-2] for case in cases[::2]])
    return dataset, {("visit=2", "severity"): 0.5}, change


def covered(fit, truth):
    """For each true effect, whether its interval holds it."""
    table = fit.effects.set_index(["term", "on"])
    return {key: table["low"][key] <= value <= table["high"][key] for key, value in truth.items()}
