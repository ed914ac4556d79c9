"""Agreement on codes such as 31A2 at each of their coarser levels."""

from dataclasses import replace

import numpy as np
import pandas as pd

from panelscale.agreement.coefficients import coefficient_table
from panelscale.data import Grades, Scale
from panelscale.data.codes import coarser_levels, name_level


def by_level(grades: Grades) -> pd.DataFrame:
    """From the codes in full to the coarsest: `level`, `categories` and the coefficients that need
    no order. `grades` are those that count between raters."""
    tables = []
    for codes in [grades.scale.labels, *coarser_levels(grades.scale)]:
        place, labels = pd.factorize(np.array(codes, object))
        coarse = replace(grades, scale=Scale(tuple(labels), False), grade=place[grades.grade])
        table = coefficient_table(coarse).reset_index().assign(level=name_level(codes))
        tables.append(table.assign(categories=len(labels)))
    table = pd.concat(tables, ignore_index=True)
    return table[["level", "categories", *table.columns.drop(["level", "categories"])]]
