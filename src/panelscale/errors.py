"""What can go wrong that a user should hear about."""

from collections.abc import Iterable


class InputError(ValueError):
    """Input or options that the user can mend. The message names the cause and the remedy."""


class TooLarge(InputError):
    """Sound input, but more of it than a model can hold."""


class ConvergenceWarning(UserWarning):
    """The sampler's draws do not describe the posterior well enough to be trusted."""


class MismatchWarning(UserWarning):
    """Grades and comparisons that were fitted together do not measure the same thing."""


def list_some(items: Iterable[object], most: int = 8) -> str:
    """Name the first few of `items` for a message: "a, b and c", or "a, b and 40 more"."""
    names = [str(item) for item in items]
    if len(names) > most:
        names[most:] = [f"{len(names) - most:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
