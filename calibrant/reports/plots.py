"""The charts of a model's performance."""

from collections.abc import Mapping, Sequence

from calibrant.analyses.curves import Group, Histogram
from calibrant.analyses.results import Curve
from calibrant.reports.charts import (
    BLUE,
    GREY,
    ORANGE,
    PERCENT,
    axis,
    band,
    chart,
    colours,
    layer,
    lines,
    series,
    tooltip,
)
from calibrant.reports.structure import Spec


def calibration(
    curves: Mapping[str, Curve], groups: Sequence[Group] = (), *, measured_in: str | None = None
) -> Spec:
    """Observed against predicted. A single curve is drawn with its band.

    They are risks, unless `measured_in` gives the end of the axes' titles, such as " (cm)" or "".
    """
    heights = [value for curve in curves.values() for value in (*curve.x, *curve.y)]
    for group in groups:
        ends = (
            group.predicted,
            group.observed.lower,
            group.observed.estimate,
            group.observed.upper,
        )
        heights += [end for end in ends if end is not None]
    if measured_in is None:
        span, suffix, style = [0, min(max(heights) * 1.06, 1) or 1], " risk", ".1%"
    else:
        margin = (max(heights) - min(heights)) / 20 or 1
        span, suffix, style = [min(heights) - margin, max(heights) + margin], measured_in, ".4~r"
    x, y = (
        axis(field, title + suffix, span, PERCENT if measured_in is None else None)
        for field, title in (("x", "Predicted"), ("y", "Observed"))
    )
    palette = colours(list(curves)) | {"Ideal": GREY}
    bands = _lone_band(curves, x, y)
    drawn = {**curves, "Ideal": Curve(x=span, y=span)}
    return chart([*bands, *lines(drawn, palette, x, y, style), *_points(groups, x, y, style)])


def _lone_band(curves: Mapping[str, Curve], x: Spec, y: Spec) -> list[Spec]:
    """The bands of several curves would hide one another."""
    return band(next(iter(curves.values())), x, y) if len(curves) == 1 else []


def risk_by_score(groups: Sequence[Group]) -> Spec:
    top = min(max(group.observed.upper or 0 for group in groups) * 1.06, 1)
    x = axis("x", "Score")
    x["scale"] |= {"padding": 16}
    return chart(_points(groups, x, axis("y", "Observed risk", [0, top], PERCENT), ".4~g"))


def _points(groups: Sequence[Group], x: Spec, y: Spec, style: str) -> list[Spec]:
    if not groups:
        return []
    rows = [
        {
            "x": group.predicted,
            "y": group.observed.estimate,
            "lower": group.observed.lower,
            "upper": group.observed.upper,
            "rows": round(group.rows),
        }
        for group in groups
        if group.observed.estimate is not None
    ]
    tips = [
        *tooltip(style, x=x["title"]),
        *tooltip(
            ".1%" if y["axis"] else style, y=y["title"], lower="Lower limit", upper="Upper limit"
        ),
        *tooltip(",", rows="Patients"),
    ]
    return [
        layer(
            {"type": "rule", "color": ORANGE},
            rows,
            x=x,
            y=y | {"field": "lower"},
            y2={"field": "upper"},
        ),
        layer(
            {"type": "circle", "color": ORANGE, "size": 48, "opacity": 1, "clip": False},
            rows,
            x=x,
            y=y,
            tooltip=tips,
        ),
    ]


def decision(curves: Mapping[str, Curve], treat_all: Curve) -> Spec:
    """Net benefit by threshold. A single model is drawn with its band."""
    top = max(value for curve in [*curves.values(), treat_all] for value in curve.y) * 1.12
    top = top if top > 0 else 0.05
    x = axis("x", "Risk threshold", [0, treat_all.x[-1]], PERCENT)
    y = axis("y", "Net benefit", [-top / 4, top])
    defaults = {"Treat all": treat_all, "Treat none": Curve(x=[0, treat_all.x[-1]], y=[0, 0])}
    palette = colours(list(curves)) | {
        "Treat all": ORANGE if len(curves) == 1 else GREY,
        "Treat none": GREY,
    }
    bands = _lone_band(curves, x, y)
    return chart([*bands, *lines({**curves, **defaults}, palette, x, y, ".4f")])


def roc(curves: Mapping[str, Curve]) -> Spec:
    x, y = axis("x", "1 − specificity", [0, 1], PERCENT), axis("y", "Sensitivity", [0, 1], PERCENT)
    drawn = {**curves, "Chance": Curve(x=[0, 1], y=[0, 1])}
    return chart(lines(drawn, colours(list(curves)) | {"Chance": GREY}, x, y, ".1%"))


def distributions(histogram: Histogram, *, score: bool) -> Spec:
    """Mirrored histograms: patients with the outcome above the line, and the others below."""
    sides = {"With the outcome": (histogram.events, 1), "Without": (histogram.others, -1)}
    rows = [
        {"series": name, "x": low, "high": high, "y": sign * share, "share": share}
        for name, (shares, sign) in sides.items()
        for low, high, share in zip(histogram.edges, histogram.edges[1:], shares, strict=False)
        if share
    ]
    x = axis(
        "x",
        "Score" if score else "Predicted risk",
        [histogram.edges[0], histogram.edges[-1]],
        None if score else PERCENT,
    )
    y = axis("y", "Share of each group", style=PERCENT)
    y["axis"] |= {"labelExpr": "format(abs(datum.value), '~%')"}
    tips = [
        *tooltip(".4~g" if score else ".2~%", x="From", high="To"),
        *tooltip(".1%", share="Share"),
    ]
    fill = series({"With the outcome": ORANGE, "Without": BLUE}, dashed=False)
    fill["color"]["legend"] |= {"symbolSize": 100, "symbolStrokeWidth": 0}
    return chart(
        [
            layer(
                {"type": "rect", "opacity": 0.85},
                rows,
                x=x,
                x2={"field": "high"},
                y=y,
                y2={"datum": 0},
                tooltip=tips,
                **fill,
            )
        ]
    )
