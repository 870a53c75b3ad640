"""The sections of a projection's report."""

from collections.abc import Callable, Mapping, Sequence

from calibrant.analyses.impact.result import ImpactResult, Point, Rival
from calibrant.analyses.results import Measure
from calibrant.reports import formatting, plots
from calibrant.reports.formatting import (
    ABSENT,
    Format,
    count,
    exact_percentage,
    percentage,
    with_interval,
)
from calibrant.reports.impact import pictures, sentences
from calibrant.reports.impact.sentences import per_thousand, scaled
from calibrant.reports.patients import model_name, share, subtitle
from calibrant.reports.record import record, sampling
from calibrant.reports.structure import Block, Chart, Figure, Figures, Report, Section, Table, Text

LABELS = {
    "flagged": "Flagged",
    "caught": "Events caught",
    "missed": "Events missed",
    "needless": "Needless interventions",
    "interventions_avoided": "Interventions avoided, net",
    "net_benefit": "Net benefit",
    "events_prevented": "Events prevented",
    "cost": "Cost",
}
SHORT = {
    "caught": "Caught",
    "missed": "Missed",
    "needless": "Needless",
    "events_prevented": "Prevented",
}
RIVALS: dict[Rival, str] = {
    "practice": "Current practice",
    "versus": "The other model",
    "all": "Act on all",
    "none": "Act on none",
    "recalibrated": "The model, recalibrated",
}
AVOIDED = (
    "Interventions avoided are against acting on everyone, after charging for each missed event at "
    "the threshold's rate."
)


def report(result: ImpactResult) -> Report:
    point = result.at(result.threshold)
    pictured: list[Block] = [
        Chart("Of every 1,000 patients", pictures.icon_array(point)),
        Chart("Clinical impact curve", pictures.impact_curve(result)),
    ]
    assumed = [
        Text(f"{number}. {text}", "note")
        for number, text in enumerate(sentences.assumptions(result), 1)
    ]
    sections = [
        Section("", _answer(result, point)),
        Section("", pictured),
        Section("", [_strategies(result)]),
        Section("Assumptions", assumed),
        Section("All figures, with intervals", _figures(result), folded=True),
        Section("Risk bands", _bands(result), folded=True),
        Section("By subgroup", _subgroups(result), folded=True),
        Section("Other thresholds", _thresholds(result), folded=True),
        record(result, _methods(result)),
    ]
    about = f"{model_name(result)}, on {subtitle(result)}"
    return Report("Projected impact", about, sections)


def _answer(result: ImpactResult, point: Point) -> list[Block]:
    more = [
        sentences.useful_range(result),
        sentences.capacity(result),
        sentences.recalibration(result),
    ]
    withheld = [f"{sentences.WITHHELD[name]} {why}." for name, why in result.withheld.items()]
    warnings = [*result.cautions, *withheld]
    return [
        sentences.VERDICTS[point.judgement],
        Text(pictures.caption(result, point), "lede"),
        Text(" ".join(filter(None, [*more, _plan(result)]))),
        _headline(result),
        *[Text(" ".join(warnings), "caution")] * bool(warnings),
    ]


def _plan(result: ImpactResult) -> str:
    if not result.options.actions:
        return ""
    shares = [
        f"{band.action} {per_thousand(band.measures['patients'].estimate or 0)}"
        for band in result.bands
    ]
    cost = result.cost_of_bands
    costing = f", at a cost of {per_thousand(cost.estimate or 0)}" if cost else ""
    return f"By risk band, in 1,000 patients: {', '.join(shares)}{costing}."


def _headline(result: ImpactResult) -> Figures:
    yearly, measures = result.options.yearly, result.measures
    show, among = scaled(yearly or 1000), "A year" if yearly else "In 1,000"
    items = [
        ("Flagged", measures["flagged"], show, f"{among}, for {sentences.decision(result)}"),
        ("Events caught", measures["caught"], show, among),
        ("Events missed", measures["missed"], show, among),
        (
            "Interventions avoided",
            measures["interventions_avoided"],
            show,
            f"{among}, net",
        ),
        (
            "Number needed to test",
            measures["number_needed_to_test"],
            _ratio,
            "Per event caught",
        ),
    ]
    return Figures(
        [
            Figure(label, formatting.estimate(one, form), formatting.interval(one, form), meaning)
            for label, one, form, meaning in items
        ]
    )


def _ratio(value: float) -> str:
    return scaled(1)(value)


def _rival(result: ImpactResult, name: Rival) -> str:
    return result.versus.id if name == "versus" and result.versus else RIVALS[name]


def _compared(result: ImpactResult) -> list[str]:
    return [name for name in LABELS if name in result.comparisons["all"].measures]


def _strategies(result: ImpactResult) -> Table:
    names, rivals = _compared(result), result.comparisons
    if {"events_prevented", "cost"} & set(names):  # Room is made of the two that others imply.
        names = [name for name in names if name not in ("needless", "net_benefit")]
    rows = [
        ["The model", *_cells(result.measures, names, per_thousand, formatting.estimate), ABSENT]
    ]
    for name in (name for name in RIVALS if name in rivals and name != "recalibrated"):
        one = rivals[name]
        gain = with_interval(one.differences["net_benefit"], per_thousand)
        rows.append(
            [
                _rival(result, name),
                *_cells(one.measures, names, per_thousand, formatting.estimate),
                gain,
            ]
        )
    practice, note = rivals.get("practice"), ""
    if practice and practice.rows < result.n:
        note = f"Current practice, and the gain over it, are of the {practice.rows:,} rows that record it."
    headings = ["Strategy", *(SHORT.get(name, LABELS[name]) for name in names), "Model's gain"]
    return Table("Per 1,000 patients, with the model's gain in net benefit", headings, rows, note)


def _cells(
    measures: Mapping[str, Measure],
    names: Sequence[str],
    show: Format,
    cell: Callable[[Measure, Format], str] = with_interval,
) -> list[str]:
    return [cell(measures[name], show) for name in names]


def _figures(result: ImpactResult) -> list[Block]:
    yearly = result.options.yearly
    scales = {"Per 1,000 patients": per_thousand} | ({"A year": scaled(yearly)} if yearly else {})
    measures = result.measures | ({"cost": result.cost_of_bands} if result.cost_of_bands else {})
    rows = [
        [label, *(with_interval(measures[name], show) for show in scales.values())]
        for name, label in LABELS.items()
        if name in measures
    ]
    blocks: list[Block] = [
        Table(
            f"The model at {exact_percentage(result.threshold)}", ["Figure", *scales], rows, AVOIDED
        )
    ]
    names = _compared(result)
    for scale, show in scales.items():
        rows = [
            [_rival(result, name), *_cells(one.differences, names, show)]
            for name, one in result.comparisons.items()
        ]
        headings = ["Compared with", *(LABELS[name] for name in names)]
        blocks.append(Table(f"What the model would change, {scale.lower()}", headings, rows))
    return blocks


def _bands(result: ImpactResult) -> list[Block]:
    rows = [
        [
            f"{exact_percentage(band.lower)} to {exact_percentage(band.upper)}"
            + (f": {band.action}" if band.action else ""),
            *_cells(band.measures, ["patients", "events"], per_thousand),
            with_interval(band.measures["risk"], percentage),
            share(band.without_outcome, band.rows),
        ]
        for band in result.bands
    ]
    headings = [
        "Predicted risk",
        "Patients in 1,000",
        "Events in 1,000",
        "Observed risk",
        "Without an outcome",
    ]
    note = (
        "A band includes its lower limit. The last column counts rows whose risk needs no imputation. "
        "If it differs between bands, the outcome was checked selectively and the figures are biased."
    )
    return [Table("Patients in each risk band", headings, rows, note)]


def _points(title: str, first: str, points: Sequence[tuple[str, Point]], note: str) -> Table:
    names = [name for name in LABELS if name in points[0][1].measures]
    rows = [
        [
            label,
            f"{point.judgement.capitalize()} ({sentences.probability(point.chance)})",
            *_cells(point.measures, names, per_thousand),
            with_interval(point.measures["number_needed_to_test"], _ratio),
        ]
        for label, point in points
    ]
    headings = [
        first,
        "Against both defaults",
        *(LABELS[name] for name in names),
        "Number needed to test",
    ]
    return Table(
        title, headings, rows, f"The second column has the probability of beating both. {note}"
    )


def _subgroups(result: ImpactResult) -> list[Block]:
    points = [
        (f"{one.column}: {one.level} (n = {count(one.rows)})", one.point)
        for one in result.subgroups
    ]
    note = "Among many small subgroups, some will look better or worse by chance."
    return (
        [_points("Per 1,000 patients of each subgroup", "Subgroup", points, note)] if points else []
    )


def _thresholds(result: ImpactResult) -> list[Block]:
    named = {result.threshold, *result.options.thresholds, result.capacity_threshold}
    shown = [
        point for at, point in enumerate(result.grid) if point.threshold in named or at % 10 == 9
    ]
    points = [
        (
            exact_percentage(point.threshold)
            + " (capacity)" * (point.threshold == result.capacity_threshold),
            point,
        )
        for point in shown
    ]
    curves = plots.decision(
        {"Model": pictures.curve(result, "net_benefit")}, pictures.curve(result, "net_benefit_all")
    )
    note = "Choose a threshold by how you weigh the harms, not by which looks best here."
    return [
        Chart(
            "Decision curve",
            curves,
            "The model helps where its line lies above both others.",
            wide=True,
        ),
        _points("Per 1,000 patients at other thresholds", "Threshold", points, note),
    ]


def _methods(result: ImpactResult) -> str:
    text = [
        "Impact was projected by flagging patients with a predicted risk of "
        f"{exact_percentage(result.threshold)} or more.",
        "Net benefit followed Vickers and Elkin. Shares have Wilson's 95% intervals and other figures "
        "Wald's; differences between strategies were paired. The probability of beating both defaults is "
        "that of the risk lying above the threshold in the flagged and below it in the rest, under "
        "Jeffreys' prior.",
    ]
    if result.mapping.time:
        text.append(
            "Events by the horizon were estimated by the Aalen-Johansen method in the flagged and in the rest."
        )
    if result.resamples:
        text.append(
            f"Recalibration (intercept and slope){', and the fitting of the model,' * result.fitted_here} "
            f"was repeated in {result.resamples} bootstrap resamples, and its figures and their intervals "
            "were moved by the optimism found."
        )
    else:
        text.append(
            "The cohort is so large for what was fitted that no correction for optimism was needed."
        )
    return " ".join([*text, *sampling(result)])
