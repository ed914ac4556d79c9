"""The directions in which a design can hardly tell harsher raters from worse cases.

They are the eigenvectors, over the cases, of the normalised Laplacian of the graph of raters and
cases. An eigenvalue is near 0 where few cases link some raters to the rest.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import eigsh

from panelscale.data import Floats, Grades

# The Laplacian's eigenvalues run from 0 to 1. A design in which all grade all has only 1.
_WEAK, _LEAST_EIGENVALUE = 0.3, 0.01
_MOST_DIRECTIONS, _MOST_DENSE = 30, 1500


class Directions(NamedTuple):
    """(direction, case): orthogonal, with mean 0 and mean square 1. Squared weights sum to 1."""

    vectors: Floats
    weights: Floats


def no_directions(cases: int) -> Directions:
    return Directions(np.zeros((0, cases)), np.zeros(0))


def weak_directions(grades: Grades) -> Directions:
    cases, raters = len(grades.cases), len(grades.raters)
    of_case, of_rater = np.bincount(grades.case), np.bincount(grades.rater, minlength=raters)
    weight = (of_case[grades.case] * of_rater[grades.rater]) ** -0.5
    links = csr_array((weight, (grades.case, grades.rater)), (cases, raters))
    gram = links.T @ links
    if raters <= _MOST_DENSE:
        # The first eigenvector is the same for all cases, and so no direction.
        first = np.sqrt(of_rater / len(grades))
        squares, vectors = np.linalg.eigh(gram.toarray() - np.outer(first, first))
    else:
        squares, vectors = eigsh(gram, _MOST_DIRECTIONS + 1, v0=np.arange(raters) + 1.0, tol=1e-6)
        squares, vectors = squares[:-1], vectors[:, :-1]
    eigenvalues = 1 - np.sqrt(squares.clip(0, 1))
    weak = np.flatnonzero(eigenvalues < _WEAK)[::-1][:_MOST_DIRECTIONS]
    if not len(weak):
        return no_directions(cases)

    graded = np.unique(grades.case)
    over_cases = (links @ vectors[:, weak])[graded] / np.sqrt(of_case[graded, None])
    directions = np.zeros((len(weak), cases))
    directions[:, graded] = np.linalg.qr(over_cases - over_cases.mean(axis=0))[0].T * cases**0.5
    variances = 1 / np.maximum(eigenvalues[weak], _LEAST_EIGENVALUE)
    return Directions(directions, np.sqrt(variances / variances.sum()))
