"""The possible grades of a question."""

from dataclasses import dataclass

from panelscale.errors import InputError


@dataclass(frozen=True)
class Scale:
    """Grades from lowest to highest, used or not; or categories, if not `ordered`."""

    labels: tuple[str, ...]
    ordered: bool = True

    def __len__(self) -> int:
        return len(self.labels)

    def __str__(self) -> str:
        return (" < " if self.ordered else ", ").join(self.labels)

    def index(self, grade: object) -> int:
        """The place of a grade, given by its label, counted from 0."""
        if str(grade) not in self.labels:
            raise InputError(f"'{grade}' is not a grade of the scale {self}.")
        return self.labels.index(str(grade))
