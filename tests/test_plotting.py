"""Every `plot_…` method draws in the caller's Axes, and leaves the rest of their figure alone."""

import ast
import inspect
from pathlib import Path

import pandas as pd
import pytest
from matplotlib.figure import Figure

import panelscale as ps
from panelscale.agreement import assess_agreement

NEEDED = {"at": "2", "rater": "A", "first": "A", "second": "B"}


def make_results():
    grades, truth = ps.simulate_grades(24, 4)
    pairs, _ = ps.simulate_comparisons(3 * truth.severity, per_case=20)
    graded, ranked = ps.fit_grades(grades), ps.fit_comparisons(pairs)
    features = pd.DataFrame({"size": truth.severity, "number": range(24)})
    new = pd.DataFrame({"case": "new", "rater": ["A", "B"], "grade": 2})
    return {
        "grades": graded,
        "comparisons": ranked,
        "agreement": assess_agreement(grades),
        "joint": ps.fit_joint(graded, ranked),
        "explanation": ps.explain_severity(ranked, features, grades={"grade": grades}),
        "scale": ps.design_scale(ranked),
        "placed": ps.place_cases(ps.build_reference(graded), ps.read_grades(new, grades.scale)),
        "plan": ps.plan_study(cases=20, per_case=6, simulations=4),
        "differences": ps.compare_agreement(wrist := ps.load_example("wrist")),
        "accuracy": ps.measure_accuracy(wrist),
        "candidate": ps.judge_candidate(wrist, "H"),
        "size": ps.plan_sample_size(kappa=0.6, cases=20, raters=2, simulations=4),
    }


def plots(results):
    """Each method by name, with the arguments that it cannot do without."""
    for kind, result in results.items():
        for name in (name for name in dir(result) if name.startswith("plot_")):
            asked = inspect.signature(method := getattr(result, name)).parameters.values()
            yield f"{kind}.{name}", method, [NEEDED[p.name] for p in asked if p.default is p.empty]


@pytest.fixture(scope="module")
def results():
    return make_results()


def test_every_plot_method_takes_ax():
    files = Path(ps.__file__).parent.rglob("*.py")
    trees = [
        ast.parse(text) for file in files if "    def plot_" in (text := file.read_text("utf-8"))
    ]
    methods = [
        node
        for tree in trees
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef) and node.name.startswith("plot_")
    ]
    assert methods
    for method in methods:
        assert "ax" in [each.arg for each in (*method.args.args, *method.args.kwonlyargs)], (
            method.name
        )


def test_a_figure_keeps_to_the_place_of_its_axes(results):
    for name, method, arguments in plots(results):
        figure = Figure()
        neighbour, ax = figure.subplots(1, 2)
        before, place = neighbour.get_position().bounds, ax.get_position().padded(1e-9)
        assert method(*arguments, ax=ax) is figure, name
        assert ax.has_data(), name
        assert not any([neighbour.has_data(), *figure.legends, *figure.texts]), name
        assert neighbour.get_position().bounds == before, name
        corners = [c for axes in figure.axes[1:] for c in axes.get_position().get_points()]
        assert all(place.contains(*corner) for corner in corners), name


def test_the_callers_style_holds_in_every_panel(results):
    figure = Figure()
    results["scale"].plot_grades(ax=figure.subfigures(1, 2)[1].add_subplot())
    assert [axes.xaxis.label.get_size() for axes in figure.axes] == [10, 10]
    assert [axes.xaxis.label.get_size() for axes in results["scale"].plot_grades().axes] == [8, 8]


def test_what_cannot_be_drawn_in_is_refused(results):
    with pytest.raises(ps.InputError, match="one matplotlib Axes"):
        results["scale"].plot_grades(ax=Figure().subplots(1, 2))
    with pytest.raises(ps.InputError, match="several panels"):
        results["scale"].plot_grades(ax=Figure().add_axes((0, 0, 1, 1)))
