"""The forms for a protocol's keys, in a clinician's words."""

import re
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import Any

import tomlkit
from django import forms
from django.http import QueryDict

from panelscale.store.protocol.schema import Question

KINDS = {
    "pair": "Comparison of two cases",
    "grade": "Grade on a scale",
    "yesno": "Yes or no",
    "category": "Category without an order",
    "number": "Number or measurement",
}
GRADE_KEYS = ("grade", "description", "example", "group")
# The field of each in the table of grades. The question has a group of its own.
_CELLS = ("grade", "description", "example", "grade_group")


class KeysForm(forms.Form):
    """Each field is the key of the same name. Those in `fixed` are shown but cannot change."""

    def __init__(self, data: QueryDict | None, now: dict[str, Any], fixed: Iterable[str]) -> None:
        super().__init__(data, initial=now)
        for name in self.fields.keys() & set(fixed):
            self.fields[name].disabled = True

    def keys(self) -> dict[str, Any]:
        """The value of each key that may change; None where it is left empty."""
        return {
            name: None
            if value in ("", [])
            else value.replace("\r\n", "\n")
            if isinstance(value, str)
            else value
            for name, value in self.cleaned_data.items()
            if not self.fields[name].disabled
        }


class _RangeInput(forms.MultiWidget):
    def decompress(self, value: object) -> list[None]:
        return [None, None]


class RangeField(forms.MultiValueField):
    widget = _RangeInput(
        [forms.NumberInput({"step": "any", "aria-label": end}) for end in ("Lowest", "Highest")]
    )

    def __init__(self, **options: Any) -> None:
        super().__init__([forms.FloatField(), forms.FloatField()], **options)

    def compress(self, ends: list[float | None]) -> list[float | None]:
        if None in ends:
            raise forms.ValidationError("Give both ends, or neither.")
        return ends


class StudyForm(KeysForm):
    title = forms.CharField(max_length=5000, help_text="Raters see it, and it heads the report.")
    instructions = forms.CharField(
        required=False,
        max_length=5000,
        widget=forms.Textarea({"rows": 4}),
        label="Instructions for raters",
        help_text="Optional. Shown before they start, and whenever they ask for help.",
    )
    mirror_left = forms.BooleanField(
        required=False,
        label="Mirror left sides",
        help_text="Every left knee or hip is then shown as a right one. You say which are left.",
    )
    seed = forms.IntegerField(
        min_value=0,
        max_value=2**63 - 1,
        label="Random seed",
        help_text="Any whole number. It decides the order in which cases are shown.",
    )
    order = forms.ChoiceField(
        required=False,
        choices={
            "fixed": "As listed, for every rater",
            "counterbalanced": "Counterbalanced between raters",
        },
        label="Order of the conditions",
        help_text="Counterbalancing keeps practice and memory from favouring the last condition.",
    )
    wait_days = forms.FloatField(
        required=False,
        min_value=0,
        max_value=1000,
        label="Days between rounds",
        help_text="A rater who comes sooner is told when to return.",
    )
    second_round = forms.BooleanField(
        required=False,
        label="Read everything a second time",
        help_text="For agreement within raters. This takes the place of hidden repeats.",
    )


class QuestionForm(KeysForm):
    prompt = forms.CharField(
        max_length=5000, widget=forms.Textarea({"rows": 2}), label="What raters are asked"
    )
    name = forms.CharField(
        max_length=80, label="Short name", help_text="For tables and figures, such as severity."
    )
    group = forms.CharField(
        required=False,
        max_length=80,
        label="Only for this group of raters",
        help_text="Such as radiologists. Leave it empty to ask everyone.",
    )
    lock_seconds = forms.FloatField(
        min_value=0,
        max_value=600,
        label="Seconds before an answer is taken",
        help_text="A short wait keeps raters from answering without looking.",
    )
    warm_up = forms.IntegerField(
        min_value=0,
        max_value=10_000,
        label="Warm-up items",
        help_text="Extra items at the start, left out of the results.",
    )
    repeats = forms.IntegerField(
        min_value=0,
        max_value=10_000,
        label="Hidden repeats",
        help_text="Items that come back unannounced, to see if raters agree with themselves.",
    )
    conditions = forms.MultipleChoiceField(
        required=False,
        widget=forms.CheckboxSelectMultiple,
        label="Only under these conditions",
        help_text="Tick none to ask it under all.",
    )

    def offer(self, conditions: list[str]) -> None:
        field = self.fields["conditions"]
        field.choices = {name: name for name in conditions}  # type: ignore[attr-defined]
        if not conditions:
            del self.fields["conditions"]


class PairForm(QuestionForm):
    per_case = forms.IntegerField(
        min_value=1,
        max_value=1000,
        label="Comparisons of each case by each rater",
        help_text="With 100 cases, 3 gives each rater 150 pairs.",
    )
    pairing = forms.ChoiceField(
        choices={"random": "At random", "adaptive": "Adaptively, from the answers so far"},
        label="How pairs are chosen",
    )
    stop_at_reliability = forms.FloatField(
        required=False,
        min_value=0.01,
        max_value=0.99,
        label="Stop at this reliability",
        help_text="Optional, for adaptive pairs: the question ends once it reaches, say, 0.9.",
    )


class OneCaseForm(QuestionForm):
    same_screen = forms.BooleanField(
        required=False,
        label="Ask it on the screen of the question before",
        help_text="That question's wait, warm-up and repeats then hold for both.",
    )


class NumberForm(OneCaseForm):
    measure = forms.ChoiceField(
        required=False,
        choices={
            "": "Typed",
            "angle": "Measured: an angle, by three points",
            "lines": "Measured: the angle between two lines",
            "length": "Measured: a length",
        },
        label="How it is given",
        help_text="A length needs pictures with a pixel spacing, as DICOM files have.",
    )
    unit = forms.CharField(
        required=False,
        max_length=80,
        help_text="Measured angles are in degrees, and lengths in mm or cm.",
    )
    range = RangeField(required=False, label="Lowest and highest answer", help_text="Optional.")


_KEEP_APART = {"": "Keep each rater's answer as it is", "consensus": "Settle it by consensus"}


class GradeForm(OneCaseForm):
    resolve = forms.ChoiceField(required=False, choices=_KEEP_APART, label="When raters disagree")


class YesNoForm(OneCaseForm):
    resolve = forms.ChoiceField(
        required=False,
        choices=_KEEP_APART | {"any": "Count it as yes if anyone said yes"},
        label="When raters disagree",
    )


QUESTION_FORMS = {
    "pair": PairForm,
    "grade": GradeForm,
    "yesno": YesNoForm,
    "category": GradeForm,
    "number": NumberForm,
}


def new_question(kind: str) -> Question:
    """What the form for a new question starts from."""
    start: dict[str, Any] = {"name": "", "prompt": "", "lock_seconds": 1, "warm_up": 3}
    return Question.model_construct(kind=kind, repeats=5, **start)


def _read_rows(data: QueryDict, keys: Sequence[str], fields: Sequence[str]) -> list[dict[str, str]]:
    """The filled rows of a table in the form, without their empty cells."""
    rows = (
        {key: cell.strip() for key, cell in zip(keys, cells, strict=True) if cell.strip()}
        for cells in zip_longest(*map(data.getlist, fields), fillvalue="")
    )
    return [row for row in rows if row]


def read_scale(data: QueryDict) -> list[dict[str, str]]:
    return _read_rows(data, GRADE_KEYS, _CELLS)


def read_conditions(data: QueryDict) -> list[dict[str, str]]:
    return _read_rows(data, ("name", "instructions"), ("condition", "condition_instructions"))


def write_rows(rows: list[dict[str, str]]) -> tomlkit.items.Array:
    array = tomlkit.array().multiline(True)
    for row in rows:
        table = tomlkit.inline_table()
        table.update(row)
        array.append(table)
    return array


def in_form_words(message: str) -> str:
    """A message about the protocol, with each 'key' under the label that it has on these pages."""
    labels = {key: key.title() for key in GRADE_KEYS}
    for form in (StudyForm, *QUESTION_FORMS.values()):
        labels |= {key: str(each.label or key.title()) for key, each in form.base_fields.items()}
    labels |= {"scale": "Grades", "kind": "The kind of question", "conditions": "Conditions"}
    return re.sub(f"'({'|'.join(labels)})'", lambda key: f"“{labels[key[1]]}”", message)
