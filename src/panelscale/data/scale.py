"""The possible grades of a question."""

from dataclasses import dataclass

from panelscale.data.spelling import category_key, fold, grade_key
from panelscale.errors import InputError

# Numbers with more steps than this, such as 0 to 100, are measurements.
LONGEST_SCALE = 21


@dataclass(frozen=True)
class Scale:
    """Grades from lowest to highest, used or not; or categories, if not `ordered`."""

    labels: tuple[str, ...]
    ordered: bool = True

    def __len__(self) -> int:
        return len(self.labels)

    def __str__(self) -> str:
        return (" < " if self.ordered else ", ").join(self.labels)

    def find(self, grade: object) -> int | None:
        """The place of a grade however it is spelled, or None if it is not in the scale."""
        for spell in (str, fold, category_key, grade_key):
            labels = [spell(label) for label in self.labels]
            if labels.count(spell(str(grade))) == 1:
                return labels.index(spell(str(grade)))
        if labels == ["no", "yes"]:
            return {"0": 0, "1": 1}.get(grade_key(str(grade)))
        return None

    def index(self, grade: object) -> int:
        """The place of a grade, counted from 0. 3, "iii" and "Grade 3" all find "III"."""
        place = self.find(grade)
        if place is None:
            raise InputError(f"'{grade}' is not a grade of the scale {self}.")
        return place
