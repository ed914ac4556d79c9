"""What the pattern of who graded what allows us to learn."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import block_array, csr_array
from scipy.sparse.csgraph import connected_components

from panelscale.data import Comparisons, Flags, Grades, Indices
from panelscale.data.readings import cell_of


def lack_of_order(grades: Grades) -> str | None:
    """Why these grades put no case above another, or None if they do."""
    question = f"'{grades.question}'"
    if not len(grades):
        return f"There are no grades for {question}. Check that the cells are filled in."
    if grades.anonymous:
        return f"The table only counts the grades of {question}, and severity needs who gave each."
    if not grades.scale.ordered:
        return (
            f"The answers to {question} are categories with no order ({grades.scale}), so they "
            "give agreement but no severity. If they do have an order, give it with --scale."
        )
    if np.ptp(grades.grade) == 0:
        return (
            f"Every answer to {question} is '{grades.scale.labels[grades.grade[0]]}', so nothing "
            "tells the cases or the raters apart. Add cases that differ."
        )
    if np.ptp(grades.case) == 0:
        return (
            f"Only one case ({grades.cases[grades.case[0]]}) was graded for {question}, and "
            "severity is a place among other cases. Add more cases."
        )
    return None


def obstacle(grades: Grades) -> str | None:
    """Why these grades alone cannot be turned into severities, or None if they can."""
    question = f"'{grades.question}'"
    if reason := lack_of_order(grades):
        return reason
    if np.ptp(grades.rater) == 0:
        return (
            f"Only one rater ({grades.raters[grades.rater[0]]}) answered {question}, so a rater's "
            "errors cannot be told from differences between cases. Add a second rater."
        )
    if np.diff(_graded(grades).indptr).max() < 2:
        return (
            f"No case was graded by more than one rater for {question}, so the raters cannot be "
            "compared. Have at least two raters grade some of the same cases."
        )
    return None


class Groups(NamedTuple):
    """By case and by rater: 1 for the group with most cases, 2 for the next, 0 if never used."""

    case: Indices
    rater: Indices


def linked_groups(grades: Grades, pairs: Comparisons | None = None) -> Groups:
    """The cases and raters that a chain of grades, or of `pairs` of the same cases, joins."""
    cases, size = len(grades.cases), len(grades.cases) + len(grades.raters)
    links = np.array([grades.case, cases + grades.rater])
    if pairs is not None:
        links = np.hstack([links, [pairs.left, pairs.right]])
    graph = csr_array((np.ones(links.shape[1]), tuple(links)), (size, size))
    count, component = connected_components(graph, directed=False)
    sizes = np.bincount(component[np.unique(links[links < cases])], minlength=count)
    number = np.where(sizes > 0, (-sizes).argsort(kind="stable").argsort() + 1, 0)
    return Groups(*np.split(number[component], [cases]))


def inseparable(grades: Grades) -> Flags:
    """The raters whose noise the data cannot split from that of the raters they overlap with.

    Two raters' agreement fixes only the product of their reliabilities. Splitting it takes
    repeats, or a ring of an odd number of raters who share cases: three who grade the same
    cases, usually. Such a ring is what joins a rater's two copies in the graph's double cover.
    """
    overlap = _overlap(grades)
    cover = block_array([[None, overlap], [overlap, None]])
    first, second = np.split(connected_components(cover, directed=False)[1], 2)
    group, cell = linked_groups(grades).rater, cell_of(grades)
    repeated = np.isin(group, group[grades.rater[np.bincount(cell)[cell] > 1]])
    return (first != second) & ~repeated


def _graded(grades: Grades) -> csr_array:
    """Cases by raters, with an entry where the one was graded by the other."""
    shape = len(grades.cases), len(grades.raters)
    return csr_array((np.ones(len(grades)), (grades.case, grades.rater)), shape)


def _overlap(grades: Grades) -> csr_array:
    """Raters by raters, with an entry where two different raters share a case."""
    graded = _graded(grades)
    shared = (graded.T @ graded).tocsr()
    shared.setdiag(0)
    shared.eliminate_zeros()
    return shared
