"""`panelscale plan`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from panelscale.cli.reading import AS_THEY_COME, Reading
from panelscale.errors import InputError

Assumed = Parameter(group="Assumptions, where there is no pilot")


def plan(
    *pilot: Annotated[Path, Parameter(name="PILOT")],
    kind: Literal["pairs", "grades"] | None = None,
    question: str | None = None,
    cases: int = 100,
    reliability: float | None = None,
    interval: float | None = None,
    per_case: int | None = None,
    raters: int | None = None,
    hours: float | None = None,
    above: float = 0.5,
    pairing: Literal["random", "adaptive"] = "random",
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
        How many cases the study will have.
    reliability
        The wanted squared correlation of estimated with true severities. Default: 0.9.
    interval
        The wanted mean width of a case's 95% interval: logits for pairs, SDs for grades.
    per_case
        Instead of a target, forecast this many comparisons, or raters, for each case.
    raters
        How many raters share the work. Default: as many as it needs.
    hours
        The raters' hours in all; the plan then says how many cases they allow.
    above
        The share of cases above the decision line.
    pairing
        How pairs will be chosen.
    seconds
        The time for one judgement. Default: the pilot's, or 6 a pair and 15 a grade.
    spread
        Pairs: the SD of the true severities, in logits. Default: 2.
    lapses
        Pairs: the share of answers given at random. Default: 0.03.
    grades
        Grades: how many the scale has. Default: 4.
    slope
        Grades: how sharply a typical rater's grades follow severity. Default: 2.
    shape
        How the true severities are distributed. Default: normal. Also for a pilot of grades.
    simulations
        How many times each design is simulated. Default: 20, and up to 100 for few cases.
    dask
        The address of a Dask scheduler to simulate on, instead of this computer's cores.
    seed
        The same options and seed give the same plan.
    out
        The folder for the report, figure and table.
    """
    from panelscale.cli.reuse import check_out, fit_question, read_question, save_chapter
    from panelscale.design.plan.planning import plan_study
    from panelscale.report.plan import chapter

    check_out(out, "plan")
    fit, simulated = None, False
    if pilot:
        dataset, question = read_question(pilot, question, seed=seed, **reading.options)
        fit, simulated = fit_question(dataset, question, kind, seed), dataset.simulated
    elif question or reading.options != AS_THEY_COME.options:
        raise InputError(
            "--question and the options for tables apply to a pilot, and none is named."
        )
    planned = plan_study(
        fit,
        kind=kind,
        cases=cases,
        reliability=reliability,
        interval=interval,
        per_case=per_case,
        raters=raters,
        hours=hours,
        above=above,
        pairing=pairing,
        spread=spread,
        lapses=lapses,
        grades=grades,
        slope=slope,
        shape=shape,
        seconds=seconds,
        simulations=simulations,
        dask=dask,
        seed=seed,
    )
    print(planned, flush=True)
    tables = {"designs.csv": planned.designs}
    save_chapter(
        out,
        "plan",
        "Study plan",
        chapter(planned),
        tables,
        summary={"seed": seed, **planned.summary},
        notes=planned.notes,
        simulated=simulated,
    )
