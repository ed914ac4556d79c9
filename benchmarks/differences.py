"""Whether differences, accuracy, candidates and their plans keep their promises, and how fast."""

import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from distributed import LocalCluster

import panelscale as ps
from benchmarks.commands import run
from benchmarks.measure import best_time, state
from panelscale.agreement.jackknife import leave_out
from panelscale.agreement.ratings import Ratings
from panelscale.agreement.within import within_overall
from panelscale.differences.sampling import Spread, jackknife
from panelscale.report.contrasts import is_shown
from tests.readers import CUTS, graded, look, record, study

STUDIES = 2000
MEASURES = ["fleiss_kappa", "alpha_ordinal", "icc_2_1"]


def two_sides(rng, cases, raters, design, gain=1.0, varied=True, slope=1.5):
    """Raters differ in skill and harshness. If `varied`, cases and raters also change with the
    condition. Returns each side's looks, and the numbers of its first case and rater."""
    normal, change = rng.standard_normal, 1.0 * varied
    severity, skill, harshness = normal(cases), 0.4 * normal(raters), 0.3 * normal(raters)
    for side in (0, 1):
        if design == "other cases":
            severity = normal(cases)
        if design == "groups":
            skill, harshness, change = 0.4 * normal(raters), 0.3 * normal(raters), 0.0
        slopes = slope * gain**side * np.exp(skill + 0.25 * change * normal(raters))
        own = severity + 0.3 * change * normal(cases), harshness + 0.15 * change * normal(raters)
        first = side * cases * (design == "other cases"), side * raters * (design == "groups")
        yield look(own[0], slopes, rng, own[1]), *first


def share_found(studies, *design, **options):
    """By measure, how often each test finds a difference."""
    rng, found = np.random.default_rng(1), []
    for _ in range(studies):
        sides = []
        for looks, first_case, first_rater in two_sides(rng, *design, **options):
            case, rater = np.divmod(np.arange(looks.size), looks.shape[1])
            ratings = Ratings(case, rater, np.digitize(looks, CUTS).ravel(), 4)
            numbers = case + first_case, rater + first_rater
            sides.append(jackknife(partial(leave_out, ratings, MEASURES), *numbers))
        for name in MEASURES:
            first, second = (side[name] for side in sides)
            spread, gap = Spread.of(first, second), first.value - second.value
            found.append(
                (name, spread.for_agreement().p(gap) < 0.05, spread.patients.p(gap) < 0.05)
            )
    return pd.DataFrame(found, columns=["measure", "ours", "usual"]).groupby("measure").mean()


def false_alarms():
    # The largest panels come nearest to the limit, so their rate is measured more finely.
    for cases, raters, times in ((30, 3, 1), (200, 3, 1), (60, 6, 1), (200, 12, 5)):
        for design in ("conditions", "other cases", "groups"):
            found = share_found(times * STUDIES, cases, raters, design)
            what = f"{cases} × {raters}, {design}: false differences, worst measure"
            state(what, found["ours"].max(), at_most=0.06)
            state("  by the usual test", found["usual"].max())


def other_shapes():
    """False differences through the public functions, on designs that are not so tidy."""

    def conditions(rng, cases, raters, make, **known):
        sides = [looks for looks, *_ in two_sides(rng, cases, raters, "conditions", slope=2.0)]
        return study(*(make(own, f"q ({n})") for n, own in enumerate(sides)), **known)

    def rare(rng):
        return conditions(rng, 60, 5, lambda looks, name: record(looks > 1.3, name, 2))

    def gaps(rng):
        def make(looks, name):
            kept = rng.random(looks.shape) < np.linspace(0.3, 1, looks.shape[1])
            return record(np.where(kept, np.digitize(looks, CUTS), np.nan), name)

        return conditions(rng, 80, 8, make)

    def measured(rng):
        return conditions(rng, 40, 5, lambda looks, name: record(looks, name, 0))

    def repeated(rng):
        def make(looks, name):
            return graded(looks[..., None] + 0.4 * rng.normal(size=(*looks.shape, 2)), name)

        return conditions(rng, 40, 5, make)

    def diagnosed(cases, raters, size, rng):
        whose = np.arange(cases) // size
        sick = (np.arange(cases) // size) % 5 < 2
        skill = rng.lognormal(0, 0.3, raters) * rng.lognormal(0, 0.15, (2, 1, raters))
        shared = rng.normal(size=(2, cases, 1))[:, whose] + rng.normal(size=(cases, 1))
        looks = 1.5 * sick[:, None] - 0.7 + shared / 2 + rng.normal(size=(2, cases, raters)) / skill
        return study(*map(graded, looks, ["q (a)", "q (b)"]), truth=1 * sick, patients=whose)

    agreement = partial(ps.compare_agreement, copies={})
    for what, draw, compare, measure in (
        ("a sign in one case of eight", rare, agreement, "fleiss_kappa"),
        ("a third of the grades missing", gaps, agreement, "alpha_ordinal"),
        ("measurements", measured, agreement, "icc_2_1"),
        ("within raters", repeated, agreement, "within_kappa_quadratic"),
        ("AUC, 30 × 3", partial(diagnosed, 30, 3, 1), ps.measure_accuracy, "auc"),
        ("AUC, 200 × 12", partial(diagnosed, 200, 12, 1), ps.measure_accuracy, "auc"),
        ("AUC, 25 patients × 4 × 5", partial(diagnosed, 100, 5, 4), ps.measure_accuracy, "auc"),
    ):
        rng = np.random.default_rng(0)
        tables = (compare(draw(rng)).contrasts[0].differences for _ in range(STUDIES // 2))
        rows = [table.set_index("measure").loc[measure] for table in tables]
        state(f"{what}: false differences", np.mean([*map(is_shown, rows)]), at_most=0.06)
        state("  by p alone", np.mean([row["p"] < 0.05 for row in rows]), at_most=0.06)


def power():
    for slope, varied in ((1.0, False), (2.0, False), (1.0, True), (2.0, True)):
        found = share_found(500, 80, 7, "conditions", gain=2.0, varied=varied, slope=slope)["ours"]
        what = f"80 × 7, slope {slope:g} doubled{', gains varied' * varied}: found by"
        state(f"{what} alpha_ordinal", found["alpha_ordinal"], at_least=0.75)
        state(f"{what} fleiss_kappa", found["fleiss_kappa"])


def coverage(what, tables, truth):
    inside = pd.concat(
        [(t["low"] <= truth[t.index]) & (truth[t.index] <= t["high"]) for t in tables]
    )
    shares = inside.groupby(level=0).mean()
    state(f"{what}: least coverage ({shares.idxmin()})", shares.min(), at_least=0.92)
    state(f"{what}: most coverage ({shares.idxmax()})", shares.max(), at_most=0.98)


def clustered():
    """A patient's cases are alike in severity, in how hard they are, and to each rater."""
    rng = np.random.default_rng(0)

    def draw(patients, size):
        """By what they are of, the tables of intervals from one study with two readings."""
        whose = np.arange(patients * size) // size
        severity = 0.84 * rng.normal(size=patients)[whose] + 0.55 * rng.normal(size=len(whose))
        errors = rng.normal(size=(patients, 4, 2))[whose] + rng.normal(size=(len(whose), 4, 2))
        hard = rng.lognormal(-1, 0.3, (patients, 1, 1))[whose]
        sick = 1 * (severity + 0.4 * rng.normal(size=patients)[whose] > 0)
        data = study(graded(severity[:, None, None] + hard * errors), patients=whose, truth=sick)
        means = ps.measure_accuracy(data).accuracy.query("rater == ''").set_index("measure")
        return {
            "between raters": ps.measure_agreement(data.grades["q"], copies=[]),
            "within raters": within_overall(data.grades["q"]),
            "mean accuracy": means.loc[["auc", "sensitivity", "specificity"]],
        }

    truths = {what: table["value"].dropna() for what, table in draw(100_000, 1).items()}
    for patients, size in ((20, 6), (40, 2), (60, 4)):
        studies = [draw(patients, size) for _ in range(600)]
        for what, truth in truths.items():
            tables = [own[what].loc[truth.index] for own in studies]
            coverage(f"{patients} patients × {size} cases, {what}", tables, truth)


def candidates():
    rng = np.random.default_rng(0)

    def draw(patients, size, members, disparity):
        whose = np.arange(patients * size) // size
        severity = (rng.normal(size=patients)[whose] + rng.normal(size=len(whose))) / np.sqrt(2)
        slopes = np.r_[1.5, 2 * rng.lognormal(0, disparity, members)]
        looks = look(severity, slopes, rng, np.r_[0, rng.normal(0, disparity / 2, members)])
        data = study(graded(looks), patients=whose)
        return ps.judge_candidate(data, "0", copies={}).table.set_index("measure")

    for disparity, designs in ((0, [(60, 1, 4), (25, 4, 5)]), (0.3, [(60, 1, 4), (100, 2, 8)])):
        truth = pd.concat([draw(400, 1, 40, disparity)["difference"] for _ in range(25)])
        for design in designs:
            tables = [draw(*design, disparity) for _ in range(400)]
            what = "candidate, {} patients × {} cases × {} members".format(*design)
            coverage(f"{what}, disparity {disparity}", tables, truth.groupby(level=0).mean())


def plans():
    """Each planned design is run again, from other seeds, through the public functions."""
    for options in (
        {"kappa": 0.45, "difference": 0.2, "raters": 6},
        {"icc": 0.6, "difference": 0.2, "raters": 12, "between": "groups"},
        {"auc": 0.8, "difference": 0.08, "raters": 5},
    ):
        plan, rng, found = ps.plan_sample_size(**options), np.random.default_rng(99), []
        readers, strengths = plan.readers, plan.readers.strengths()
        levels = 0 if "icc" in options else readers.grades
        for _ in range(1000):
            sides, positive = readers.draw(strengths, plan.cases, plan.raters, rng)
            apart = plan.raters * (readers.between == "groups")
            first = record(sides[0], "q (a)", levels, "auc" in options)
            second = record(sides[1], "q (b)", levels, "auc" in options, first_rater=apart)
            compare = (
                ps.measure_accuracy
                if "auc" in options
                else partial(ps.compare_agreement, copies={})
            )
            found.append(
                compare(study(first, second, truth=1 * positive)).contrasts[0].primary["high"] < 0
            )
        gap = abs(np.mean(found) - plan.forecast["power"])
        state(
            f"{options}, {plan.cases} cases: gap between planned and reached power",
            gap,
            at_most=0.05,
        )
    with LocalCluster(n_workers=2, host="127.0.0.1", dashboard_address=None) as cluster:
        shared = ps.plan_sample_size(**options, dask=cluster.scheduler_address)
    state("the last plan is the same on Dask", shared.designs.equals(plan.designs), at_least=1)


def speed():
    def make(cases):
        rng = np.random.default_rng(0)
        sides = [looks for looks, *_ in two_sides(rng, cases, 20, "conditions")]
        truth = 1 * (sides[0].mean(axis=1) + rng.normal(size=cases) > 0)
        return study(*map(graded, sides, ["q (a)", "q (b)"]), groups="ab" * 10, truth=truth)

    def seconds(data):
        def work():
            return ps.compare_agreement(data).tables, ps.measure_accuracy(data).tables

        return best_time(work, 2, time.process_time)

    data = make(1000)
    ps.fit_grades(ps.simulate_grades(15, 3)[0])
    fits = best_time(lambda: [*map(ps.fit_grades, data.grades.values())], 1, time.process_time)
    state("1,000 × 20 × 2 conditions, 2 groups: CPU seconds", small := seconds(data))
    state("  as a share of the fits", small / fits, at_most=1)
    state("  ten times the cases, as a multiple", seconds(make(10_000)) / small, at_most=15)


def whole_commands():
    """Each kind of study at a usual size, as the least CPU time of three runs."""
    rng = np.random.default_rng(0)
    sides = [looks for looks, *_ in two_sides(rng, 50, 6, "conditions")]
    first, second = (graded(looks).to_frame().drop(columns="reading") for looks in sides)
    truth = 1 * (sides[0].mean(axis=1) + rng.normal(size=50) > 0)
    tables = {
        "conditions": (pd.concat([first.assign(condition="a"), second.assign(condition="b")]),),
        "groups": (first.assign(group=np.tile([*"aaabbb"], 50)),),
        "two classifications": (
            pd.concat([first.assign(question="a"), second.assign(question="b")]),
            *("--compare", "a,b"),
        ),
        "a truth and a candidate": (first.assign(truth=truth.repeat(6)), "--candidate", "0"),
    }
    with TemporaryDirectory() as name:
        folder = Path(name)

        def seconds(*arguments):
            return min(run(folder, *arguments).cpu_seconds for _ in range(3))

        state("hip example: CPU seconds", hip := seconds("--example", "hip"))
        state("wrist example, times that", seconds("--example", "wrist") / hip, at_most=2)
        for what, (table, *options) in tables.items():
            table.to_csv(folder / "grades.csv", index=False)
            state(f"50 × 6, {what}, times that", seconds("grades.csv", *options) / hip, at_most=2)


def main():
    promises = false_alarms, other_shapes, power, clustered, candidates, plans
    parts = {part.__name__: part for part in (*promises, speed, whole_commands)}
    for name in sys.argv[1:] or parts:
        parts[name]()


if __name__ == "__main__":
    main()
