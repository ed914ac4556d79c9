"""From whatever the user has to one `Dataset`."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from panelscale.analysis.options import Options
from panelscale.data import Comparisons, Dataset, Grades
from panelscale.errors import InputError, list_some
from panelscale.tables import read_tables

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame | Grades | Comparisons | Dataset


def gather(sources: tuple[Source, ...], options: Options) -> Dataset:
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
    return first


def _already_read(source: Source) -> Dataset | None:
    match source:
        case Dataset():
            return source
        case Grades():
            return Dataset(source.question, grades={source.question: source}, notes=source.notes)
        case Comparisons():
            question = source.question
            return Dataset(question, comparisons={question: source}, notes=source.notes)
        case str() | os.PathLike() if Path(source, "study.toml").is_file():
            from panelscale.store.results.dataset import read_study

            return read_study(Path(source))
    return None


def _combine(first: Dataset, second: Dataset) -> Dataset:
    twice = {*first.grades} & {*second.grades} | {*first.comparisons} & {*second.comparisons}
    if twice:
        raise InputError(
            f"Two sources answer {list_some(sorted(twice))}. Put those judgements in one table, "
            "or give the questions different names."
        )
    cases = first.cases if second.cases is None else second.cases
    if first.cases is not None and second.cases is not None:
        cases = first.cases.combine_first(second.cases)
    return replace(
        first,
        grades={**first.grades, **second.grades},
        comparisons={**first.comparisons, **second.comparisons},
        cases=cases,
        pictures={**first.pictures, **second.pictures},
        notes=first.notes + second.notes,
        hashes={**first.hashes, **second.hashes},
        protocol=first.protocol + second.protocol,
        resolve={**first.resolve, **second.resolve},
        simulated=first.simulated or second.simulated,
    )
