"""What the analysis of measurements found, in sentences."""

from dataclasses import dataclass
from functools import cached_property
from math import floor, inf, log10

import pandas as pd

from panelscale.agreement.titles import TITLES
from panelscale.data.wording import with_unit
from panelscale.measurements.fit import MeasurementsFit
from panelscale.report.blocks import Finding, Tone
from panelscale.report.cells import show_estimate, show_number

# Koo and Li's words for an ICC, each with the value from which it applies.
_WORDS: tuple[tuple[float, str, Tone], ...] = (
    (0.9, "excellent", "good"),
    (0.75, "good", "good"),
    (0.5, "moderate", "caution"),
    (-inf, "poor", "bad"),
)
_FEW_RATERS = 4


def _judge(icc: float) -> tuple[str, Tone]:
    return next((word, tone) for least, word, tone in _WORDS if round(icc, 2) >= least)


@dataclass(frozen=True)
class Words:
    fit: MeasurementsFit

    @cached_property
    def digits(self) -> int:
        """Decimals enough for two figures of the smallest error, whatever the unit."""
        errors = self.fit.measurement["value"].filter(like="sem")
        smallest = errors[errors > 0].min() if errors.any() else self.fit.record.value.std()
        return max(0, 1 - floor(log10(smallest)))

    @property
    def primary(self) -> str:
        return TITLES[self.fit.recommended].partition(":")[0]

    def findings(self) -> list[Finding]:
        found = [self._agreement(), self._error(), self._change(), self._pairs(), self._size()]
        return [finding for finding in found if finding]

    def results(self) -> str:
        fit, sentences = self.fit, []
        if pd.notna(value := fit.agreement.at[fit.recommended, "value"]):
            sentences.append(
                f"Between {'raters' if fit.shared else 'readings'}, {self.primary} was "
                f"{self._icc()}, which is conventionally called {_judge(value)[0]}."
            )
        if fit.shared and not fit.within.empty:
            within = show_estimate(fit.within.iloc[0][["value", "low", "high"]], "CI")
            sentences.append(f"Within raters, the ICC was {within}.")
        for side in self._sides:
            sentences.append(
                f"The standard error of measurement {side} raters was "
                f"{self._measure(f'sem_{side}')}, and the smallest detectable change "
                f"{self._measure(f'sdc_{side}')}."
            )
        if len(fit.limits):
            pair = fit.pair()
            which = ", who differed most" * (len(fit.limits) > 1 and fit.shared)
            sentences.append(
                f"For {pair['first']} minus {pair['second']}{which}, the mean difference was "
                f"{self.of_pair(pair, 'bias')}, with 95% limits of agreement of "
                f"{self.of_pair(pair, 'lower')} and {self.of_pair(pair, 'upper')}."
            )
        return " ".join(sentences)

    def of_pair(self, pair: pd.Series, name: str, kind: str = "CI") -> str:
        estimate = pair[[name, f"{name}_low", f"{name}_high"]]
        return show_estimate(estimate, kind, self.digits, self.fit.record.unit)

    @property
    def _sides(self) -> list[str]:
        values = self.fit.measurement["value"]
        return [side for side in ("between", "within") if pd.notna(values[f"sem_{side}"])]

    def _number(self, value: float) -> str:
        return with_unit(show_number(value, self.digits), self.fit.record.unit)

    def _measure(self, name: str) -> str:
        return show_estimate(
            self.fit.measurement.loc[name], "CI", self.digits, self.fit.record.unit
        )

    def _icc(self) -> str:
        return show_estimate(
            self.fit.agreement.loc[self.fit.recommended, ["value", "low", "high"]], "CI"
        )

    def _agreement(self) -> Finding:
        fit = self.fit
        asked = "How well do the raters agree?" if fit.shared else "How well do readings agree?"
        value, low, high, note = fit.agreement.loc[fit.recommended, "value":].drop("se")
        if pd.isna(value):
            return Finding(asked, note, "caution", "The ICC is undefined")
        word, tone = _judge(value)
        answer = f"Reliability is {word}: {self.primary} is {self._icc()}."
        if pd.notna(low) and (worst := _judge(low)[0]) != (best := _judge(high)[0]):
            answer += f" The interval runs from {worst} to {best}."
        if not fit.shared:
            answer += " No case was measured by two raters, so raters cannot be compared."
        elif not fit.within.empty:
            within = show_estimate(fit.within.iloc[0][["value", "low", "high"]], "CI")
            answer += f" For one rater's repeats, the ICC is {within}."
        return Finding(asked, answer, tone, f"Reliability is {word}")

    def _error(self) -> Finding:
        who = {"between": "if any rater may measure", "within": "if the same rater measures again"}
        errors = ", and ".join(f"{self._measure(f'sem_{s}')} {who[s]}" for s in self._sides)
        answer = f"The standard error of measurement is {errors}."
        if "within" not in self._sides:
            answer += " Nobody measured a case twice, so a rater's own error is not known."
        cells = self.fit.components.cells
        if cells.crossed and cells.raters <= _FEW_RATERS:
            answer += (
                f" The interval for any rater reaches far, as {cells.raters} raters say little "
                "about how much others would differ."
            )
        return Finding("How large is the error of one measurement?", answer)

    def _change(self) -> Finding:
        who = {"between": "if different raters made them", "within": "if one rater made both"}
        values = self.fit.measurement["value"]
        changes = ", or ".join(
            f"more than {self._number(values[f'sdc_{side}'])} {who[side]}" for side in self._sides
        )
        answer = f"Two measurements of a case must differ by {changes}. Less may be error alone."
        return Finding("How large must a change be to be real?", answer)

    def _pairs(self) -> Finding | None:
        if self.fit.limits.empty:
            return None
        pair, several = self.fit.pair(), len(self.fit.limits) > 1
        first, second = pair["first"], pair["second"]
        answer = f"Of all pairs, {first} and {second} differ most. " * several + (
            f"The difference {first} − {second} is {self.of_pair(pair, 'bias')} on average, and "
            f"lies between {self._number(pair['lower'])} and {self._number(pair['upper'])} in 95% "
            "of cases."
        )
        who = "raters" if self.fit.shared else "readings"
        return Finding(f"How far apart are two {who}?", answer)

    def _thirds(self) -> str:
        small, large, _ = self.fit.spread
        return (
            f"the SD of a case's values is {self._number(small)} in the smallest third of the "
            f"cases and {self._number(large)} in the largest"
        )

    def _size(self) -> Finding | None:
        fit, asked, said = self.fit, "Does the error depend on the size of the value?", []
        if fit.spread.uneven:
            said.append(f"Apart from the raters' biases, {self._thirds()}.")
        if not fit.relative.empty:
            shares = fit.relative["value"].items()
            errors = " and ".join(f"{v:.1%} {name.removeprefix('sem_')}" for name, v in shares)
            said.append(f"The error is better given as a share of the value: {errors} raters.")
        if not (drifting := fit.limits.query("drifts")).empty:
            pair = drifting.loc[drifting["slope"].abs().idxmax()]
            slope = show_estimate(pair[["slope", "slope_low", "slope_high"]], "CI")
            said.append(
                f"The difference {pair['first']} − {pair['second']} changes by {slope} for each "
                "unit that the value grows."
            )
        if said:
            return Finding(asked, " ".join(["Yes.", *said]), "caution", "The error depends on size")
        if pd.isna(fit.spread.p):
            return None
        return Finding(asked, f"There is no clear sign of that: {self._thirds()}.")
