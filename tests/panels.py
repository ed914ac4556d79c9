"""Simulated raters with a known truth, who answer through the store."""

from datetime import timedelta

import numpy as np
from django.utils.timezone import now
from scipy.special import expit

from panelscale.store.models import Item, Link
from panelscale.store.rating.answers import Submission, sit
from tests.studies import make_study


def make_text_study(parent, text, cases, raters):
    """A study of the texts c0, c1…, which is quicker to make than one of pictures."""
    rows = "".join(f"c{number},case {number}\n" for number in range(cases))
    (parent / "texts.csv").write_text(f"case,text\n{rows}", encoding="utf-8")
    return make_study(parent, text, raters=raters, source=parent / "texts.csv")


def answer_some(study, name, count, choose, seconds=1):
    """`choose(left code, right code)` gives each value. Returns how many there were to answer."""
    with sit(study, Link.objects.get(rater__name=name, revoked=False)) as sitting:
        for done in range(count):
            if not (items := sitting.next_items()):
                return done
            key = items[0].key
            # A viewing time is bounded by the time since the item was issued.
            Item.objects.filter(key=key).update(issued_at=now() - timedelta(seconds=seconds))
            value = choose(*Item.objects.values_list("left__code", "right__code").get(key=key))
            sitting.answer(Submission(key=key, item=key, value=value, seconds=seconds))
    return count


class Truth:
    def __init__(self, cases, seed=0):
        self.random = np.random.default_rng(seed)
        self.severity = {f"c{n}": s for n, s in enumerate(self.random.normal(0, 2.5, cases))}

    def compare(self, left, right):
        chance = expit(self.severity[left] - self.severity[right])
        return "left" if self.random.random() < chance else "right"
