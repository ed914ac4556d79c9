"""SPSS and Stata files, whose numbers may carry labels."""

from pathlib import Path

import numpy as np
import pandas as pd

from panelscale.errors import InputError
from panelscale.tables import limits
from panelscale.tables.cells import spell
from panelscale.tables.headings import rank_as
from panelscale.tables.options import Options
from panelscale.tables.scales import find_missing


def read_labelled(path: Path, options: Options) -> pd.DataFrame:
    try:
        import pyreadstat
    except ImportError as error:
        raise InputError(
            f"To read {path.name}, install the extra: pip install 'panelscale[spss-stata]'."
        ) from error
    read = pyreadstat.read_dta if path.suffix.lower() == ".dta" else pyreadstat.read_sav
    try:
        _, about = read(str(path), metadataonly=True)
        limits.check_shape(path.name, about.number_rows or 0, about.number_columns or 0)
        frame, about = read(str(path))
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise InputError(
            f"{path.name} cannot be read ({error}). Save it again, or as CSV."
        ) from error
    labelled = about.variable_value_labels
    unlabelled = [set(frame[name].dropna()) for name in frame if name not in labelled]
    for name, labels in labelled.items():
        if not any(rank_as(role, name) for role in ("case", "rater", "question", "choice")):
            labels = _without_missing(labels, options)
            frame[name] = frame[name].mask(frame[name].isin(labelled[name].keys() - labels.keys()))
            # Codes compare with other raters' unlabelled codes, and with a scale of numbers.
            if any(len(seen) > 2 and seen <= set(labels) for seen in unlabelled) or any(
                all(scale.find(spell(code)) is not None for code in labels)
                and all(scale.find(label) is None for label in labels.values())
                for scale in options.scales.values()
            ):
                continue
        frame[name] = _labelled(frame[name], labels, about.variable_measure.get(name) == "nominal")
    return frame


def _without_missing(labels: dict[float, str], options: Options) -> dict[float, str]:
    """--missing may give the code or its label."""
    return {
        code: label
        for code, label in labels.items()
        if not find_missing([spell(code), label], options.missing, None)
    }


def _labelled(codes: pd.Series, labels: dict[float, str], nominal: bool) -> pd.Series:
    """The labels, if every value has one; in the order of their codes, if those are a scale."""
    seen = sorted(codes.dropna().unique())
    if not (seen and set(seen) <= set(labels) and len(set(labels.values())) == len(labels)):
        return codes
    if nominal or codes.dtype.kind not in "if":
        return codes.map(labels)
    within = sorted(code for code in labels if not isinstance(code, str) and code <= seen[-1])
    # An uneven step is a code such as 9 for "cannot assess", which is no grade.
    if len(set(np.diff(within))) > 1:
        return codes.map(labels)
    return codes.map(labels).astype(pd.CategoricalDtype([labels[code] for code in within], True))
