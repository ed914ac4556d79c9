"""Numbers in sentences."""


def count_of(number: float, noun: str) -> str:
    """As in "1 rater" and "1,087 cases"."""
    return f"{number:,.15g} {noun}{'' if number == 1 else 's'}"
