"""`panelscale reference`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from panelscale.cli.reading import AS_THEY_COME, Reading
from panelscale.errors import InputError, list_some
from panelscale.progress import say

if TYPE_CHECKING:
    from panelscale.data import Dataset
    from panelscale.reference.record import Reference


def reference(
    *sources: Annotated[Path, Parameter(name="FILE")],
    example: Literal["hip", "knee"] | None = None,
    question: str | None = None,
    grade: str | None = None,
    prompt: str | None = None,
    pictures: bool = True,
    seed: int = 0,
    out: Path | None = None,
    reading: Reading = AS_THEY_COME,
) -> None:
    """Save a fitted scale as one file, to place new cases on later.

    Parameters
    ----------
    sources
        Tables of comparisons or grades, and of cases; a folder of them; or a study's folder.
    example
        Use a built-in example instead of files.
    question
        The question whose scale is saved, if there are several.
    grade
        The grade question, or the column of the table of cases, to match with the comparisons.
    prompt
        What to ask when a new picture is compared. Default: the study's own words.
    pictures
        Save the anchors' pictures, if there are any.
    seed
        The same input and seed give the same file.
    out
        The file to write. By default NAME-reference.zip, after the first file.
    """
    from panelscale.cli.reuse import fit_question, read_question
    from panelscale.reference.building import build_reference
    from panelscale.reference.file import check_target

    dataset, question = read_question(
        sources, question, example=example, seed=seed, **reading.options
    )
    path = out or Path(f"{example or sources[0].resolve().stem}-reference.zip")
    check_target(path)
    kinds = {"pairs": dataset.comparisons, "grades": dataset.grades}
    built = build_reference(
        *(fit_question(dataset, question, kind, seed) for kind in kinds if question in kinds[kind]),
        pictures=dataset.pictures if pictures else None,
        simulated=dataset.simulated,
    )
    built = _with_protocol(_with_grades(built, dataset, grade), sources)
    built = replace(built, prompt=prompt or built.prompt)
    built.save(path)
    print(f"{built}\n\nSaved as {path}\nNext: panelscale place {path} FILE")


def _with_grades(built: "Reference", dataset: "Dataset", grade: str | None) -> "Reference":
    """Grades that were asked for must fit. Of others, a note says why they are not used."""
    from panelscale.reference.building import match_grades

    gradings = _gradings(dataset)
    # Any other column may be a grade or an age, so it is used only when it is named.
    choices = dict(() if dataset.cases is None else dataset.cases.items()) | gradings
    if grade in choices:
        return match_grades(built, choices[grade])
    if grade is not None:
        known = list_some(choices, 30) or "none"
        raise InputError(f"--grade is '{grade}', but the grades and columns here are: {known}.")
    if not (built.anchors and choices):
        return built
    reason = f"To give new cases a grade, choose a --grade among {list_some(choices, 30)}."
    if built.question in gradings or len(gradings) == 1:
        try:
            return match_grades(built, gradings.get(built.question, next(iter(gradings.values()))))
        except InputError as error:
            reason = str(error)
    say(f"No grades are matched. {reason}")
    return built


def _gradings(dataset: "Dataset") -> dict[str, Any]:
    """By question, its consensus grades if it has them, and else every rater's."""
    gradings: dict[str, Any] = dict(dataset.grades)
    for name, column in [] if dataset.cases is None else dataset.cases.items():
        # Where disagreements are still open, the settled cases are only the easy ones.
        unsettled = name in gradings and column.count() < len(set(gradings[name].case))
        if column.dtype == "category" and not unsettled:
            gradings[name] = column
    return gradings


def _with_protocol(built: "Reference", sources: tuple[Path, ...]) -> "Reference":
    """A new case should be judged as a study's cases were."""
    if not (sources and (sources[0] / "study.toml").is_file()):
        return built
    from panelscale.store.results.anchors import saved_views
    from panelscale.store.study import open_study

    with open_study(sources[0]) as study:
        protocol = study.protocol()
        # The question may be from a table that was given with the study.
        question = next((each for each in protocol.asked if each.name == built.question), None)
        views = saved_views(study, question.condition if question else "")
    mirrored = ("Left sides were mirrored: place a left picture with --mirror.",)
    notes = built.notes + mirrored * protocol.mirrors("left")
    views = {name: views[name] for name in built.pictures if name in views}
    return replace(built, prompt=question.prompt if question else "", notes=notes, views=views)
