"""Labels that must not be rounded or cut until they mislead."""

import re

import pytest

import calibrant
from calibrant.analyses.results import Measure
from calibrant.cohorts import samples
from calibrant.reports import build_report, bundle, forest, html, images
from calibrant.reports.structure import Chart, Table
from calibrant.reports.values import Number, chart_values

NODULES = samples()[0].path
GIVEN = {"outcome": "cancer", "thresholds": [0.1175, 0.125]}
RUNS = {
    "compare": lambda: calibrant.compare(NODULES, ["mayo-1997", "brock-2013-2b"], **GIVEN),
    "explain": lambda: calibrant.explain("mayo-1997", NODULES, subgroups="sex", **GIVEN),
    "extend": lambda: calibrant.extend("mayo-1997", NODULES, add="marker", bootstraps=50, **GIVEN),
}


@pytest.mark.parametrize("verb", RUNS)
def test_a_threshold_is_labelled_as_it_was_given(verb):
    text = html.fragment(build_report(RUNS[verb]()))
    assert set(re.findall(r"[Aa]t (1[\d.]+%)", text)) == {"11.75%", "12.5%"}


@pytest.mark.parametrize(("model", "ending"), [("mayo-1997", "%"), ("score:marker", "")])
def test_a_bundle_gives_risks_as_percentages_and_scores_as_they_are(model, ending):
    blocks = bundle.blocks(calibrant.bundle(calibrant.validate(model, NODULES, outcome="cancer")))
    (groups,) = [b for b in blocks if isinstance(b, Table) and b.title == "Groups by prediction"]
    assert {row[0].lstrip("0123456789.") for row in groups.rows} == {ending}


def test_an_interval_that_leaves_a_forest_plot_ends_in_an_arrow_and_keeps_its_limits():
    def plot(upper):
        limits = [(0.9, 1.1), (0.8, 1.2), (0.9, upper)]
        rows = [forest.Row("A", Measure(estimate=1, lower=a, upper=b)) for a, b in limits]
        return Chart("O/E", forest.forest(rows, "O/E", log=True))

    symbols = [images.svg(plot(upper)).count("mark-symbol role-mark") for upper in (1.3, 94)]
    assert symbols[1] == symbols[0] + 1
    (grid,) = chart_values(plot(94))
    assert Number(94) in grid.rows[-1]


def test_a_long_label_in_a_forest_plot_keeps_its_end():
    label = "Lung nodules referred to a thoracic surgeon in the teaching hospitals of one region, centre B"
    spec = forest.forest([forest.Row(label, Measure(estimate=0.7))], "C")
    shown = spec["layer"][0]["layer"][0]["encoding"]["y"]["axis"]["labelExpr"]
    assert shown.count('centre B"') == shown.count("Lung nodules") == 2
