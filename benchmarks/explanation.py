"""Does the explanation recover known coefficients from features with 6 comparisons a case?"""

from benchmarks.measure import best_time, state
from panelscale import explain_severity
from tests.explain.studies import TRUTH, Design, recover, simulate_study

# Features that are harder to measure than those of the knee study.
HARD = (
    Design(400, errors=(0.1, 0.1), compared=()),
    Design(500, feature_lapses=(0.33, 0.03, 0.15), compared=("strong", "medium", "twin")),
    Design(500, absent=0.7, compared=("strong", "twin")),
)


def report(design, studies):
    print(f"{design}, {studies} studies")
    recovery = recover(design, studies)
    corrected, paper = recovery.loc["corrected"], recovery.loc["paper"]
    for name in TRUTH.index[TRUTH != 0]:
        state(f"  {name}: estimate / truth", corrected["ratio"][name], 0.95, 1.05)
        state(f"  {name}: estimate / truth, paper", paper["ratio"][name])
    for name in TRUTH.index[TRUTH == 0]:
        state(f"  {name}: share kept", corrected["selected"][name], at_most=0.1)
        state(f"  {name}: share kept, paper", paper["selected"][name])
    state("  coverage, least over features", corrected["covered"].min(), at_least=0.9)


def report_hard(design, studies):
    print(f"{design}, {studies} studies")
    corrected = recover(design, studies).loc["corrected"]
    state(
        "  standardised effects, largest bias",
        (corrected["standard_ratio"] - 1).abs().max(),
        at_most=0.1,
    )
    state("  useless features kept, most", corrected["selected"][TRUTH == 0].max(), at_most=0.1)
    covered = corrected[["covered", "standard_covered"]]
    state("  coverage, least over intervals", covered.min(axis=None), at_least=0.88)


def main():
    for design in [Design(), Design(shape="skewed")]:
        report(design, studies=60)
    for design in HARD:
        report_hard(design, studies=100)
    ranked, features, _ = simulate_study(Design(), 0)
    seconds = best_time(lambda: explain_severity(ranked, features).coefficients)
    state("seconds for the coefficients", seconds)
    seconds = best_time(lambda: explain_severity(ranked, features).tables)
    state("seconds with selection, validation and ROC curves", seconds)


if __name__ == "__main__":
    main()
