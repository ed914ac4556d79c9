"""The chapter on a proposed grading scale, and its atlas of example cases."""

from base64 import b64encode
from collections.abc import Mapping
from os import PathLike
from pathlib import Path

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from panelscale.design.scales.result import QUESTION, ScaleDesign
from panelscale.errors import InputError
from panelscale.report.blocks import Block, Chapter, Finding, Plot, Section, Table, Text, Tone
from panelscale.report.cells import percent, show_interval, show_number

Pictures = Mapping[str, str | PathLike[str]]

_PICTURE_SIDE = 900
_METHODS = (
    "The severity scale was cut into the bands that leave the least variance within bands. Two "
    "neighbouring bands count as told apart by the fitted chance that a rater rightly orders one "
    "case from each. Example cases are those expected to lie nearest to the middle of their band."
)
_NEXT_STEPS = (
    "Given the same files or study, 'panelscale scale' draws an atlas of these bands, "
    "'panelscale reference' saves the scale so that 'panelscale place' can score a new case on "
    "it, and 'panelscale plan' takes this study as a pilot and works out the size of the next."
)


def chapter(design: ScaleDesign, minor: bool = False) -> Chapter:
    """As a `minor` chapter of an analysis, it also says how else the scale can be reused."""
    tone: Tone = "plain" if design.distinct >= len(design.grades) or minor else "caution"
    finding = Finding(QUESTION, design.headline, tone)
    caption = (
        "Left: the best cuts of the severities. Right: more bands keep more of the variance, but "
        "are harder to tell apart. The dotted line is the accuracy asked for."
    )
    blocks: list[Block] = [
        Plot("scale-design", design.plot_grades, caption, main=True, extra=minor),
        _table(design),
    ]
    sections = [Section("The best cuts", blocks)]
    if minor:
        sections.append(Section("Using this scale again", [Text(_NEXT_STEPS)]))
    return Chapter("Bands for a new scale", [finding], sections, _METHODS, minor=minor)


def save_atlas(
    design: ScaleDesign,
    path: str | PathLike[str],
    pictures: Pictures | None = None,
    simulated: bool = False,
) -> None:
    """Write a self-contained page of each grade's example cases. `pictures` are files by case."""
    if not isinstance(design, ScaleDesign):
        raise InputError("save_atlas takes what design_scale returns.")
    page = render_atlas(design, pictures or {}, simulated)
    Path(path).touch(0o600 if pictures else 0o666)
    Path(path).write_text(page, "utf-8")


def render_atlas(design: ScaleDesign, pictures: Pictures, simulated: bool) -> str:
    from panelscale.images.decoding import read_screen  # the decoders are slow to load

    jpegs = {
        case: b64encode(read_screen(Path(pictures[case]), _PICTURE_SIDE)).decode()
        for case in design.cases.index[design.cases["example"]]
        if case in pictures
    }
    environment = Environment(
        loader=PackageLoader("panelscale.report"), autoescape=True, undefined=StrictUndefined
    )
    environment.filters |= {"number": show_number, "percent": percent}
    return environment.get_template("atlas.html").render(
        asked=QUESTION, design=design, ranges=_ranges(design), pictures=jpegs, simulated=simulated
    )


def _ranges(design: ScaleDesign) -> list[str]:
    cuts = design.cuts.tolist()
    middle = map(show_interval, cuts, cuts[1:])
    return [f"below {show_number(cuts[0])}", *middle, f"above {show_number(cuts[-1])}"]


def _table(design: ScaleDesign) -> Table:
    grades = design.grades
    table = {
        "Band": grades["name"],
        f"Severity ({design.unit})": _ranges(design),
        "Share of cases": grades["share"].map(percent),
        "Told from the next": grades["told_from_next"].map(percent, na_action="ignore"),
        "Examples": [", ".join(design.examples(grade).index) for grade in grades.index],
    }
    return Table(pd.DataFrame(table), "The proposed bands, from mildest to most severe.", main=True)
