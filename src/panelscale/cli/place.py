"""`panelscale place`."""

from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from panelscale.cli.reading import AS_THEY_COME, Reading
from panelscale.errors import InputError, list_some

if TYPE_CHECKING:
    from panelscale.data import Comparisons, Grades
    from panelscale.reference.record import Reference

InBrowser = Parameter(group="Placing one picture in the browser", negative=())
_ANSWERS = "picture-answers.csv"


def place(
    reference: Path,
    file: Path | None = None,
    /,
    *,
    question: str | None = None,
    decision_at: str | None = None,
    out: Path | None = None,
    picture: Annotated[list[Path] | None, InBrowser] = None,
    name: Annotated[str, InBrowser] = "new case",
    mirror: Annotated[bool, InBrowser] = False,
    comparisons: Annotated[int, InBrowser] = 10,
    port: Annotated[int, InBrowser] = 0,
    reading: Reading = AS_THEY_COME,
) -> None:
    """Place new cases on a saved scale, with interval, percentile and matching grade.

    Parameters
    ----------
    reference
        A file saved by `panelscale reference`.
    file
        Comparisons of new cases with the reference's anchors, or their grades by its raters.
    question
        Which of the file's questions to use, if it is not named as the reference's is.
    decision_at
        The lowest grade that changes the treatment.
    out
        The folder for the results. By default NAME-placed, after the file or picture.
    picture
        Instead of a file of judgements: a new picture, to compare with the anchors in the browser.
        Give it once for each view; for a CT or MRI series, give its folder.
    name
        What to call the new picture in the results.
    mirror
        Mirror the new picture, as the anchors of its side were.
    comparisons
        How many comparisons the page asks for.
    port
        The port of the page on this computer. Default: any free one.
    """
    from panelscale.cli.reuse import check_out, save_chapter
    from panelscale.reference.file import read_reference
    from panelscale.reference.placing import place_cases
    from panelscale.report.reference import chapter

    source = file or (picture[0] if picture else None)
    if source is None or (file and picture):
        raise InputError("After the reference, give either a file of judgements or --picture FILE.")
    if file and (mirror or port or name != "new case"):
        raise InputError("--name, --mirror and --port apply to a --picture, not to a table.")
    if not name.strip():
        raise InputError("--name is empty. Give the new case a name, or leave the option out.")
    saved = read_reference(reference)
    folder = _choose_folder(out, source)
    check_out(folder, "place")
    tables = {}
    judgements: Comparisons | Grades
    if picture:
        from panelscale.web.placing import judge_picture

        judgements = judge_picture(saved, picture, name, mirror, comparisons, decision_at, port)
        tables[_ANSWERS] = judgements.to_frame().set_index("left")
    else:
        judgements = _read_judgements(saved, source, question, reading)
    try:
        placed = place_cases(saved, judgements, decision_at)
    except InputError as error:
        raise InputError(f"{source}: {error}") from error
    print(placed, flush=True)
    save_chapter(
        folder,
        "place",
        saved.question,
        chapter(placed),
        {"placements.csv": placed.severity, **tables},
        summary={"reference": saved.fingerprint, "decision_at": placed.decision_at},
        notes=placed.notes,
        simulated=saved.simulated,
    )


def _choose_folder(out: Path | None, source: Path) -> Path:
    """Answers given in the browser exist nowhere else, and many patients' files share a name."""
    if out is None:
        stem = f"{source.resolve().stem}-placed"
        folders = (Path(f"{stem}-{number}" if number > 1 else stem) for number in count(1))
        return next(folder for folder in folders if not (folder / _ANSWERS).exists())
    if (out / _ANSWERS).exists():
        raise InputError(
            f"{out} holds the answers given for an earlier picture, which will not be replaced. "
            "Choose another folder with --out."
        )
    return out


def _read_judgements(
    saved: "Reference", file: Path, question: str | None, reading: Reading
) -> "Comparisons | Grades":
    from panelscale.tables import NoGrades, read_tables

    dataset, options = None, reading.options
    if saved.calibration and not options["scale"]:
        with suppress(NoGrades):
            known: dict[str, Any] = {"scale": saved.calibration.panel.scale}
            dataset = read_tables(file, **options | known)
    dataset = dataset or read_tables(file, **options)
    records: list[Comparisons | Grades] = [*dataset.comparisons.values(), *dataset.grades.values()]
    # A file without a question column is one question, named after the file.
    wanted = [question] if question else [saved.question, dataset.name]
    found = [record for record in records if record.question in wanted]
    if not records:
        raise InputError(f"{file} holds no grades or comparisons.")
    if not found:
        raise InputError(
            f"{file} answers {list_some({record.question: 0 for record in records})}, not "
            f"'{wanted[0]}'. If one of those is the reference's question, name it with --question."
        )
    if len(found) > 1:
        raise InputError(f"{file} holds both grades and comparisons. Give one kind at a time.")
    return found[0]
