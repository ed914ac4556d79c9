"""The chapter on a study's plan."""

import pandas as pd

from panelscale.design.plan.planning import MOST_SIMULATED
from panelscale.design.plan.result import Plan
from panelscale.report.blocks import Block, Chapter, Finding, Plot, Section, Table
from panelscale.report.cells import show_interval


def chapter(plan: Plan) -> Chapter:
    designs = plan.designs
    table = pd.DataFrame(
        {
            plan.study.effort.capitalize(): designs.index,
            "Judgements": designs["judgements"],
            "Hours": designs["hours"],
            "Reliability": designs["reliability"].map("{:.3f}".format),
            "In 8 of 10 studies": list(
                map(show_interval, designs["reliability_low"], designs["reliability_high"])
            ),
            "Interval width": designs["interval"],
            "Right side of the line": designs["right_side"].map("{:.0%}".format),
        }
    )
    marked = pd.DataFrame(False, table.index, table.columns)
    marked.iloc[table.index.get_loc(plan.per_case), 0] = True
    blocks: list[Block] = [
        Plot(
            "plan", plan.plot_designs, "Precision against effort, in simulated studies.", main=True
        ),
        Table(table, "The designs that were simulated. This plan is marked.", marked, main=True),
    ]
    methods = (
        f"Each design was simulated {plan.simulations} times, on at most {MOST_SIMULATED} cases, "
        f"with {plan.study.describe()}. Each simulated study was fitted with the model used for "
        "real data. Reliability is the squared correlation of estimated with true severities."
    )
    findings = [Finding(question, answer) for question, answer in plan.answers.items()]
    return Chapter("Plan", findings, [Section("What more effort buys", blocks)], methods)
