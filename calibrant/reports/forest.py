"""The forest plot: estimates with their intervals, one above another, and what they pool to."""

import json
import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from calibrant.analyses.results import Measure
from calibrant.reports import charts
from calibrant.reports.formatting import Format, decimals, estimate, interval, with_interval
from calibrant.reports.structure import Spec

ROW_HEIGHT = 29
LINE, NARROW_LINE = 40, 25
"""Characters in a line of a label, which has two lines at most."""
NARROW = "containerSize()[0] < 560"
RATIO_TICKS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.33, 0.5, 0.67, 0.8, 1, 1.25, 1.5, 2, 3, 5, 10, 20, 50]
Kind = Literal["study", "own", "unpooled", "pooled", "prediction", "heading"]
COLOURS: dict[Kind, str] = {
    "study": charts.BLUE,
    "own": charts.ORANGE,
    "unpooled": charts.GREY,
    "pooled": charts.GREEN,
    "prediction": charts.GREEN,
    "heading": charts.GREY,
}


@dataclass(frozen=True)
class Row:
    """One line. A `weight`, the study's share of the pool, sets the area of its square.

    An `own` row is the reader's, and stands out. An `unpooled` one is hollow. A `pooled` one is a
    diamond, and a `prediction` is a bar between its limits. A `heading` is a label alone.
    """

    label: str
    measure: Measure
    kind: Kind = "study"
    weight: float | None = None


def forest(
    rows: Sequence[Row],
    title: str,
    *,
    reference: float | None = None,
    log: bool = False,
    show: Format | None = None,
    style: str | None = None,
) -> Spec:
    """Labels on the left, figures on the right, and a dashed line at `reference`.

    `show` prints the figures and `style` is the axis's d3 format. Rows without an estimate keep
    their label. An interval that runs far beyond the others ends in an arrow at the edge.
    """
    show = show or decimals(2)
    low, high = _domain(rows, reference, log)
    x = charts.axis("x", title, (low, high), style, log=log)
    x["axis"] |= {"grid": False, "labelOverlap": True, "labelSeparation": 6}
    if log:
        as_ratio(x)
    y = charts.axis("row", None, (len(rows) - 0.4, -0.6))
    heaviest = max((row.weight or 0 for row in rows), default=0)
    points = [_point(index, row, heaviest, show) for index, row in enumerate(rows)]
    narrow, wide = (_texts([_lines(row.label, n) for row in rows]) for n in (NARROW_LINE, LINE))
    labels = _side(y, rows, "left", f"{NARROW} ? {narrow} : {wide}")
    brief = _texts([_brief(row, show) for row in rows])
    full = _texts([[point["figures"]] for point in points])
    figures = _side(y, rows, "right", f"{NARROW} ? {brief} : {full}")
    layers = [{"layer": [*_guides(rows, reference, x), *_marks(points, x, labels)]}]
    layers.append({"layer": [charts.layer({"type": "point", "opacity": 0}, [], y=figures)]})
    spec = charts.chart(layers, height=ROW_HEIGHT * len(rows) + 6)
    return spec | {
        "description": f"Forest plot: {title}",
        "resolve": {"axis": {"y": "independent"}},
    }


def pooled_rows(
    pooled: Measure, prediction: Sequence[float] | None, label: str = "Next hospital"
) -> list[Row]:
    """The rows that end the plot of a meta-analysis."""
    rows = [Row("Pooled", pooled, "pooled")]
    if prediction:
        limits = Measure(estimate=pooled.estimate, lower=prediction[0], upper=prediction[1])
        rows.append(Row(label, limits, "prediction"))
    return rows


def _domain(rows: Sequence[Row], reference: float | None, log: bool) -> tuple[float, float]:
    """Every estimate, and every limit within a few typical widths of them."""

    def scaled(values: Sequence[float | None]) -> list[float]:
        known = [value for value in values if value is not None]
        return [math.log(value) for value in known if value > 0] if log else known

    centres = scaled([reference, *(row.measure.estimate for row in rows)]) or [0.0]
    limits = [scaled([row.measure.lower, row.measure.upper]) for row in rows]
    widths = sorted(ends[1] - ends[0] for ends in limits if len(ends) == 2) or [0.0]
    reach = 2 * widths[(len(widths) - 1) // 2] + (max(centres) - min(centres)) / 2
    ends = [*centres, *(end for pair in limits for end in pair)]
    low, high = max(min(ends), min(centres) - reach), min(max(ends), max(centres) + reach)
    margin = 0.05 * (high - low) or 0.1
    low, high = low - margin, high + margin
    return (math.exp(low), math.exp(high)) if log else (low, high)


def as_ratio(axis: Spec) -> None:
    """Give a logarithmic axis more ticks around 1 than it would have."""
    low, high = axis["scale"]["domain"]
    axis["scale"].pop("zero", None)
    ticks = RATIO_TICKS if high / low < 4 else [0.01, 0.1, 0.25, 0.5, 1, 2, 4, 10, 100]
    ticks = ticks if high / low > 1.7 else [step / 10 for step in range(1, 100)]
    axis["axis"] |= {
        "values": [t for t in ticks if low <= t <= high],
        "format": "~g",
        "tickCount": 30,
    }


def _point(index: int, row: Row, heaviest: float, show: Format) -> dict[str, Any]:
    measure, bare = row.measure, row.kind in ("prediction", "heading")
    return {
        "row": index,
        "label": row.label,
        "kind": row.kind,
        "colour": COLOURS[row.kind],
        "x": measure.estimate,
        "from": measure.lower,
        "to": measure.upper,
        "size": 25 + 135 * row.weight / heaviest if row.weight else 70,
        "figures": interval(measure, show) if bare else with_interval(measure, show),
    }


def _brief(row: Row, show: Format) -> list[str]:
    """A row's figures on a narrow screen."""
    if row.kind == "prediction":
        return interval(row.measure, show).replace(" to ", " to\n").splitlines()
    return ["" if row.kind == "heading" else estimate(row.measure, show)]


def _lines(label: str, width: int) -> list[str]:
    """A label that is too long loses its middle, since similar rows often differ only at the end."""
    first, *rest = textwrap.wrap(label, width) or [""]
    return [first, *rest] if len(rest) < 2 else [first, "…" + label[1 - width :].lstrip()]


def _texts(texts: Sequence[list[str]]) -> str:
    """An expression for each row's lines of text. Written as JSON, a text cannot become code."""
    return f"{json.dumps(list(texts))}[datum.value]"


def _side(y: Spec, rows: Sequence[Row], side: str, shown: str) -> Spec:
    """An axis that prints beside each row."""
    bold = [int(row.kind in ("heading", "pooled", "own")) for row in rows]
    axis = {
        "orient": side,
        "title": None,
        "values": list(range(len(rows))),
        "tickCount": 2 * len(rows),  # Vega thins the values to this many.
        "labelExpr": shown,
        "labelLimit": 0,  # Labels are cut already, and fitting them to a limit doubles the time.
        "labelFontWeight": {
            "condition": {"test": f"{bold}[datum.value]", "value": 700},
            "value": 400,
        },
        "labelFontSize": {"expr": f"{NARROW} ? 11 : 12"},
        "labelLineHeight": 12,
        "labelOffset": {"expr": f"length({shown}) > 1 ? -6 : 0"},
        "labelOverlap": False,
        "labelPadding": 8,
    }
    return y | {"axis": axis | dict.fromkeys(("grid", "ticks", "domain"), False)}


def _guides(rows: Sequence[Row], reference: float | None, x: Spec) -> list[Spec]:
    pooled = [row.measure.estimate for row in rows if row.kind == "pooled"]
    lines = [(reference, charts.GREY, [4, 4])]
    alone = len(pooled) == 1 and sum(row.kind == "heading" for row in rows) < 2
    lines += [(pooled[0], charts.GREEN, [1, 3])] if alone else []
    return [
        charts.layer({"type": "rule", "color": colour, "strokeDash": dash}, [{"x": at}], x=x)
        for at, colour, dash in lines
        if at is not None
    ]


def _intervals(style: Spec, points: list[dict[str, Any]], x: Spec, common: Spec) -> list[Spec]:
    """They are cut as they are drawn, so that the chart's data keep the true limits."""
    low, high = x["scale"]["domain"]
    cut = [
        {"calculate": f"clamp(datum['{end}'], {low}, {high})", "as": end} for end in ("from", "to")
    ]
    span = {"x": x | {"field": "from"}, "x2": {"field": "to"}}
    layers = [charts.layer({"type": "rule"} | style, points, **span, **common) | {"transform": cut}]
    for end, side, test, beyond in (
        ("from", "left", f"< {low}", any(point["from"] < low for point in points)),
        ("to", "right", f"> {high}", any(point["to"] > high for point in points)),
    ):
        if beyond:
            head = {"type": "point", "shape": f"triangle-{side}", "size": 120, "clip": False}
            head |= {"filled": True, "opacity": 1}
            arrows = charts.layer(head, points, x=x | {"field": end}, **common)
            layers.append(arrows | {"transform": [{"filter": f"datum['{end}'] {test}"}, *cut]})
    return layers


def _marks(points: Sequence[dict[str, Any]], x: Spec, y: Spec) -> list[Spec]:
    def of(*kinds: Kind) -> list[dict[str, Any]]:
        return [point for point in points if point["kind"] in kinds and point["x"] is not None]

    colour = {"field": "colour", "type": "nominal", "scale": None}
    tips = [{"field": "label", "title": "Row"}, {"field": "figures", "title": x["title"]}]
    common = {"y": y, "color": colour, "tooltip": tips}
    size = {"field": "size", "type": "quantitative", "scale": None}
    square = {"type": "point", "shape": "square", "filled": True, "opacity": 1}
    lines = [
        p for p in of("study", "own", "unpooled", "pooled") if None not in (p["from"], p["to"])
    ]
    layers = [
        *_intervals({"strokeWidth": 1.5}, lines, x, common),
        *_intervals({"strokeWidth": 7, "opacity": 0.5}, of("prediction"), x, common),
        charts.layer(square, of("study"), x=x, size=size, **common),
        charts.layer(square | {"shape": "circle", "size": 130}, of("own"), x=x, **common),
        charts.layer(square | {"filled": False, "size": 45}, of("unpooled"), x=x, **common),
        charts.layer(square | {"shape": "diamond", "size": 260}, of("pooled"), x=x, **common),
    ]
    # The first layer stays, even if empty, as it carries the labels.
    return layers[:1] + [layer for layer in layers[1:] if layer["data"]["values"]]
