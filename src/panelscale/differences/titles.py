"""What the measures of agreement and accuracy are called."""

from panelscale.agreement.titles import TITLES
from panelscale.differences.coefficients import WITHIN

SHARES = ("sensitivity", "specificity", "ppv", "npv", "exact", "within_one")
_TITLES = {name: title.partition(":")[0] for name, title in TITLES.items()} | {
    "concordance": "Lin's concordance",
    "auc": "AUC",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "Positive predictive value",
    "npv": "Negative predictive value",
    "exact": "Accuracy",
    "within_one": "Accuracy within one grade",
    "absolute_error": "Mean absolute error",
    "bias": "Bias",
    "correlation": "Correlation with the truth",
}


def plain(measure: str) -> str:
    """The same coefficient between raters."""
    return measure if measure in _TITLES else measure.removeprefix(WITHIN)


def is_share(measure: str) -> bool:
    return plain(measure) in ("percent", *SHARES)


def title(measure: str, capital: bool = True) -> str:
    own = _TITLES[plain(measure)] + " within raters" * (plain(measure) != measure)
    return own if capital else uncapitalise(own)


def uncapitalise(text: str) -> str:
    """A measure that is named after someone, or by its initials, keeps its capital."""
    first = text.split()[0]
    proper = "'" in first or first[:3].isupper() or first.startswith("Brennan")
    return text if proper else text[0].lower() + text[1:]
