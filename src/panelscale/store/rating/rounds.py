"""The rounds that a rater works through: one for each condition and reading, with waits between."""

from collections import Counter
from datetime import datetime, timedelta

from django.db.models import Max
from django.utils import timezone

from panelscale.design.schedule import balanced_orders
from panelscale.store.database.queries import items_ahead
from panelscale.store.models import Answer, Item, Rater
from panelscale.store.protocol.schema import Protocol


def rounds_for(protocol: Protocol, rater: Rater) -> list[tuple[int, str]]:
    """The reading and the condition of each. Call it inside `Study.change`."""
    names = protocol.condition_names or [""]
    if protocol.order == "counterbalanced":
        orders = balanced_orders(len(names))
        names = [names[place] for place in orders[_order_of(rater, len(orders))]]
    # A second reading that came after the CT or the training would be of another condition.
    return [(reading, name) for name in names for reading in range(1, 2 + protocol.second_round)]


def _order_of(rater: Rater, orders: int) -> int:
    """The rarest in their group, so that order and group can be told apart; then among all."""
    if rater.order is None:
        given = Rater.objects.filter(excluded=False).values_list("group", "order")
        everyone = Counter(order for _, order in given)
        peers = Counter(order for group, order in given if group == rater.group)
        rater.order = min(range(orders), key=lambda order: (peers[order], everyone[order]))
        rater.save(update_fields=["order"])
    return rater.order


def round_reached(rater: int) -> int:
    """The latest of which the rater has been given an item."""
    issued = Item.objects.filter(rater=rater, issued_at__isnull=False)
    return issued.aggregate(reached=Max("assignment__round", default=0))["reached"]


def start_of_next_round(protocol: Protocol, rater: int) -> datetime | None:
    """If the rater is waiting for it. The wait runs from their last answer."""
    ahead = items_ahead(rater, 1) if protocol.wait_days else []
    if not ahead or ahead[0][2].round <= round_reached(rater):
        return None
    last = Answer.objects.filter(item__rater=rater).aggregate(last=Max("at"))["last"]
    start = last and last + timedelta(days=protocol.wait_days)
    return start if start and start > timezone.now() else None
