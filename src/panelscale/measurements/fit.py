"""Everything that is reported about one measured question."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from panelscale.agreement.estimate import Estimate, tabulate
from panelscale.data import Flags, Floats, Indices, Measurements
from panelscale.data.readings import is_first_reading, patient_of
from panelscale.errors import InputError
from panelscale.fits.plotting import draw
from panelscale.fits.verdict import Verdict
from panelscale.measurements.cells import Cells
from panelscale.measurements.checks import FEW_CASES, check_measurements
from panelscale.measurements.components import Components
from panelscale.measurements.correlations import intraclass
from panelscale.measurements.limits import limits_of_agreement
from panelscale.measurements.sampling import effective_freedom, variance_limits
from panelscale.measurements.strays import find_strays
from panelscale.measurements.trends import Spread, spread_by_size

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def fit_measurements(measurements: Measurements) -> "MeasurementsFit":
    """The sources of variation, the error of measurement, the ICCs and the limits of agreement.

    Where the table named patients, every interval allows for a patient's several cases.
    """
    if not isinstance(measurements, Measurements):
        raise InputError("Give what read_measurements returns: read the table first.")
    patient = patient_of(measurements)
    if len(set(patient[np.bincount(measurements.case, minlength=len(patient)) > 1])) < 2:
        raise InputError(
            "The error of measurement needs two or more cases, from different patients, that were "
            "measured more than once: by two raters, or twice by one."
        )
    if not np.ptp(measurements.value):
        raise InputError(
            f"Every value is {measurements.value[0]:g}, so there is nothing to compare."
        )
    return MeasurementsFit(measurements, patient)


@dataclass(frozen=True, eq=False, repr=False)
class MeasurementsFit:
    record: Measurements
    # By case.
    patient: Indices

    @cached_property
    def components(self) -> Components:
        return Components(self._cells(self.record.rater, self.record.value))

    @property
    def measurement(self) -> pd.DataFrame:
        """By measure, with 95% intervals: the four variances, the SEMs and the SDCs."""
        return self.components.table

    @property
    def shared(self) -> bool:
        """Whether any case was measured by two raters. If not, readings are compared instead."""
        return len(self.components.cells) > self.components.cells.cases

    @cached_property
    def compared(self) -> Measurements:
        """The record, with the readings in place of the raters where no case is shared."""
        record = self.record
        if self.shared:
            return record
        readings, place = np.unique(record.reading, return_inverse=True)
        names = tuple(f"reading {reading}" for reading in readings)
        return replace(record, raters=names, rater=place, reading=np.ones_like(place))

    @cached_property
    def agreement(self) -> pd.DataFrame:
        """The six ICCs, from each rater's first reading of each case."""
        record = self.compared
        first = self._cells(record.rater, record.value, is_first_reading(record))
        same = self.shared and is_first_reading(record).all()
        note = "" if self.shared else "Between readings: no case was measured by two raters."
        estimates = intraclass(self.components if same else Components(first))
        return tabulate({name: estimate.noting(note) for name, estimate in estimates.items()})

    @property
    def recommended(self) -> str:
        return "icc_2_1" if pd.notna(self.agreement.at["icc_2_1", "value"]) else "icc_1_1"

    @cached_property
    def within(self) -> pd.DataFrame:
        """The correlation of one rater's readings, over all raters. Empty without repeats."""
        if not self.components.cells.repeats:
            return tabulate({})
        value, low, high = self.components.repeatability
        return tabulate({"icc_within": Estimate(value, np.nan, low, high)})

    @cached_property
    def limits(self) -> pd.DataFrame:
        """For each pair of raters: the bias, SD and limits of first − second, with intervals.

        With repeats, the bias and SD of the first readings alone stand beside those of all.
        """
        record, first = self.compared, is_first_reading(self.compared)
        limits = limits_of_agreement(self._cells(record.rater, record.value), record.raters)
        if first.all():
            return limits
        once = limits_of_agreement(self._cells(record.rater, record.value, first), record.raters)
        once = once.set_index(["first", "second"])[["bias", "bias_low", "bias_high", "sd"]]
        return limits.join(once.add_prefix("first_reading_"), ["first", "second"])

    @cached_property
    def raters(self) -> pd.DataFrame:
        """By rater: the bias against the average rater, and the error in their own repeats."""
        cells, bias = self.components.cells, self.components.solution.bias
        table = pd.DataFrame(
            {"n": np.bincount(self.record.rater), "bias": bias if cells.crossed else np.nan},
            pd.Index(self.record.raters, name="rater"),
        )
        rows = {}
        for rater in np.unique(cells.rater[cells.count > 1]):
            rows[table.index[rater]] = self._repeatability(rater)
        return table.join(pd.DataFrame.from_dict(rows, "index")).assign(flags="")

    @cached_property
    def adjusted(self) -> Floats:
        """The values less their raters' biases."""
        return self.record.value - self.components.solution.bias[self.record.rater]

    @cached_property
    def spread(self) -> Spread:
        return spread_by_size(self.record.case, self.adjusted, self.patient)

    @cached_property
    def relative(self) -> pd.DataFrame:
        """The SEMs as shares of the value, from a fit to the logarithms. Empty unless the errors
        grow with the size, and about in proportion to it."""
        record = self.record
        if self.spread.uneven and self.spread.large > self.spread.small and record.value.min() > 0:
            logs = MeasurementsFit(replace(record, value=np.log(record.value)), self.patient)
            if not logs.spread.uneven:
                return np.expm1(logs.measurement.filter(like="sem", axis=0).dropna().clip(upper=50))
        return self.measurement[:0]

    @cached_property
    def strays(self) -> pd.DataFrame:
        return find_strays(self.record)

    @cached_property
    def verdict(self) -> Verdict:
        return Verdict(tuple(check_measurements(self)))

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """By the name of their file."""
        return {
            "measurement": self.measurement.reset_index(),
            "limits": self.limits,
            "agreement": self.agreement.reset_index(),
            "agreement_within_overall": self.within.reset_index(),
            "raters": self.raters.reset_index(),
            "unusual_values": self.strays,
        }

    @property
    def summary(self) -> dict[str, Any]:
        return {
            **self.verdict.summary,
            "measurement": self.measurement["value"].to_dict(),
            "relative_error": self.relative["value"].to_dict(),
            "spread_by_size": self.spread._asdict(),
            "agreement": {
                "recommended": self.recommended,
                "coefficients": self.agreement["value"].to_dict(),
                "within": self.within.to_dict("index"),
            },
        }

    def plot_limits(
        self, first: str | None = None, second: str | None = None, ax: "Axes | None" = None
    ) -> "Figure":
        """Bland and Altman's plot of two raters; by default, the two who differ most."""
        return draw("measurements.plot_limits", self, self.pair(first, second), ax)

    def plot_raters(self, ax: "Axes | None" = None) -> "Figure":
        """Each value's distance from its case's mean, against that mean."""
        return draw("measurements.plot_raters", self, ax)

    def pair(self, first: str | None = None, second: str | None = None) -> pd.Series:
        """A row of `limits`: of those with these raters, the one that reaches furthest from 0."""
        rows = self.limits
        for name in filter(None, (first, second)):
            rows = rows[rows[["first", "second"]].eq(str(name)).any(axis=1)]
        if rows.empty:
            raise InputError("There are no limits of agreement for such a pair. See `limits`.")
        rows = rows[rows["n"] >= min(FEW_CASES, rows["n"].max())]
        return rows.loc[rows[["lower", "upper"]].abs().max(axis=1).idxmax()]

    def __repr__(self) -> str:
        both = pd.concat([self.measurement, self.agreement[["value", "low", "high"]]]).dropna(
            how="all"
        )
        return f"{both.to_string(float_format='{:.4g}'.format)}\n{self.verdict}"

    def _cells(self, rater: Indices, value: Floats, keep: Flags | slice = slice(None)) -> Cells:
        return Cells.build(self.record.case[keep], rater[keep], value[keep], self.patient)

    def _repeatability(self, rater: int) -> dict[str, float]:
        record = self.record
        own = self._cells(record.rater, record.value, record.rater == rater)
        freedom = effective_freedom(own.squares, own.count - 1, own.patient, own.repeats)
        variance = own.squares.sum() / own.repeats
        sem, low, high = np.sqrt([variance, *variance_limits(variance, freedom)])
        row = Estimate(sem, np.nan, low, high).columns("sem_within")
        repeated = np.isin(
            record.case, record.case[(record.rater == rater) & ~is_first_reading(record)]
        )
        readings = self._cells(record.reading, record.value, (record.rater == rater) & repeated)
        icc = Estimate()
        if readings.patient.max() >= 2 and readings.crossed:
            icc = intraclass(Components(readings))["icc_2_1"]
        return row | icc.columns("icc_within")
