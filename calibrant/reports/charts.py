"""Building blocks of Vega-Lite charts, in one style.

The colours are told apart under the common kinds of colour blindness, and read on light and dark.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from calibrant.analyses.results import Curve
from calibrant.reports.structure import Spec

BLUE, ORANGE, GREEN, PURPLE, GREY = "#1f83a8", "#d9730d", "#2f9e77", "#b565a7", "#858c92"
PALETTE = [BLUE, ORANGE, GREEN, PURPLE, "#b39b00", "#7f7fdc"]
DASHES: list[list[int]] = [[1, 0], [6, 3], [2, 2], [9, 3, 2, 3], [12, 4], [4, 4]]
PERCENT = "~%"
HOVER = {"type": "circle", "size": 90, "opacity": 0}
"""Invisible points that carry a line's tooltips. An image leaves them out."""
CONFIG = {
    "font": "Arial, 'Liberation Sans', sans-serif",
    "view": {"stroke": None},
    "axis": {
        "labelFontSize": 12,
        "titleFontSize": 12,
        "titleFontWeight": 600,
        "titlePadding": 10,
        "labelColor": "#59626a",
        "titleColor": "#1d2226",
        "gridColor": "#e8e5de",
        "domainColor": GREY,
        "tickColor": GREY,
        "tickCount": 5,
        "labelLimit": 260,
    },
    "legend": {
        "orient": "top",
        "title": None,
        "labelFontSize": 12,
        "labelLimit": 260,
        "symbolStrokeWidth": 2,
        "symbolSize": 260,
        "columnPadding": 16,
    },
}


def chart(layers: Sequence[Spec], *, height: int = 340) -> Spec:
    """Layers on shared axes, as wide as the space that the writer gives."""
    return {
        "width": "container",
        "height": height,
        "autosize": {"type": "fit-x", "contains": "padding"},
        "layer": list(layers),
        "config": CONFIG,
    }


def axis(
    field: str,
    title: str | None,
    domain: Sequence[float] | None = None,
    style: str | None = None,
    *,
    log: bool = False,
) -> Spec:
    """A quantitative encoding. `style` is a d3 number format."""
    scale: Spec = {"domain": list(domain), "nice": False} if domain is not None else {}
    return {
        "field": field,
        "type": "quantitative",
        "title": title,
        "scale": scale | {"zero": False} | ({"type": "log"} if log else {}),
        "axis": {"format": style} if style else {},
    }


def layer(mark: str | Spec, rows: Sequence[Mapping[str, Any]], **encoding: Any) -> Spec:
    mark = {"type": mark} if isinstance(mark, str) else mark
    values = [{key: _short(value) for key, value in row.items()} for row in rows]
    return {
        "mark": {"clip": True, "aria": False} | mark,
        "data": {"values": values},
        "encoding": encoding,
    }


def tooltip(style: str, **titles: str) -> list[Spec]:
    return [{"field": field, "title": title, "format": style} for field, title in titles.items()]


def series(colours: Mapping[str, str], *, dashed: bool = True) -> Spec:
    """Encodings that tell the values of the field `series` apart by colour and, for lines, dash."""
    names = list(colours)
    legend = {"columns": 3 if sum(map(len, names)) < 40 else 2 if max(map(len, names)) < 22 else 1}
    encoding = {"field": "series", "type": "nominal", "legend": legend}
    colour = {"color": encoding | {"scale": {"domain": names, "range": list(colours.values())}}}
    dashes = [DASHES[index % len(DASHES)] for index in range(len(names))]
    return colour | (
        {"strokeDash": encoding | {"scale": {"domain": names, "range": dashes}}} if dashed else {}
    )


def colours(names: Sequence[str]) -> dict[str, str]:
    return {name: PALETTE[index % len(PALETTE)] for index, name in enumerate(names)}


def lines(
    curves: Mapping[str, Curve], palette: Mapping[str, str], x: Spec, y: Spec, style: str
) -> list[Spec]:
    """Named curves, with tooltips."""
    rows = [
        {"series": name, "x": a, "y": b, "order": index}
        for name, curve in curves.items()
        for index, (a, b) in enumerate(zip(curve.x, curve.y, strict=True))
    ]
    tips = [
        {"field": "series", "title": "Curve"},
        *tooltip(".1%" if x["axis"].get("format") == PERCENT else ".3~f", x=x["title"]),
        *tooltip(style, y=y["title"]),
    ]
    return [
        layer(
            {"type": "line", "strokeWidth": 2},
            rows,
            x=x,
            y=y,
            order={"field": "order"},
            **series(palette),
        ),
        layer(HOVER, rows, x=x, y=y, tooltip=tips),
    ]


def band(curve: Curve, x: Spec, y: Spec, colour: str = BLUE) -> list[Spec]:
    if curve.lower is None or curve.upper is None:
        return []
    rows = [
        {"x": a, "y": b, "upper": c}
        for a, b, c in zip(curve.x, curve.lower, curve.upper, strict=True)
    ]
    return [
        layer(
            {"type": "area", "color": colour, "opacity": 0.18},
            rows,
            x=x,
            y=y,
            y2={"field": "upper"},
        )
    ]


def _short(value: Any) -> Any:
    return float(f"{value:.5g}") if isinstance(value, float) else value
