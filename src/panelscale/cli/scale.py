"""`panelscale scale`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from panelscale.cli.reading import AS_THEY_COME, Reading


def scale(
    *sources: Annotated[Path, Parameter(name="FILE")],
    example: Literal["hip", "knee"] | None = None,
    question: str | None = None,
    grades: int | None = None,
    accuracy: float = 0.9,
    examples: int = 3,
    seed: int = 0,
    out: Path | None = None,
    reading: Reading = AS_THEY_COME,
) -> None:
    """Find how many grades the raters can tell apart and the best cuts, and draw an atlas.

    Parameters
    ----------
    sources
        Tables of comparisons or grades, and of cases; a folder of them; or a study's folder.
    example
        Use a built-in example instead of files.
    question
        The question to design a scale for, if there are several.
    grades
        How many grades to cut. Default: as many as the raters can tell apart.
    accuracy
        How often a rater must put cases from neighbouring grades in the right order.
    examples
        How many example cases each grade gets.
    seed
        The same input and seed give the same output.
    out
        The folder for the results. By default NAME-scale, after the first file.
    """
    from panelscale.cli.reuse import check_out, fit_question, read_question, save_chapter
    from panelscale.design.scales.designing import design_scale
    from panelscale.report.scales import chapter, render_atlas

    dataset, question = read_question(
        sources, question, example=example, seed=seed, **reading.options
    )
    folder = out or Path(f"{example or sources[0].resolve().stem}-scale")
    check_out(folder, "scale")
    fit = fit_question(dataset, question, None, seed)
    design = design_scale(
        fit, grades, accuracy=accuracy, examples=examples, pictured=dataset.pictures
    )
    atlas = render_atlas(design, dataset.pictures, dataset.simulated)
    print(design, *fit.notes, sep="\n", flush=True)
    save_chapter(
        folder,
        "scale",
        question,
        chapter(design),
        {"grades.csv": design.grades, "choices.csv": design.choices, "cases.csv": design.cases},
        summary={"distinct_grades": design.distinct, "cuts": design.cuts.to_dict()},
        notes=[*dataset.notes, *fit.notes],
        simulated=dataset.simulated,
        pages={"atlas.html": atlas},
    )
    print(f"The atlas is {folder / 'atlas.html'}")
