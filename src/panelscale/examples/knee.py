"""A simulated study with the design of the knee paper, whose own data are not public.

The numbers below are ours. They were set so that ranges, agreement, r² and AUC come out near
those that the paper prints; they say nothing about real knees.
"""

import numpy as np
import pandas as pd

from panelscale.data import Comparisons, Floats, Grades, Indices, Scale
from panelscale.examples.files import format_judgements, format_simulated
from panelscale.simulation import simulate_comparisons

CREDIT = (
    "These data are simulated and say nothing about real knees. They follow the design of "
    "Pedersen et al. (2021), BMJ Open 11:e041793, whose own data are not public."
)
SEED = 2021
CASES, SURGEONS, PAIRS = 1087, 13, 17_207

WORDING = {
    "severity": "overall severity",
    "JSW": "narrowing of the medial joint space",
    "LJS": "narrowing of the lateral joint space",
    "MLS": "mediolateral subluxation",
    "PAC": "periarticular calcification",
    "OPM": "medial osteophytes",
    "PTS": "pointing of the tibial spines",
    "OPL": "lateral osteophytes",
    "ALG": "deviation from normal alignment",
    "FFL": "flattening of the femur",
    "TFL": "flattening of the tibia",
    "CYS": "cysts",
    "SST": "subchondral sclerosis of the tibia",
    "CCN": "chondrocalcinosis",
    "WGR": "wear grooves",
    "AVN": "avascular necrosis",
    "MET": "metal implant",
    "POP": "signs of a previous operation",
    "KL": "Kellgren–Lawrence grade",
    "Ahlback": "Ahlbäck grade",
}
# Judged in pairs. SD in logits, correlation with the underlying wear, coefficient for severity.
FEATURES = {
    "JSW": (2.6, 0.90, 0.50),
    "LJS": (1.9, -0.25, -0.10),
    "MLS": (0.9, 0.40, 0.20),
    "PAC": (0.9, 0.20, 0.15),
    "OPM": (2.2, 0.72, 0.25),
    "PTS": (2.0, 0.35, 0.0),
    "OPL": (2.1, 0.45, 0.10),
    "ALG": (2.0, 0.70, 0.20),
    "FFL": (2.4, 0.82, 0.30),
    "TFL": (2.4, 0.80, 0.30),
    "CYS": (0.9, 0.30, 0.15),
    "SST": (1.4, 0.45, 0.12),
}
# Present or absent. Share of cases, correlation with the underlying wear, coefficient.
SIGNS = {
    "CCN": (0.10, 0.0, 0.0),
    "WGR": (0.25, 0.65, 0.6),
    "AVN": (0.04, 0.15, 0.9),
    "MET": (0.03, 0.0, 0.7),
    "POP": (0.05, 0.0, 0.0),
}
UNEXPLAINED_SD = 0.9
# Cases in each consensus grade, as in the paper's table 2; then the SD, in logits, of what the
# system gets wrong about a case, and of each radiologist's own error.
SYSTEMS = {
    "KL": ((7, 62, 145, 807, 66), 0.5, 2.1),
    "Ahlback": ((60, 303, 413, 296, 12, 3), 0.7, 1.8),
}


def knee_truth(cases: int = CASES) -> pd.DataFrame:
    """By case: every feature, and the severity that they add up to."""
    rng = np.random.default_rng([SEED, 0])
    # Most knees on a waiting list are badly worn, and a few are close to normal.
    wear = (2 - rng.gamma(2, size=cases)) / np.sqrt(2)

    def follow_wear(correlation: float) -> Floats:
        return correlation * wear + np.sqrt(1 - correlation**2) * rng.standard_normal(cases)

    truth = pd.DataFrame(index=pd.Index([f"k{n:04}" for n in range(1, cases + 1)], name="case"))
    for name, (spread, correlation, _) in FEATURES.items():
        truth[name] = spread * follow_wear(correlation)
    for name, (share, correlation, _) in SIGNS.items():
        tendency = follow_wear(correlation)
        truth[name] = tendency > np.quantile(tendency, 1 - share)
    coefficients = [coefficient for *_, coefficient in (FEATURES | SIGNS).values()]
    truth["severity"] = truth.to_numpy(float) @ coefficients + rng.normal(0, UNEXPLAINED_SD, cases)
    return truth


def knee_files(times: int = 1) -> dict[str, bytes]:
    """The study's files, or those of a study so many `times` as large."""
    truth = knee_truth(times * CASES)
    rng = np.random.default_rng([SEED, 1])
    severity = truth["severity"]
    overall, _ = simulate_comparisons(
        severity, SURGEONS, pairs=times * PAIRS, lapses=0.005, seed=rng
    )
    features = [_compare_feature(truth[name], rng) for name in FEATURES]
    signs = [_spot_sign(truth[name], rng) for name in SIGNS]
    graded = {name: _grade(name, severity, rng) for name in SYSTEMS}
    consensus = pd.DataFrame({name: agreed for name, (_, agreed) in graded.items()}, truth.index)
    # A report is named after its first file, so knee.csv sorts before the others.
    return {
        "knee/knee.csv": format_judgements(overall),
        "knee/morphology.csv": format_judgements(*features),
        "knee/radiographs.csv": format_simulated(consensus.reset_index()),
        "knee/signs.csv": format_judgements(*signs),
        "knee/systems.csv": format_judgements(*(grades for grades, _ in graded.values())),
        "knee/wording.csv": format_simulated(
            pd.DataFrame(WORDING.items(), columns=["question", "wording"])
        ),
    }


def _compare_feature(feature: pd.Series, rng: np.random.Generator) -> Comparisons:
    return simulate_comparisons(feature, 2, 6, lapses=0.01, question=feature.name, seed=rng)[0]


def _spot_sign(present: pd.Series, rng: np.random.Generator) -> Grades:
    """Each assessor misses a sign one time in five, and hardly ever imagines one."""
    seen = rng.random((2, len(present))) < np.where(present, 0.8, 0.002)
    return _two_raters(present.name, Scale(("no", "yes")), present.index, seen.astype(np.int64))


def _grade(system: str, severity: pd.Series, rng: np.random.Generator) -> tuple[Grades, Indices]:
    """Two radiologists' grades, and their consensus, which lies between the two."""
    counts, system_sd, rater_sd = SYSTEMS[system]
    looks = severity.to_numpy() + rng.normal(0, system_sd, len(severity))
    seen = looks + rng.normal(0, rater_sd, (2, len(severity)))
    agreed = seen.mean(axis=0)
    cuts = np.sort(agreed)[np.cumsum(counts)[:-1] * len(severity) // CASES]
    scale = Scale(tuple(str(grade) for grade in range(len(counts))))
    grades = _two_raters(system, scale, severity.index, np.digitize(seen, cuts))
    return grades, np.digitize(agreed, cuts)


def _two_raters(question: str, scale: Scale, cases: pd.Index, grades: Indices) -> Grades:
    raters = np.repeat(["A", "B"], len(cases))
    return Grades.build(question, scale, np.tile(cases, 2), raters, grades.ravel())
