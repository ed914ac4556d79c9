"""What `analyze` would make of a folder's files, with the options that were clicked so far."""

from typing import Any

import numpy as np

from panelscale.analysis.options import Options
from panelscale.analysis.running import plan_job
from panelscale.analysis.sources import gather
from panelscale.data import Dataset, Floats, Grades, Measurements
from panelscale.data.names import natural_key
from panelscale.errors import InputError
from panelscale.tables import propose_layout
from panelscale.tables.cells.files import open_files
from panelscale.tables.layout.record import FORMS, Layout
from panelscale.web.home.commands import spell_command
from panelscale.web.home.contrasts import offer_contrasts
from panelscale.web.home.controls import name_controls
from panelscale.web.home.folders import Arguments, Folder
from panelscale.web.home.sheets import show_sheet
from panelscale.web.home.tasks import OPTIONS, READING, analysis_words

LAYOUTS = {word: meaning for word, meaning in FORMS.items() if word not in ("cases", "raters")}
LAYOUTS |= {
    f"{first}-by-{second}": f"each heading names a {first} and then a {second}"
    for other in ("question", "condition", "reading")
    for first, second in (("rater", other), (other, "rater"))
}
_MOST_NAMES = 200


def preview(folder: Folder) -> dict[str, Any]:
    """A `problem` does not end it: whatever is known by then helps the user to mend it."""
    view: dict[str, Any] = {
        "files": [source.name for source in folder.sources],
        "credit": folder.credit,
        "arguments": folder.arguments,
        "command": spell_command(folder.path, analysis_words(folder)),
        **{name: [] for name in ("rivals", "questions", "raters", "contrasts", "notes")},
    }
    sheets, layout, settled = [], None, False
    try:
        if not folder.tables:
            raise InputError("Add the table that is to be analysed.")
        sheets = open_files(folder.tables).sheets
        options = _options(folder.options(folder.path))
        proposal = propose_layout(*folder.tables, **options.reading)
        layout = proposal.layout or next((rival.layout for rival in proposal.rivals), None)
        view["rivals"] = [
            {
                "arguments": r.arguments,
                "meaning": r.meaning,
                "result": r.result,
                "lost": int(r.dropped),
            }
            for r in proposal.rivals
        ]
        if not (proposal.dataset and layout):
            raise InputError(proposal.doubt)
        settled = True
        view |= _findings(layout, proposal.dataset)
        contrasts = offer_contrasts(layout, proposal.dataset, view["raters"], folder.arguments)
        view["contrasts"] = list(contrasts)
        options = _options([each for each in folder.arguments if each[0] not in READING])
        job = plan_job(gather((proposal.dataset,), options), options)
        view |= _findings(layout, job.dataset) | {"lines": job.lines}
    except InputError as error:
        view["problem"] = name_controls(str(error))
    tables = {(table.file, table.sheet): table for table in layout.tables} if layout else {}
    return view | {
        "sheets": [show_sheet(s, tables.get((s.file, s.title)), settled) for s in sheets]
    }


def _options(arguments: Arguments) -> Options:
    given: dict[str, Any] = {}
    for name, value in arguments:
        key = "columns" if name == "column" else name.replace("-", "_")
        if key in given and not OPTIONS[name]:
            raise InputError(f"--{name} is given twice. Remove one of them.")
        given[key] = [*given.get(key, []), value] if OPTIONS[name] else value
    if "margin" in given:
        given["margin"] = float(given["margin"])
    return Options(**given)


def _findings(layout: Layout, dataset: Dataset) -> dict[str, Any]:
    named = [record for record in dataset.records if not getattr(record, "anonymous", False)]
    raters = sorted({rater for record in named for rater in record.raters} - {""}, key=natural_key)
    questions = []
    read = [(q.name, q.answers, q.scale, q.paired) for q in layout.questions]
    for name, answers, scale, paired in (*read, *((n, "total", (), False) for n in dataset.sums)):
        records = [
            record
            for record in dataset.records
            if dataset.conditions.get(record.question, [record.question])[0] == name
            and (record in dataset.comparisons.values()) == paired
        ]
        about = {
            "name": name,
            "answers": answers,
            "scale": scale,
            "merged": next((r.scale.labels for r in records if isinstance(r, Grades)), ()),
            "range": _range([r.value for r in records if isinstance(r, Measurements)]),
            "counts": {record.question: record.describe() for record in records},
        }
        questions += [about] if records else []
    return {
        "questions": questions,
        "raters": raters[:_MOST_NAMES],
        "raterCount": len(raters),
        "truths": len({case for truth in dataset.truth.values() for case in truth}),
        "notes": list(map(name_controls, dataset.notes)),
    }


def _range(measurements: list[Floats]) -> str:
    """The --scale that would make them grades, if they are whole numbers."""
    values = np.concatenate([[], *measurements])
    whole = len(values) and not (values % 1).any()
    return f"{values.min():.0f}..{values.max():.0f}" if whole else ""
