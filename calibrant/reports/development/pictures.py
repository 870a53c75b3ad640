"""The charts of a new model."""

import json
from collections.abc import Sequence
from typing import Any

from calibrant.analyses.development.result import Nomogram, Stability
from calibrant.analyses.phrases import percent
from calibrant.analyses.results import Curve
from calibrant.reports.charts import BLUE, GREY, HOVER, PERCENT, axis, band, chart, layer, tooltip
from calibrant.reports.structure import Spec
from calibrant.stats.grids import round_steps

LABEL_WIDTH = 1.5
"""About how much of a nomogram's 100 points one character takes up."""


def along(
    curve: Curve, name: str, title: str, heights: Sequence[float] | None, risks: bool
) -> Spec:
    """A curve and its band against a predictor. Without `heights` to span, 0 is marked."""
    span = heights and [0 if risks else min(heights), max(heights)]
    x = axis("x", name, [curve.x[0], curve.x[-1]])
    y = axis("y", title, span, PERCENT if risks else None)
    rows = [{"x": a, "y": b} for a, b in zip(curve.x, curve.y, strict=True)]
    tips = tooltip(".4~r", x=name) + tooltip(".1%" if risks else ".3~r", y=title)
    zero = [] if heights else [_dashed([(curve.x[0], 0), (curve.x[-1], 0)], x, y)]
    drawn = layer({"type": "line", "color": BLUE}, rows, x=x, y=y)
    points = layer(HOVER, rows, x=x, y=y, tooltip=tips)
    return chart([*band(curve, x, y), *zero, drawn, points], height=220)


def _dashed(points: Sequence[tuple[float, float]], x: Spec, y: Spec) -> Spec:
    rows = [{"x": a, "y": b} for a, b in points]
    return layer({"type": "line", "color": GREY, "strokeDash": [6, 3]}, rows, x=x, y=y)


def _square(values: Sequence[float], risks: bool, *titles: str) -> tuple[Spec, Spec, Spec]:
    """Two axes over one range, and their diagonal."""
    span = [0 if risks else min(values), max(values)]
    x, y = (
        axis(field, title, span, PERCENT if risks else None)
        for field, title in zip("xy", titles, strict=True)
    )
    return x, y, _dashed([(end, end) for end in span], x, y)


def instability(found: Stability, risks: bool) -> Spec:
    lowest, lower, upper, highest = map(list, zip(*found.centiles, strict=True))
    values, at = [*lowest, *highest], found.predicted
    x, y, diagonal = _square(values, risks, "The model's prediction", "In the resamples")
    bands = [Curve(x=at, y=at, lower=a, upper=b) for a, b in ((lowest, highest), (lower, upper))]
    return chart([*(part for curve in bands for part in band(curve, x, y)), diagonal])


def calibrations(found: Stability, risks: bool) -> Spec:
    rows = [
        {"resample": index, "x": a, "y": b}
        for index, curve in enumerate(found.calibration)
        for a, b in zip(curve.x, curve.y, strict=True)
    ]
    x, y, diagonal = _square([row["x"] for row in rows], risks, "Predicted", "Observed")
    mark = {"type": "line", "color": BLUE, "opacity": 0.3, "strokeWidth": 1}
    return chart([layer(mark, rows, x=x, y=y, detail={"field": "resample"}), diagonal])


def nomogram(found: Nomogram, risks: bool) -> Spec:
    """Each line is 100 wide: the totals, and the predictions below them, are scaled to fit."""
    scale = 100 / found.greatest
    totals = [total for total in round_steps(0, found.greatest, 10) if total <= found.greatest]
    lines = [
        ("Points", [(str(n), float(n)) for n in range(0, 101, 10)]),
        *((one.name, one.marks) for one in found.scales),
        ("Total points", [(f"{total:g}", total * scale) for total in totals]),
        (
            "Risk" if risks else "Prediction",
            [(percent(v) if risks else f"{v:g}", total * scale) for v, total in found.totals],
        ),
    ]
    x = axis("x", None, [-4, 104]) | {"axis": None}
    y = axis("y", None, [len(lines) - 0.4, -0.8]) | {"axis": None}
    marks = [m for row, (_, own) in enumerate(lines) for m in _placed(own, row)]
    spans = [
        {"y": row, "x": min(at for _, at in own), "end": max(at for _, at in own)}
        for row, (_, own) in enumerate(lines)
        if own
    ]
    y["axis"] = {
        "values": list(range(len(lines))),
        "labelExpr": f"{json.dumps([name for name, _ in lines])}[datum.value]",
        "tickCount": len(lines),
        "labelLimit": 120,
        **dict.fromkeys(("grid", "ticks", "domain", "labelOverlap"), False),
    }
    words = {"type": "text", "fontSize": 11, "color": BLUE, "clip": False}
    tips = [{"field": "label", "title": "Value"}]
    return chart(
        [
            layer({"type": "rule", "color": GREY}, spans, x=x, x2={"field": "end"}, y=y),
            layer(
                {"type": "tick", "color": GREY, "size": 8, "orient": "vertical", "opacity": 1},
                marks,
                x=x,
                y=y,
                tooltip=tips,
            ),
            *(
                layer(
                    words | {"dy": side},
                    [m for m in marks if m["side"] == side],
                    x=x,
                    y=y,
                    text={"field": "label"},
                )
                for side in (-11, 12)
            ),
        ],
        height=52 * len(lines),
    )


def _placed(marks: Sequence[tuple[str, float]], row: int) -> list[dict[str, Any]]:
    """A label goes above the line if it fits, else below; else only its tick is drawn."""
    placed, free = [], {-11: -100.0, 12: -100.0}
    for label, at in sorted(marks, key=lambda mark: mark[1]):
        half = LABEL_WIDTH * (len(label) + 1) / 2
        side = next((side for side, start in free.items() if at - half >= start), 0)
        free |= {side: at + half} if side else {}
        placed.append({"y": row, "x": at, "label": label, "side": side})
    return placed
