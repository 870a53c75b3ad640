"""The sections on subgroups, centres and time."""

from collections.abc import Callable, Sequence

from calibrant.analyses.phrases import listed, p_phrase
from calibrant.analyses.results import Measure
from calibrant.analyses.transport.result import ControlChart, Group, Grouping, TransportResult
from calibrant.reports import charts
from calibrant.reports.forest import Row, forest, pooled_rows
from calibrant.reports.formatting import (
    ABSENT,
    count,
    exact_percentage,
    p_value,
    small,
    with_interval,
)
from calibrant.reports.glossary import GLOSSARY, shown
from calibrant.reports.structure import Block, Chart, Spec, Table, Text

REFERENCES = {"oe_ratio": 1, "calibration_slope": 1, "mean_error": 0}
TESTED = {"calibration_intercept": "intercept", "level": "mean error", "calibration_slope": "slope"}
NOTHING = Measure(estimate=None)
TOO_FEW = "too few to tell"
MOST_PLOTTED = 80


def _measures(result: TransportResult) -> list[str]:
    return [name for name in result.headline if name not in ("brier", "r_squared")]


def _plot(name: str, rows: Sequence[Row], caption: str = "") -> Chart:
    label, show, _ = GLOSSARY[name]
    spec = forest(rows, label, reference=REFERENCES.get(name), log=name == "oe_ratio", show=show)
    return Chart(label, spec, caption, wide=True)


def _row(group: Group, measure: Measure, prefix: str = "") -> Row:
    label = f"{prefix}{group.label}"
    if measure.estimate is None or (measure.estimate == 0 and measure.lower == 0):
        return Row(
            f"{label} ({group.calibration})" if group.calibration == TOO_FEW else label, NOTHING
        )
    return Row(label, measure, "study" if group.pooled else "unpooled")


def _rows(groupings: Sequence[Grouping], pick: Callable[[Group], Measure]) -> list[Row]:
    return [
        _row(group, pick(group), f"{one.label}: ") for one in groupings for group in one.groups
    ][:MOST_PLOTTED]


def _table(result: TransportResult, title: str, groups: Sequence[Group], note: str = "") -> Table:
    names, events = _measures(result), result.outcome_type != "continuous"
    rows = [
        [
            group.label,
            count(group.rows),
            *[ABSENT if group.events is None else count(group.events)] * events,
            *(shown(name, group.measures.get(name, NOTHING)) for name in names),
            group.calibration.capitalize()
            + (f": needs about {group.rows_needed:,} rows" if group.rows_needed else ""),
        ]
        for group in groups
    ]
    labels = [GLOSSARY[name].label for name in names]
    return Table(
        title, ["Group", "Rows", *["Events"] * events, *labels, "Calibration"], rows, note, 1
    )


def _grouping(result: TransportResult, grouping: Grouping) -> Table:
    tests = [f"{TESTED[name]} {p_value(p)}" for name, p in grouping.adjusted_p.items()]
    finding = (
        "Calibration differs between them"
        if grouping.differs
        else "No clear difference that matters"
    )
    note = f"{finding}. Adjusted p for a difference: {listed(tests)}." if tests else ""
    return _table(result, f"By {grouping.label}", grouping.groups, note)


def subgroups(result: TransportResult) -> list[Block]:
    if not (found := result.subgroups):
        return []
    blocks: list[Block] = [
        Text(
            "Among many groups, some will look off by chance: trust a difference that the test "
            "under its table confirms. C is lower in any group whose patients are alike."
        )
    ]
    for name in _measures(result):
        rows = _rows(found, lambda group: group.measures.get(name, NOTHING))  # noqa: B023
        blocks.append(_plot(name, [*rows, Row("Everyone", result.measures[name], "pooled")]))
    blocks += [_benefit(found, place, at) for place, at in enumerate(result.thresholds)]
    return [*blocks, *(_grouping(result, one) for one in found)]


def _benefit(groupings: Sequence[Grouping], place: int, threshold: float) -> Chart:
    rows = _rows(groupings, lambda group: (group.net_benefit[place:] or [NOTHING])[0])
    groups = [group for one in groupings for group in one.groups]
    defaults = [
        {"x": everyone, "row": index}
        for index, group in enumerate(groups[: len(rows)])
        if group.net_benefit_all and (everyone := group.net_benefit_all[place].estimate)
    ]
    spec = forest(rows, "Net benefit", reference=0, show=small)
    plot = spec["layer"][0]["layer"]
    axes = {key: plot[-1]["encoding"][key] for key in ("x", "y")}
    axes["x"] = axes["x"] | {"field": "x"}
    domain = axes["x"]["scale"]["domain"]  # Every layer shares it.
    domain[1] = max([domain[1], *(1.05 * one["x"] for one in defaults)])
    cross = {
        "type": "point",
        "shape": "cross",
        "size": 80,
        "color": charts.ORANGE,
        "filled": True,
        "opacity": 1,
    }
    plot.append(charts.layer(cross, defaults, **axes))
    caption = (
        "The model helps a group if it lies to the right of both 0, which is treating no one, and "
        "the cross, which is treating all. A cross far to the left is not drawn."
    )
    return Chart(f"Net benefit at {exact_percentage(threshold)}", spec, caption, wide=True)


def centres(result: TransportResult) -> list[Block]:
    if not (found := result.centres):
        return []
    blocks: list[Block] = []
    table = []
    for name in _measures(result):
        rows = [_row(g, g.measures.get(name, NOTHING)) for g in found.groups][:MOST_PLOTTED]
        if pooled := found.heterogeneity.get(name):
            rows += pooled_rows(pooled.measure, pooled.prediction, "A new centre")
            show = GLOSSARY[name].show
            table.append(
                [
                    GLOSSARY[name].label,
                    str(pooled.studies),
                    with_interval(pooled.measure, show),
                    " to ".join(map(show, pooled.prediction)) if pooled.prediction else ABSENT,
                    f"{pooled.i2:.0%}",
                ]
            )
        blocks.append(_plot(name, rows))
    note = (
        "The prediction interval is where a new centre's true figure would lie. It needs three "
        "centres, and is approximate with fewer than ten. A centre enters the pool if its predicted "
        "risks make ten events likely; the others are drawn hollow."
    )
    headings = ["Measure", "Centres", "Pooled (95% CI)", "95% prediction interval", "I²"]
    summary = Table("Pooled over centres", headings, table, note)
    opening = summary if table else Text("Fewer than two centres are large enough to pool.")
    return [opening, *blocks, _grouping(result, found)]


def time(result: TransportResult) -> list[Block]:
    if not (found := result.time):
        return []
    blocks: list[Block] = [Text(found.note)] if found.note else []
    if chart := found.chart:
        signal = f"The sum stays within its limits ({p_phrase(chart.p)}): no drift was found."
        if chart.changed_after:
            signal = (
                f"The sum crosses a limit ({p_phrase(chart.p)}). If the "
                f"change was sudden, it came around {chart.changed_after}; a gradual one also peaks mid-way."
            )
            signal += "" if found.drifted else " It is too small to matter."
        caption = (
            "Observed minus expected, added up over time, once the model is recalibrated to the "
            "whole span. It climbs while outcomes run above the usual and falls while they run "
            "below, so it turns where calibration changed."
        )
        blocks += [Text(signal), Chart("Control chart", control_chart(chart), caption, wide=True)]
        if chart.sides:
            note = "The date was chosen where the two differ most, which exaggerates the gap."
            blocks.append(_table(result, "Before and after", chart.sides, note))
    past = [group.model_copy(update={"rows_needed": None}) for group in found.periods.groups]
    for name in _measures(result)[:2]:
        rows = [_row(g, g.measures.get(name, NOTHING)) for g in found.periods.groups]
        plot = _plot(name, rows[-MOST_PLOTTED:])
        blocks.append(Chart(f"{plot.title} by {found.period}", plot.spec, wide=True))
    return [
        *blocks,
        _grouping(result, found.periods.model_copy(update={"label": found.period, "groups": past})),
    ]


def control_chart(chart: ControlChart) -> Spec:
    rows = [
        {"x": date, "y": total, "lower": -limit, "upper": limit}
        for date, total, limit in zip(chart.dates, chart.sums, chart.limits, strict=True)
    ]
    x = {"field": "x", "type": "temporal", "title": None, "scale": {"type": "utc"}}
    y = charts.axis("y", "Observed − expected, cumulative")
    tips = [{"field": "date", "title": "Up to"}, *charts.tooltip(".1f", y="Sum", upper="Limit")]
    limits = {"type": "area", "color": charts.GREY, "opacity": 0.18}
    line = {"type": "line", "color": charts.BLUE, "strokeWidth": 2}
    layers = [
        charts.layer(limits, rows, x=x, y=y | {"field": "lower"}, y2={"field": "upper"}),
        charts.layer(line, rows, x=x, y=y),
        charts.layer(
            charts.HOVER,
            [row | {"date": row["x"]} for row in rows],
            x=x,
            y=y,
            tooltip=tips,
        ),
    ]
    if chart.changed_after:
        turn = {"type": "rule", "color": charts.ORANGE, "strokeDash": [4, 4], "strokeWidth": 2}
        layers.append(charts.layer(turn, [{"x": chart.changed_after}], x=x))
    return charts.chart(layers, height=280)
