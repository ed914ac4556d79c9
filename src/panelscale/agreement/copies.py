"""Raters who count as one, found as the question's own model would find them."""

from collections.abc import Sequence

from panelscale.data import Grades

# The sets of raters who are not independent.
Copies = Sequence[Sequence[str]]


def find_copies(grades: Grades) -> Copies:
    """A short fit is run only if some raters are much closer to each other than to the rest."""
    if grades.anonymous or len(grades.raters) < 3 or not len(grades):
        return ()
    # The models are slow to import, and callers who have fitted one do not come here.
    from panelscale.categories.fit import find_category_witnesses
    from panelscale.grades.copies import find_witnesses, name_copies
    from panelscale.grades.model.building import Form

    if grades.scale.ordered:
        return name_copies(grades, find_witnesses(grades, Form.of("robust", "pooled"), 0))
    return name_copies(grades, find_category_witnesses(grades, 0))
