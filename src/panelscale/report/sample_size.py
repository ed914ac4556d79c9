"""The chapter on the size of a reader study."""

import pandas as pd

from panelscale.design.sample_size.result import SampleSize
from panelscale.report import contrasts
from panelscale.report.blocks import Block, Chapter, Finding, Plot, Section, Table

_MEAN_AUC = (
    "Intervals and tests treated both raters and cases as samples (Obuchowski 1995; Hillis 2007)."
)


def chapter(plan: SampleSize) -> Chapter:
    designs, power = plan.designs.reset_index(), plan.goal.name == "power"
    name, form = ("Power", "{:.1%}") if power else ("Interval width", "{:.3f}")
    table = designs[["raters", "cases", "readings"]].rename(columns=str.capitalize)
    table[name] = designs[plan.goal.name].map(form.format)
    table["Simulation error"] = designs["se"].map(form.format)
    marked = pd.DataFrame(False, table.index, table.columns)
    marked["Cases"] = designs["least"]
    caption = (
        "The designs that were simulated." + " The least that will do are marked." * plan.aimed
    )
    blocks: list[Block] = [
        Plot("plan", plan.plot_designs, f"{name} against size, in simulated studies.", main=True),
        Table(table, caption, marked, rows=len(table)),
    ]
    tested = _MEAN_AUC if plan.readers.measure == "auc" else contrasts.JACKKNIFE * power
    methods = (
        f"The size of the study was found from {plan.forecast['simulations']:,} simulated studies, "
        f"each analysed as the real one will be. They assumed this: {plan.assumed}. {tested}"
    ).strip()
    findings = [Finding(question, answer) for question, answer in plan.answers.items()]
    sections = [Section("What more cases and raters buy", blocks)]
    return Chapter("Plan", findings, sections, methods, contrasts.cited(methods))
