"""`panelscale simulate`."""

from pathlib import Path
from typing import Literal


def simulate(
    kind: Literal["grades", "comparisons", "both"] = "grades",
    /,
    *,
    cases: int = 60,
    raters: int = 5,
    grades: int = 4,
    raters_per_case: int | None = None,
    per_case: int = 20,
    pairs: int | None = None,
    shape: Literal["normal", "skewed", "bimodal"] = "normal",
    slope: float = 2.0,
    ambiguity: float = 0.0,
    spread: float = 2.0,
    lapses: float = 0.0,
    repeats: float = 0.0,
    seed: int = 0,
    out: Path = Path("simulated"),
) -> None:
    """Write a simulated study, and its truth in a folder truth/. No file is ever replaced.

    Parameters
    ----------
    kind
        What the raters give. With both, the same cases are graded and compared.
    cases
        How many cases.
    raters
        How many raters.
    grades
        How many grades the scale has.
    raters_per_case
        How many of the raters grade each case. Default: all.
    per_case
        How many comparisons each case is in.
    pairs
        An exact number of comparisons, instead of --per-case.
    shape
        How the true severities are distributed.
    slope
        How sharply a typical rater's grades follow severity. 0 is not at all.
    ambiguity
        How much cases differ in how hard they are to grade. Real panels show 0.2 to 1.
    spread
        The SD of the true severities in comparisons, in logits. 0 gives coin flips.
    lapses
        The share of judgements made at random.
    repeats
        The share of cases, or of pairs, that a rater is shown again.
    seed
        The same seed gives the same study.
    out
        The folder to write to.
    """
    import numpy as np

    from panelscale.examples.files import format_judgements, format_truth, write_new
    from panelscale.simulation import draw_severity, simulate_comparisons, simulate_grades
    from panelscale.simulation.truth import require

    require("seed", seed, 0)
    require("spread", spread, 0)
    rng = np.random.default_rng(seed)
    severity = draw_severity(cases, shape, rng)
    files: dict[str, bytes] = {}
    if kind != "comparisons":
        graded, truth = simulate_grades(
            severity,
            raters,
            grades,
            slope=slope,
            ambiguity=ambiguity,
            lapses=lapses,
            per_case=raters_per_case,
            repeats=repeats,
            seed=rng,
        )
        files |= {"grades.csv": format_judgements(graded), **format_truth("grades", truth)}
    if kind != "grades":
        compared, truth = simulate_comparisons(
            spread * severity,
            raters,
            per_case,
            pairs=pairs,
            lapses=lapses,
            repeats=repeats,
            seed=rng,
        )
        files |= {"pairs.csv": format_judgements(compared), **format_truth("pairs", truth)}
    print("Wrote simulated data:", ", ".join(map(str, write_new(files, out))))
    print(f"Next: panelscale analyze {out}")
