"""What the data show of how a study was done, in sentences for a paper's Methods."""

from collections import Counter
from collections.abc import Iterator

import pandas as pd

from panelscale.data import Dataset
from panelscale.data.readings import is_first_reading
from panelscale.data.wording import count_of
from panelscale.errors import list_some


def describe_sample(dataset: Dataset) -> Iterator[str]:
    raters = {rater for record in dataset.records for rater in record.raters}
    groups = Counter(group for rater, group in dataset.groups.items() if rater in raters)
    if len(groups) > 1:
        sizes = (f"{group} ({count_of(size, 'rater')})" for group, size in groups.items())
        yield f"The raters' groups were {list_some(sizes, 12)}."
    visits = pd.Series(dataset.visits, dtype=object).groupby(dict(dataset.patients)).nunique()
    if visits.max() > 1:
        yield f"Patients were seen at {'up to ' * (visits.nunique() > 1)}{visits.max()} visits."


def describe_tasks(dataset: Dataset) -> Iterator[str]:
    """What the raters were asked to do, which a study's protocol says better."""
    tasks = dict.fromkeys(dataset.comparisons, "Raters compared the cases in pairs")
    for question, grades in dataset.grades.items():
        labels = [*dataset.merged.get(question, grades.scale.labels)]
        if len(labels) == 2:
            task = f"chose between “{'” and “'.join(labels)}”"
        elif grades.scale.ordered:
            task = f"gave each case one of the ordered grades {list_some(labels, 12)}"
        else:
            task = f"put each case in one of the categories {list_some(labels, 12)}"
        tasks[question] = f"Raters {task}"
    tasks |= dict.fromkeys(dataset.measurements, "Raters measured the cases")
    asked = [(q, task) for q, task in tasks.items() if _own_name(dataset, q) not in dataset.sums]
    yield from _by_question(dataset, asked)
    if conditions := dict.fromkeys(condition for _, condition in dataset.conditions.values()):
        yield f"The conditions were {list_some(f'“{name}”' for name in conditions)}."
    records = [record for own in dataset.asked.values() for record in own.values()]
    if again := {r.cases[case] for r in records for case in r.case[~is_first_reading(r)]}:
        cases = {r.cases[case] for r in records for case in set(r.case)}
        some = "Every case" if again == cases else f"Of the cases, {len(again):,}"
        was = "was" if again == cases or len(again) == 1 else "were"
        yield f"{some} {was} read more than once by the same rater."


def describe_recoding(dataset: Dataset) -> Iterator[str]:
    for name, parts in dataset.sums.items():
        added = list_some(map(dataset.spell_out, parts), 30)
        yield f"A rater's scores for {added} were added up to give “{name}”."
    merges = []
    for question, now in dataset.merged.items():
        for name in dict.fromkeys(now.values()):
            if len(given := [f"“{label}”" for label in now if now[label] == name]) > 1:
                merges.append((question, f"{list_some(given, 30)} were analysed as one, “{name}”"))
    yield from _by_question(dataset, [(q, f"The answers {said}") for q, said in merges])


def _own_name(dataset: Dataset, question: str) -> str:
    return dataset.conditions.get(question, [question])[0]


def _by_question(dataset: Dataset, statements: list[tuple[str, str]]) -> Iterator[str]:
    """Each statement once, with the questions of which it is true if there are several."""
    names: dict[str, dict[str, None]] = {}
    for question, said in statements:
        names.setdefault(said, {})[dataset.spell_out(_own_name(dataset, question))] = None
    several = len({_own_name(dataset, question) for question in dataset.questions}) > 1
    for said, own in names.items():
        yield f"{said}{f', for {list_some(own, 20)}' * several}."
