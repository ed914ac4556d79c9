"""Stopping where tables can be read in several ways, with options that are known to work."""

import re
import shlex
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from panelscale.data import Dataset
from panelscale.data.wording import count_of
from panelscale.errors import InputError, list_some
from panelscale.tables.layout.record import Layout

_MOST_RIVALS, _DEEPEST = 6, 4

Arguments = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Rival:
    """One way to read the tables, and how many answers its options leave out.

    Once it has been tried, it has the `layout` and the `result` that it leads to.
    """

    meaning: str
    arguments: Arguments
    dropped: int = 0
    layout: Layout | None = None
    result: str = ""

    @property
    def option(self) -> str:
        """As it is typed on a command line."""
        return " ".join(f"--{name} {quote(value)}" for name, value in self.arguments)

    def __str__(self) -> str:
        lost = f"; leaves out {count_of(self.dropped, 'answer')}" if self.dropped else ""
        return f"If {self.meaning} ({self.result}{lost}), give {self.option}"


class Doubt(InputError):
    """The `reason` why reading stopped, and the `rivals` among which the user can choose."""

    def __init__(self, reason: str, *rivals: Rival) -> None:
        super().__init__("\n".join([reason, *map(str, rivals)]))
        self.reason, self.rivals = reason, rivals


def offer(meaning: str, dropped: int = 0, **options: str | Iterable[str]) -> Rival:
    listed = {name: [v] if isinstance(v, str) else v for name, v in options.items()}
    return Rival(meaning, tuple((n, v) for n, values in listed.items() for v in values), dropped)


def advise(doubt: Doubt, read: Callable[[Arguments], tuple[Layout, Dataset]], tries: int) -> Doubt:
    """The doubt with those of its rivals that lead to a whole reading, past any further doubts."""
    obstacles: list[str] = []

    def follow(rival: Rival, depth: int) -> Iterator[Rival]:
        nonlocal tries
        if (tries := tries - 1) < 0 and depth > 1:
            return
        try:
            layout, dataset = read(rival.arguments)
            yield replace(rival, layout=layout, result=_describe(dataset))
        except Doubt as further:
            obstacles.append(further.reason)
            for then in further.rivals if depth < _DEEPEST else ():
                if not set(then.arguments) <= set(rival.arguments):
                    both = f"{rival.meaning}, and {then.meaning}", rival.arguments + then.arguments
                    yield from follow(Rival(*both, rival.dropped + then.dropped), depth + 1)
        except InputError as error:
            obstacles.append(str(error))

    found = [list(follow(rival, 1)) for rival in doubt.rivals]
    # A second doubt keeps at least two of its answers, lest one seem to be the only one.
    share = max(2, _MOST_RIVALS // max(1, sum(map(bool, found))))
    rivals = [rival for ways in found for rival in ways[:share]]
    later = [said for said in obstacles if said != doubt.reason and not said.startswith("--")]
    return Doubt("\n".join([doubt.reason, *([] if rivals else later[:1])]), *rivals)


def _describe(dataset: Dataset) -> str:
    first, *others = dataset.records
    questions = list_some((repr(record.question) for record in dataset.records), 4)
    return f"questions {questions}; the first has " * bool(others) + first.describe()


def quote(value: str) -> str:
    """As one word of a command, in double quotes where they do, since Windows knows no others."""
    if re.fullmatch(r"[\w%+=:,./-]+", value):
        return value
    return shlex.quote(value) if re.search(r'["$`\\!]', value) else f'"{value}"'
