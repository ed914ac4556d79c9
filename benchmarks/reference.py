"""How well one new case is placed on the knee study's scale, and how quickly."""

import time

import numpy as np

from benchmarks.measure import state
from panelscale.comparisons.fit import fit_comparisons
from panelscale.families.choice import Choice
from panelscale.grades.fit import fit_grades
from panelscale.reference.anchors import Answer
from panelscale.reference.building import build_reference
from panelscale.reference.placing import describe_answers, place_cases
from panelscale.reference.turns import Turns
from panelscale.simulation import draw_severity, simulate_comparisons, simulate_grades

SPREAD, LAPSES, STUDIES, NEW_CASES = 3.5, 0.02, 3, 400


def place(reference, true_anchors, severity, comparisons, adaptive, rng):
    """The result for one new case, judged by a simulated rater."""
    among = np.arange(len(true_anchors))
    if adaptive:
        turns = Turns(reference.anchors, among, comparisons)
        while turn := turns.next_turn():
            won = Choice(LAPSES).simulate(severity - true_anchors[[turn.anchor]], rng)[0]
            turns.history.append((turn, bool(won) == turn.new_on_left))
        return describe_answers(reference, turns.answers)
    opponents = rng.choice(among, comparisons, replace=False)
    scores = Choice(LAPSES).simulate(severity - true_anchors[opponents], rng)
    return describe_answers(reference, list(map(Answer, opponents, scores)))


def measure(shape):
    errors, covered, caught = {12: [], 32: []}, [], []
    for seed in range(STUDIES):
        rng = np.random.default_rng(seed)
        old, new = np.split(SPREAD * draw_severity(1087 + NEW_CASES, shape, rng), [1087])
        pairs, truth = simulate_comparisons(old, 13, pairs=17207, lapses=LAPSES, seed=rng)
        reference = build_reference(fit_comparisons(pairs))
        anchors = truth.severity[list(reference.anchors.names)].to_numpy()
        for severity in new - old.mean():
            for count in errors:
                row = place(reference, anchors, severity, count, count == 12, rng)
                errors[count].append(row["severity"] - severity)
                if count == 12:
                    covered.append(row["low"] <= severity <= row["high"])
        for distance in np.linspace(0, 2 * SPREAD, 25):
            for severity in (anchors.min() - distance, anchors.max() + distance):
                row = place(reference, anchors, severity, 12, True, rng)
                caught.append(row["low"] <= severity <= row["high"] or "may lie" in row["flags"])
    rms = {count: np.sqrt(np.mean(np.square(values))) for count, values in errors.items()}
    state(f"{shape}: error after 32 random comparisons, logits", rms[32])
    state(f"{shape}: error after 12 adaptive comparisons, logits", rms[12], at_most=rms[32])
    state(f"{shape}: coverage after 12 adaptive comparisons", np.mean(covered), at_least=0.9)
    state(f"{shape}: cases beyond the ends covered or flagged", np.mean(caught), at_least=0.9)


def measure_grades(shape):
    """Three of eight calibrated raters grade each new case."""
    covered = []
    for seed in range(STUDIES):
        rng = np.random.default_rng(seed)
        severity = draw_severity(200 + NEW_CASES, shape, rng)
        # The scale's origin and unit are those of the cases that it was made from.
        old, new = np.split((severity - severity[:200].mean()) / severity[:200].std(), [200])
        grades, truth = simulate_grades(old, 8, 5, seed=rng)
        raters = {"slope": truth.raters["slope"].to_numpy(), "thresholds": truth.threshold}
        opinions, truth = simulate_grades(new, 8, 5, per_case=3, seed=rng, **raters)
        table = place_cases(build_reference(fit_grades(grades)), opinions).severity
        covered += list(truth.severity.between(table["low"], table["high"]))
    state(f"{shape}: coverage after 3 grades", np.mean(covered), at_least=0.9)


def main():
    start = time.process_time()
    for shape in ("normal", "skewed"):
        measure(shape)
    choices = 2 * STUDIES * (NEW_CASES + 50) * 12
    state("choosing an opponent, at most, ms", 1000 * (time.process_time() - start) / choices)
    for shape in ("normal", "skewed"):
        measure_grades(shape)


if __name__ == "__main__":
    main()
