"""`panelscale analyze`."""

import atexit
import gc
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from panelscale.cli.reading import AS_THEY_COME, Reading
from panelscale.errors import InputError
from panelscale.progress import say

UNFINISHED = 3

Model = Parameter(group="Analysis")


def analyze(
    *sources: Annotated[Path, Parameter(name="FILE")],
    example: Literal["hip", "knee", "wrist"] | None = None,
    out: Path | None = None,
    seed: int = 0,
    full: Annotated[bool, Parameter(negative=())] = False,
    decision_at: Annotated[list[str] | None, Model] = None,
    model: Annotated[Literal["robust", "plain"], Model] = "robust",
    prior: Annotated[Literal["pooled", "paper"], Model] = "pooled",
    repeats: Annotated[Literal["shared", "separate"], Model] = "shared",
    method: Annotated[Literal["bayes", "map", "mle"], Model] = "bayes",
    outcome: Annotated[str | None, Model] = None,
    explain: Annotated[Literal["corrected", "paper"], Model] = "corrected",
    resolve: Annotated[list[str] | None, Model] = None,
    outside: Annotated[list[str] | None, Model] = None,
    compare: Annotated[list[str] | None, Model] = None,
    candidate: Annotated[list[str] | None, Model] = None,
    margin: Annotated[float | None, Model] = None,
    adjust: Annotated[list[str] | None, Model] = None,
    merge: Annotated[list[str] | None, Model] = None,
    total: Annotated[list[str] | None, Model] = None,
    reading: Reading = AS_THEY_COME,
) -> int:
    """Run every analysis that the data allow, and write a report.

    Parameters
    ----------
    sources
        Tables of grades, comparisons or cases; a folder of them; or a study's folder.
    example
        Analyse a built-in example instead of files.
    out
        The folder for the results. By default NAME-results, after the first file.
    seed
        The same input and seed give the same output.
    full
        Give every question a full chapter, however many there are, with every figure.
    decision_at
        [QUESTION=]GRADE: the lowest grade that changes the treatment.
    model
        For grades. The robust model lets cases differ in ambiguity, and raters slip.
    prior
        The prior on the raters, for grades. The paper's implies the plain model.
    repeats
        Whether a case shown twice has one severity, or each showing its own.
    method
        How comparisons are fitted.
    outcome
        The question that the others explain. By default the only pair question, or "severity".
    explain
        Whether the explanation allows for noise in the features.
    resolve
        QUESTION=any: a yes/no feature is present if any rater saw it.
    outside
        A column of the table of cases to relate to severity, but not to explain it with.
    compare
        Q1,Q2: test whether raters agree more on one question, such as a classification.
    candidate
        A rater, such as an AI model, to judge against the panel and keep out of it.
    margin
        The largest loss that would not matter, such as 0.05, for a test of non-inferiority.
    adjust
        A column of the table of cases, such as age, whose effect on severity is to be modelled.
    merge
        [QUESTION=]NEW=OLD+OLD: count several grades or categories as one, as in A=A1+A2+A3.
    total
        NAME=Q1+Q2+Q3: also analyse the sum of these questions' scores.
    """
    _collect_garbage_rarely()
    from panelscale.analysis.folder import check_destination
    from panelscale.analysis.options import Options
    from panelscale.analysis.result import COMMAND, MAIN_FILES
    from panelscale.analysis.running import run
    from panelscale.analysis.sources import gather

    options = Options(
        example=example,
        seed=seed,
        full=full,
        decision_at=decision_at,
        model=model,
        prior=prior,
        repeats=repeats,
        method=method,
        outcome=outcome,
        explain=explain,
        resolve=resolve,
        outside=outside or (),
        compare=compare or (),
        candidate=candidate or (),
        margin=margin,
        adjust=adjust or (),
        merge=merge or (),
        total=total or (),
        **reading.options,
    )
    dataset = gather(sources, options)
    folder = out or Path(f"{example or sources[0].resolve().stem}-results")
    if folder.resolve() in [source.resolve() for source in sources]:
        raise InputError(f"{folder} is input, so results cannot go there. Choose another --out.")
    check_destination(folder, COMMAND, MAIN_FILES)
    print(*dataset.notes, sep="\n", flush=True)

    analysis = run(dataset, options)
    report = analysis.save(folder)
    print(f"\n{analysis}\n\nThe full report is {report}", flush=True)
    for warning in analysis.warnings:
        say(f"Warning: {warning}")
    finished = analysis.converged and not any(part.too_large for part in analysis.parts)
    return 0 if finished else UNFINISHED


def _collect_garbage_rarely() -> None:
    """Searching the libraries' many objects again and again would take a tenth of the run."""
    gc.set_threshold(100_000, 50)
    atexit.register(gc.freeze)
