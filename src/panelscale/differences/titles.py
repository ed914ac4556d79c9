"""What the measures of agreement and accuracy are called."""

from panelscale.agreement.titles import TITLES
from panelscale.differences.coefficients import WITHIN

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


def title(measure: str, capital: bool = True) -> str:
    own = _TITLES[measure.removeprefix(WITHIN)]
    proper = "'" in own or own[:3].isupper() or own.startswith("Brennan")
    return (own if capital or proper else own.lower()) + " within raters" * measure.startswith(
        WITHIN
    )
