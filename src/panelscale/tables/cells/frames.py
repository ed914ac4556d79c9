"""pandas frames, and the SPSS and Stata files that are read as frames."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from panelscale.errors import InputError
from panelscale.tables import limits
from panelscale.tables.cells.sheet import OVER, Levels, Sheet, spell, spelled
from panelscale.tables.cells.texts import coded


def open_frame(frame: pd.DataFrame, name: str) -> Sheet:
    limits.check_shape(name, *frame.shape)
    labels, index = frame.columns, frame.index
    while labels.nlevels > 1 and labels.get_level_values(0).nunique() == 1:
        labels = labels.droplevel(0)  # `pivot` repeats the name of the values above every column
    parts = (label if isinstance(label, tuple) else [label] for label in labels)
    headings = [OVER.join(filter(None, map(spell, part))) for part in parts]
    series = [column for _, column in frame.items()]
    if index.nlevels > 1 and any(index.names):  # `concat` keeps the old row numbers, unnamed
        index = index.droplevel([level for level, name in enumerate(index.names) if name is None])
    by_default = isinstance(index, pd.RangeIndex) and index.start == 0 and index.name is None
    if not by_default or index.equals(frame.columns):  # as in a matrix of wins
        headings[:0] = [spell(level) for level in index.names]
        series[:0] = [index.get_level_values(level) for level in range(index.nlevels)]
        if not headings[0] and (across := spell(labels.names[-1])):
            headings[0] = f"\\{across}"  # a pivoted frame may name only its columns
    levels = {
        place: Levels(dict.fromkeys(map(spell, column.dtype.categories), ""))
        for place, column in enumerate(series)
        if isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered
    }
    columns = [coded(*spelled(column)) for column in series]
    return Sheet(name, name, columns, headings=headings, levels=levels)


def open_labelled(path: Path, name: str) -> Sheet:
    try:
        import pyreadstat
    except ImportError as error:
        extra = "pip install 'panelscale[spss-stata]'"
        raise InputError(f"To read {name}, install the extra: {extra}.") from error
    read = pyreadstat.read_dta if path.suffix.lower() == ".dta" else pyreadstat.read_sav
    try:
        _, about = read(str(path), metadataonly=True)
        limits.check_shape(name, about.number_rows or 0, about.number_columns or 0)
        frame, about = read(str(path))
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise InputError(f"{name} cannot be read ({error}). Save it again, or as CSV.") from error
    labelled, levels = about.variable_value_labels, {}
    seen = {variable: set(frame[variable].dropna()) for variable in frame}
    for variable, labels in labelled.items():
        order = sorted(labels, key=lambda code: (isinstance(code, str), code))
        codes = {spell(labels[code]): spell(code) for code in order}
        nominal = about.variable_measure.get(variable) == "nominal"
        levels[frame.columns.get_loc(variable)] = Levels(codes, nominal)
        # Codes stay where a column without labels, or with too few, holds the same ones.
        bare = (values for v, values in seen.items() if not values <= set(labelled.get(v, ())))
        shared = any(len(values) > 2 and values <= set(labels) for values in bare)
        if seen[variable] <= set(labels) and len(codes) == len(labels) and not shared:
            frame[variable] = frame[variable].map(labels)
    return replace(open_frame(frame, name), path=path, levels=levels)
