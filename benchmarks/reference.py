"""How well one new case is placed on the knee study's scale, and how quickly."""

import time

import numpy as np

from benchmarks.measure import state
from panelscale.comparisons.fit import fit_comparisons
from panelscale.reference.anchors import Answer
from panelscale.reference.building import build_reference
from panelscale.reference.placing import describe_answers
from panelscale.reference.sitting import Sitting
from panelscale.simulation import answer_pairs, draw_severity, simulate_comparisons

SPREAD, LAPSES, STUDIES, NEW_CASES = 3.5, 0.02, 3, 400


def place(reference, true_anchors, severity, comparisons, adaptive, rng):
    """The result for one new case, judged by a simulated rater."""
    among = np.arange(len(true_anchors))
    if adaptive:
        sitting = Sitting(reference.anchors, among, comparisons)
        while turn := sitting.next_turn():
            won = answer_pairs(severity - true_anchors[[turn.anchor]], LAPSES, rng)[0]
            sitting.history.append((turn, bool(won) == turn.new_on_left))
        return describe_answers(reference, sitting.answers)
    opponents = rng.choice(among, comparisons, replace=False)
    scores = answer_pairs(severity - true_anchors[opponents], LAPSES, rng)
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


def main():
    start = time.process_time()
    for shape in ("normal", "skewed"):
        measure(shape)
    choices = 2 * STUDIES * (NEW_CASES + 50) * 12
    state("choosing an opponent, at most, ms", 1000 * (time.process_time() - start) / choices)


if __name__ == "__main__":
    main()
