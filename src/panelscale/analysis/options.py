"""The choices that steer an analysis."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from panelscale.data import Dataset, Scale
from panelscale.data.questions import find_questions
from panelscale.data.spelling import parse_measure
from panelscale.errors import InputError, list_some

# One value, "QUESTION=value", a list of those, or a mapping from questions to values.
ByQuestion = str | int | Sequence[str] | Mapping[str, Any] | None

_CHOICES = {
    "model": ("robust", "plain"),
    "prior": ("pooled", "paper"),
    "repeats": ("shared", "separate"),
    "method": ("bayes", "map", "mle"),
    "explain": ("corrected", "paper"),
}
_READING = ("scale", "missing", "choice", "layout", "columns", "sheet", "header")


@dataclass(frozen=True, kw_only=True)
class Options:
    """The options of `panelscale analyze`, under their Python names."""

    example: str | None = None
    seed: int = 0
    decision_at: ByQuestion = None
    model: Any = "robust"
    prior: Any = "pooled"
    repeats: Any = "shared"
    method: Any = "bayes"
    outcome: str | None = None
    explain: Any = "corrected"
    resolve: ByQuestion = None
    outside: Sequence[str] = ()
    compare: str | Sequence[str] = ()
    candidate: str | Sequence[str] = ()
    margin: float | None = None
    adjust: Sequence[str] = ()
    merge: Sequence[str] = ()
    total: Sequence[str] = ()
    full: bool = False
    # These are for `read_tables`.
    scale: Any = None
    missing: Any = None
    choice: str | None = None
    layout: Any = None
    columns: Any = None
    sheet: Any = None
    header: int | str | None = None

    def __post_init__(self) -> None:
        for name, allowed in _CHOICES.items():
            if (value := getattr(self, name)) not in allowed:
                raise InputError(f"--{name} is '{value}', but must be {' or '.join(allowed)}.")
        if self.prior == "paper":
            object.__setattr__(self, "model", "plain")
        for name in "outside", "adjust", "merge", "total":
            if isinstance(column := getattr(self, name), str):
                object.__setattr__(self, name, [column])
        if not isinstance(self.seed, Integral) or self.seed < 0:
            raise InputError(f"--seed is '{self.seed}', but must be a whole number, 0 or more.")

    @property
    def reading(self) -> dict[str, Any]:
        """Those given that say how to read tables."""
        return {name: value for name in _READING if (value := getattr(self, name)) is not None}

    def decision_lines(self, dataset: Dataset) -> dict[str, str]:
        """By question, the lowest grade that changes the treatment."""
        lines: dict[str, str] = {}
        for question, grade in _by_question(self.decision_at, "--decision-at", dataset):
            scales = {name: grades.scale for name, grades in dataset.grades.items()}
            # A bare grade is for each scale that has it. If none has, the first explains why not.
            fitting = [name for name, scale in scales.items() if scale.find(grade)]
            if parse_measure(grade) is not None:
                fitting += _with_truth(dataset)
            for name in [question] if question else fitting or [*scales, *_with_truth(dataset)][:1]:
                lines[name] = _line(grade, name, scales.get(name))
        return lines

    def rules(self, dataset: Dataset) -> dict[str, str]:
        """By question, how its raters' answers are combined."""
        rules = dict(dataset.resolve)
        for question, rule in _by_question(self.resolve, "--resolve", dataset):
            if not question or rule not in ("any", "consensus"):
                raise InputError("--resolve takes QUESTION=any or QUESTION=consensus.")
            rules[question] = rule
        return rules

    def compared(self, dataset: Dataset) -> list[str]:
        """The questions that are set against each other."""
        given = [self.compare] if isinstance(self.compare, str) else self.compare
        return find_questions(dataset, given) if given else []

    def check_columns(self, dataset: Dataset) -> None:
        dataset.require_columns(self.outside, "--outside")
        dataset.require_columns(self.adjust, "--adjust")
        if self.adjust and not dataset.grades:
            raise InputError("--adjust applies to grades, and there are none. Leave it out.")


def _by_question(given: ByQuestion, option: str, dataset: Dataset) -> list[tuple[str, str]]:
    """Pairs of question and value. The question is empty where none was named, and those lead."""
    if given is None:
        return []
    if isinstance(given, Mapping):
        pairs = [(question, str(value)) for question, value in given.items()]
    else:
        texts = given if isinstance(given, list | tuple) else [given]
        pairs = [_split(str(text), dataset) for text in texts]
    known = [*dataset.grades, *_with_truth(dataset)]
    if pairs and not known:
        raise InputError(f"{option} applies to grades, and there are none. Leave it out.")
    # The name of a question that has conditions stands for each of them.
    names: dict[str, list[str]] = {}
    for question, (name, _) in dataset.conditions.items():
        names.setdefault(name, []).append(question)
    pairs = [(own, value) for name, value in pairs for own in names.get(name, [name])]
    for question, _ in pairs:
        if question and question not in known:
            raise InputError(
                f"{option} names '{question}', which is not a question answered by grades. "
                f"Those are {list_some(known)}."
            )
    return sorted(pairs, key=lambda pair: bool(pair[0]))


def _with_truth(dataset: Dataset) -> list[str]:
    """The measurements that have a use for a line: to call a case positive."""
    return [name for name in dataset.measurements if name in dataset.truth]


def _split(text: str, dataset: Dataset) -> tuple[str, str]:
    # A grade may itself hold the sign, as ">=5 mm" does.
    if any(text in grades.scale.labels for grades in dataset.grades.values()):
        return "", text
    question, sign, value = text.partition("=")
    return (question.strip(), value.strip()) if sign else ("", text)


def _line(grade: str, question: str, scale: Scale | None) -> str:
    if scale is None:
        if parse_measure(grade) is None:
            raise InputError(f"--decision-at is '{grade}', but '{question}' takes a number.")
        return grade
    if not scale.ordered:
        raise InputError(
            f"--decision-at needs ordered grades, and those of '{question}' ({scale}) have no "
            "known order. Give it with --scale."
        )
    place = scale.find(grade)
    if not place:
        fault = "not a grade" if place is None else "the lowest grade"
        raise InputError(
            f"--decision-at is '{grade}', which is {fault} of '{question}' ({scale}). "
            "Give the lowest grade that changes the treatment."
        )
    return scale.labels[place]
