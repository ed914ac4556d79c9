"""`panelscale plan`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from panelscale.cli.reading import AS_THEY_COME, Reading
from panelscale.errors import InputError, list_some

Assumed = Parameter(group="Assumptions, where there is no pilot")


@Parameter(name="*", group="For a kappa, an ICC or an AUC", negative=())
@dataclass(frozen=True, kw_only=True)
class Expected:
    """Parameters
    ----------
    kappa
        The kappa that you expect. Plans the cases and raters for its --interval, or for --power.
    icc
        The same for the ICC(2,1) of a measurement.
    auc
        The same for the raters' mean AUC.
    difference
        By how much the other condition or group is expected to be higher.
    margin
        Plan to show non-inferiority: that the other is not lower by this much.
    power
        The wanted chance of showing that. Default: 0.8.
    between
        Conditions, read by the same raters (the default); or two groups of raters.
    weighted
        The kappa gives credit for a near miss.
    prevalence
        The share of positive cases. Default: 0.5.
    disparity
        How much raters differ, as the SD of their log precision. Default: 0.3.
    variation
        How much one rater's log precision varies between conditions. Default: 0.1.
    correlation
        Of how a case looks in the two conditions. Default: 0.7.
    """

    kappa: float | None = None
    icc: float | None = None
    auc: float | None = None
    difference: float | None = None
    margin: float | None = None
    power: float | None = None
    between: Literal["conditions", "groups"] | None = None
    weighted: bool | None = None
    prevalence: float | None = None
    disparity: float | None = None
    variation: float | None = None
    correlation: float | None = None


NOTHING_EXPECTED = Expected()


def plan(
    *pilot: Annotated[Path, Parameter(name="PILOT")],
    kind: Literal["pairs", "grades"] | None = None,
    question: str | None = None,
    cases: int | None = None,
    reliability: float | None = None,
    interval: float | None = None,
    per_case: int | None = None,
    raters: int | None = None,
    hours: float | None = None,
    above: float | None = None,
    pairing: Literal["random", "adaptive"] | None = None,
    seconds: float | None = None,
    spread: Annotated[float | None, Assumed] = None,
    lapses: Annotated[float | None, Assumed] = None,
    grades: Annotated[int | None, Assumed] = None,
    slope: Annotated[float | None, Assumed] = None,
    shape: Annotated[Literal["normal", "skewed", "bimodal"] | None, Assumed] = None,
    simulations: int | None = None,
    dask: str | None = None,
    seed: int = 0,
    out: Path = Path("plan-results"),
    expected: Expected = NOTHING_EXPECTED,
    reading: Reading = AS_THEY_COME,
) -> None:
    """Work out how many cases, raters and comparisons a study needs, by simulating it.

    Parameters
    ----------
    pilot
        The tables or folder of an earlier study, whose cases and raters are like those planned.
    kind
        What the raters will give. Default: what the pilot has, or else pairs.
    question
        Which of the pilot's questions to plan for.
    cases
        How many cases the study will have. Default: 100; for a kappa, ICC or AUC, enough.
    reliability
        The wanted squared correlation of estimated with true severities. Default: 0.9.
    interval
        The wanted mean width of a case's 95% interval: logits for pairs, SDs for grades. Or the
        whole width of that of a kappa, an ICC or an AUC, where the default is 0.2.
    per_case
        Instead of a target, forecast this many comparisons, or raters, for each case.
    raters
        How many raters share the work. Default: as many as it needs.
    hours
        The raters' hours in all; the plan then says how many cases they allow.
    above
        The share of cases above the decision line. Default: 0.5.
    pairing
        How pairs will be chosen. Default: random.
    seconds
        The time for one judgement. Default: the pilot's, or 6 a pair and 15 a grade.
    spread
        Pairs: the SD of the true severities, in logits. Default: 2.
    lapses
        Pairs: the share of answers given at random. Default: 0.03.
    grades
        Grades: how many the scale has. Default: 4; 2 for an unweighted kappa; 5 for an AUC.
    slope
        Grades: how sharply a typical rater's grades follow severity. Default: 2.
    shape
        How the true severities are distributed. Default: normal. Also for a pilot of grades.
    simulations
        How many times each design is simulated. Default: 20, and up to 100 for few cases; for a
        kappa, an ICC or an AUC, 400 for an interval and 1,000 for power.
    dask
        The address of a Dask scheduler to simulate on, instead of this computer's cores.
    seed
        The same options and seed give the same plan.
    out
        The folder for the report, figure and table.
    """
    from panelscale.cli.reuse import check_out

    check_out(out, "plan")
    if not pilot and (question or reading.options != AS_THEY_COME.options):
        raise InputError(
            "--question and the options for tables apply to a pilot, and none is named."
        )
    shared = _given(
        cases=cases,
        raters=raters,
        interval=interval,
        grades=grades,
        simulations=simulations,
        dask=dask,
        seed=seed,
    )
    own = _given(
        kind=kind,
        reliability=reliability,
        per_case=per_case,
        hours=hours,
        above=above,
        pairing=pairing,
        spread=spread,
        lapses=lapses,
        slope=slope,
        shape=shape,
        seconds=seconds,
    )
    if expected == NOTHING_EXPECTED:
        _plan_effort(pilot, question, reading, out, shared | own)
    elif foreign := ["the pilot"] * bool(pilot) + [f"--{name}".replace("_", "-") for name in own]:
        raise InputError(
            f"Leave out {list_some(foreign)}: a plan for a kappa, an ICC or an AUC rests on the "
            "value that you expect."
        )
    else:
        _plan_size(out, shared | _given(**vars(expected)))


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _plan_effort(
    pilot: tuple[Path, ...],
    question: str | None,
    reading: Reading,
    out: Path,
    options: dict[str, Any],
) -> None:
    from panelscale.cli.reuse import fit_question, read_question, save_chapter
    from panelscale.design.plan.planning import plan_study
    from panelscale.report.plan import chapter

    fit, simulated, seed = None, False, options["seed"]
    if pilot:
        dataset, question = read_question(pilot, question, seed=seed, **reading.options)
        fit, simulated = (
            fit_question(dataset, question, options.get("kind"), seed),
            dataset.simulated,
        )
    planned = plan_study(fit, **options)
    print(planned, flush=True)
    save_chapter(
        out,
        "plan",
        "Study plan",
        chapter(planned),
        {"designs.csv": planned.designs},
        summary={"seed": seed, **planned.summary},
        notes=planned.notes,
        simulated=simulated,
    )


def _plan_size(out: Path, options: dict[str, Any]) -> None:
    from panelscale.cli.reuse import save_chapter
    from panelscale.design.sample_size.planning import plan_sample_size
    from panelscale.report.sample_size import chapter

    planned = plan_sample_size(**options)
    print(planned, flush=True)
    tables, summary = {"designs.csv": planned.designs}, {"seed": options["seed"], **planned.summary}
    save_chapter(out, "plan", "Study plan", chapter(planned), tables, summary=summary)
