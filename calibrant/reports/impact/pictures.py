"""The icon array and the clinical impact curve, and what redraws them at another threshold."""

from itertools import accumulate, pairwise
from typing import Any

from calibrant.analyses.impact.result import ImpactResult, Point
from calibrant.analyses.results import Curve
from calibrant.reports import charts
from calibrant.reports.charts import BLUE, GREY, ORANGE, PERCENT
from calibrant.reports.formatting import exact_percentage
from calibrant.reports.impact import sentences
from calibrant.reports.structure import Spec

ACROSS, DOWN, HEIGHT = 50, 20, 150
KINDS = {
    "caught": ("Caught", ORANGE, "circle"),
    "missed": ("Missed", "#c2364d", "cross"),
    "needless": ("Flagged needlessly", BLUE, "square"),
    "spared": ("Rightly spared", "rgba(133, 140, 146, 0.45)", "circle"),
}


def frames(result: ImpactResult) -> list[dict[str, Any]]:
    """For each threshold of the grid: its sentences, and the charts' named data."""
    return [
        {
            "label": exact_percentage(point.threshold),
            "text": caption(result, point),
            "data": _data(point),
        }
        for point in result.grid
    ]


def caption(result: ImpactResult, point: Point) -> str:
    return f"{sentences.consequences(result, point)} {sentences.judgement(point)}"


def _data(point: Point) -> dict[str, list[dict[str, Any]]]:
    shares = [point.value(name) for name in list(KINDS)[:-1]]
    ends = [0, *(round(ACROSS * DOWN * total) for total in accumulate(shares)), ACROSS * DOWN]
    icons = [
        {"series": label, "first": first, "patients": end - first}
        for (label, _, _), (first, end) in zip(KINDS.values(), pairwise(ends), strict=True)
    ]
    return {"icons": icons, "marker": [{"x": point.threshold}]}


def _named(layer: Spec, name: str) -> Spec:
    return layer | {"data": layer["data"] | {"name": name}}


def icon_array(point: Point) -> Spec:
    """Shapes tell the kinds apart on a page printed in grey."""
    labels, colours, shapes = map(list, zip(*KINDS.values(), strict=True))
    legend = {"columns": 2, "symbolSize": 70, "symbolStrokeWidth": 0}
    series = {"field": "series", "type": "nominal", "legend": legend}
    icons = charts.layer(
        {"type": "point", "filled": True, "opacity": 1, "size": 28, "clip": False},
        _data(point)["icons"],
        x=charts.axis("x", None, [-0.5, ACROSS - 0.5]) | {"axis": None},
        y=charts.axis("y", None, [DOWN - 0.5, -0.5]) | {"axis": None},
        color=series | {"scale": {"domain": labels, "range": colours}},
        shape=series | {"scale": {"domain": labels, "range": shapes}},
        tooltip=[
            {"field": "series", "title": "Patients"},
            {"field": "patients", "title": "In 1,000"},
        ],
    )
    icons["transform"] = [
        {"calculate": "sequence(datum.first, datum.first + datum.patients)", "as": "place"},
        {"flatten": ["place"]},
        {"calculate": f"floor(datum.place / {DOWN})", "as": "x"},
        {"calculate": f"datum.place % {DOWN}", "as": "y"},
    ]
    return charts.chart([_named(icons, "icons")], height=HEIGHT)


def impact_curve(result: ImpactResult) -> Spec:
    curves = {"Flagged": curve(result, "flagged", 1000), "Caught": curve(result, "caught", 1000)}
    palette = {"Flagged": BLUE, "Caught": ORANGE}
    x = charts.axis("x", "Risk threshold", [0, result.grid[-1].threshold], PERCENT)
    y = charts.axis("y", "In 1,000 patients", [0, 1000], ",.0f")
    bands = [part for name, one in curves.items() for part in charts.band(one, x, y, palette[name])]
    rule = {"type": "rule", "color": GREY, "strokeWidth": 2}
    marker = charts.layer(rule, _data(result.at(result.threshold))["marker"], x=x)
    lines = charts.lines(curves, palette, x, y, ",.1f")
    return charts.chart([*bands, *lines, _named(marker, "marker")], height=HEIGHT - 30)


def curve(result: ImpactResult, name: str, patients: int = 1) -> Curve:
    measures = [point.measures[name] for point in result.grid]
    y, lower, upper = (
        [patients * (getattr(measure, part) or 0) for measure in measures]
        for part in ("estimate", "lower", "upper")
    )
    return Curve(x=[point.threshold for point in result.grid], y=y, lower=lower, upper=upper)
