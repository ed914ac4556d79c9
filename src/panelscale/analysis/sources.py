"""From whatever the user has to one `Dataset`."""

import os
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from panelscale.analysis.options import Options
from panelscale.data import Comparisons, Dataset, Grades, Measurements
from panelscale.data.recoding import merge, total
from panelscale.errors import InputError, list_some
from panelscale.tables import read_tables

Source: TypeAlias = (
    str | os.PathLike[str] | pd.DataFrame | Grades | Comparisons | Measurements | Dataset
)


def gather(sources: tuple[Source, ...], options: Options) -> Dataset:
    """Totals come first, so that they add the scores as given, and can themselves be merged."""
    dataset = reduce(total, options.total, _read(sources, options))
    return reduce(merge, options.merge, dataset)


def _read(sources: tuple[Source, ...], options: Options) -> Dataset:
    if options.example is not None:
        if sources:
            raise InputError("Give either files or --example, not both.")
        from panelscale.examples import load_example

        return load_example(options.example, **options.reading)
    if not sources:
        raise InputError("Name a file or a study to analyse, or try --example hip.")

    ready = [_already_read(source) for source in sources]
    datasets = [dataset for dataset in ready if dataset is not None]
    if tables := [source for source, done in zip(sources, ready, strict=True) if done is None]:
        datasets.append(read_tables(*tables, **options.reading))
    elif options.reading:
        raise InputError(
            f"Leave out {list_some(f'--{name}' for name in options.reading)}: it says how to "
            "read a table, and these judgements do not come from one."
        )
    first, *others = datasets
    for other in others:
        first = _combine(first, other)
    return _with_limits(first)


def _with_limits(dataset: Dataset) -> Dataset:
    """With a note of the roles that were read, but that no analysis uses."""
    unused = {
        "The conditions of pairs are analysed apart, and not tested for a difference.": (
            dataset.conditions.keys() & dataset.comparisons
        ),
        "The pairs are not compared with the reference standard.": (
            dataset.truth.keys() & dataset.comparisons
        ),
        "What describes the raters is not used to compare them.": (
            dataset.raters is not None
            and not (dataset.grades or (dataset.groups and dataset.asked))
        ),
    }
    more = (said for said, read in unused.items() if read and said not in dataset.notes)
    return replace(dataset, notes=(*dataset.notes, *more))


def _already_read(source: Source) -> Dataset | None:
    match source:
        case Dataset():
            return source
        case Grades():
            return Dataset(source.question, grades={source.question: source}, notes=source.notes)
        case Measurements():
            question = source.question
            return Dataset(question, measurements={question: source}, notes=source.notes)
        case Comparisons():
            question = source.question
            return Dataset(question, comparisons={question: source}, notes=source.notes)
        case str() | os.PathLike() if Path(source, "study.toml").is_file():
            from panelscale.store.results.dataset import read_study

            return read_study(Path(source))
    return None


def _combine(first: Dataset, second: Dataset) -> Dataset:
    twice = {*first.grades} & {*second.grades} | {*first.comparisons} & {*second.comparisons}
    twice |= {*first.measurements} & {*second.measurements}
    if twice:
        raise InputError(
            f"Two sources answer {list_some(sorted(twice))}. Put those judgements in one table, "
            "or give the questions different names."
        )
    return replace(
        first,
        grades={**first.grades, **second.grades},
        comparisons={**first.comparisons, **second.comparisons},
        cases=_join(first.cases, second.cases),
        pictures={**first.pictures, **second.pictures},
        notes=first.notes + second.notes,
        hashes={**first.hashes, **second.hashes},
        protocol=first.protocol + second.protocol,
        resolve={**first.resolve, **second.resolve},
        simulated=first.simulated or second.simulated,
        measurements={**first.measurements, **second.measurements},
        conditions={**first.conditions, **second.conditions},
        patients={**first.patients, **second.patients},
        visits={**first.visits, **second.visits},
        truth={**first.truth, **second.truth},
        raters=_join(first.raters, second.raters),
        layout=second.layout or first.layout,
        wording={**first.wording, **second.wording},
    )


def _join(first: pd.DataFrame | None, second: pd.DataFrame | None) -> pd.DataFrame | None:
    if first is None or second is None:
        return second if first is None else first
    return first.combine_first(second)
