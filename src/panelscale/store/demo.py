"""A ready study of drawn knees, which simulated raters have already judged."""

import tempfile
from pathlib import Path

import numpy as np

from panelscale.images.encoding import to_png
from panelscale.images.synthetic import draw_knee
from panelscale.store.cases.importing import import_cases
from panelscale.store.models import Item, View, random_key
from panelscale.store.protocol.phases import open_to_raters
from panelscale.store.protocol.schema import Protocol
from panelscale.store.rating.people import invite, revoke
from panelscale.store.study import Study

KNEES = 14
SIMULATED_RATERS = [f"simulated {letter}" for letter in "ABCDEF"]
# How sharply the simulated raters tell knees apart, and where their grades begin.
SLOPE = 2.5
THRESHOLDS = (-1.2, -0.4, 0.4, 1.2)


def fill_demo(study: Study) -> None:
    rng = np.random.default_rng(study.protocol().seed)
    severities = rng.permutation(np.linspace(-2, 2, KNEES))
    truth = {f"knee {number}.png": severity for number, severity in enumerate(severities, 1)}
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch)
        for seed, (name, severity) in enumerate(truth.items()):
            (source / name).write_bytes(to_png(draw_knee(severity, seed, size=768)))
        rows = "".join(f"{name},{Path(name).stem}\n" for name in truth)
        (source / "cases.csv").write_text(f"file,case\n{rows}", encoding="utf-8")
        import_cases(study, source, source / "cases.csv")
    open_to_raters(study, images_checked=True)
    invite(study, SIMULATED_RATERS)
    with study.change() as state:
        state.simulated = True
        state.save()
        _answer_all(study.protocol(), {v.case_id: truth[v.file] for v in View.objects.all()}, rng)
    revoke(study, SIMULATED_RATERS)


def _answer_all(protocol: Protocol, severity: dict[int, float], rng: np.random.Generator) -> None:
    for item in Item.objects.select_related("assignment").order_by("pk"):
        seen = severity[item.left_id] + rng.logistic() / SLOPE
        if item.right_id:
            value = "left" if seen > severity[item.right_id] else "right"
        else:
            grades = protocol.question(item.assignment.question).answers
            value = grades[np.searchsorted(THRESHOLDS, seen)]
        item.answers.create(key=random_key(), value=value, seconds=2 + rng.gamma(2))
    Item.objects.update(stage=Item.Stage.ANSWERED)
