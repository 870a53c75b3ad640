"""The report of a comparison: who leads, the ranked table, the curves, then every difference."""

import math
from collections.abc import Callable, Sequence

from calibrant.analyses.comparison.result import Box, ComparisonResult, Difference, Entry
from calibrant.analyses.phrases import listed
from calibrant.analyses.results import Curve, Measure
from calibrant.reports import charts, plots
from calibrant.reports.command import COHORT, model_argument
from calibrant.reports.forest import Row, forest
from calibrant.reports.formatting import (
    ABSENT,
    Format,
    decimals,
    exact_percentage,
    p_value,
    small,
    with_interval,
)
from calibrant.reports.glossary import GLOSSARY, shown
from calibrant.reports.patients import subtitle
from calibrant.reports.record import models_of, record, sampling
from calibrant.reports.structure import Block, Chart, Report, Section, Spec, Table, Text, Verdict

COLUMNS = {
    "c_statistic": ["c_statistic", "brier", "oe_ratio", "calibration_slope"],
    "rmse": ["rmse", "r_squared", "mean_error", "calibration_slope"],
}
MOST_CURVES = len(charts.PALETTE)


def report(result: ComparisonResult) -> Report:
    left_out = [[one.name, one.reason] for one in result.left_out]
    sections = [
        Section("", _answer(result)),
        Section("Differences from the leader", _against_leader(result)),
        Section("Curves", _curves(result)),
        Section("Over the resamples", _boxes(result)),
        Section("Net benefit", _benefit(result)),
        Section("Every pair", _pairs(result), folded=True),
        Section(
            "Catalog models that could not run",
            [Table("Left out", ["Model", "Why"], left_out, prose=1)] * bool(left_out),
            folded=True,
        ),
        record(result, methods(result)),
    ]
    title = f"Comparison of {len(result.entries)} models"
    return Report(title, subtitle(result), sections)


def command_arguments(result: ComparisonResult) -> list[str]:
    models = map(model_argument, models_of(result))
    return [COHORT, *(word for model in models for word in ("--model", model))]


def _name(entry: Entry) -> str:
    return entry.model.name + " (modified)" * entry.model.modified


def _answer(result: ComparisonResult) -> list[Block]:
    main, leaders = result.standings[0], {one.leader for one in result.standings if not one.level}
    verdict = Verdict("The data cannot separate the best models", "warn")
    if result.flattered:
        verdict = Verdict("These patients are no fair test", "warn")
    elif len(leaders) > 1:
        verdict = Verdict("The best model depends on the measure", "warn")
    elif leaders:
        clear = [GLOSSARY[one.measure].label for one in result.standings if not one.level]
        leader = next(entry for entry in result.entries if entry.model.id in leaders)
        verdict = Verdict(f"{_name(leader)} is ahead on {listed(clear)}", "good")
    names = [n for n in COLUMNS[main.measure] if any(n in e.measures for e in result.entries)]
    rows = [
        [
            f"{rank}. {_name(entry)}" + (f" [{entry.model.id}]" * (not _is_column(entry))),
            *(shown(n, entry.measures[n]) if n in entry.measures else ABSENT for n in names),
        ]
        for rank, entry in enumerate(result.entries, 1)
    ]
    note = [
        "Every model was measured on the same patients. Brackets hold 95% intervals.",
        *(f"{GLOSSARY[name].label}: {GLOSSARY[name].meaning}" for name in names),
        *dict.fromkeys(entry.withheld for entry in result.entries if entry.withheld),
    ]
    headings = ["Model", *(GLOSSARY[name].label for name in names)]
    return [
        verdict,
        Text(result.summary, "lede"),
        *(Text(caution, "caution") for caution in result.cautions),
        Table(f"Ranked by {GLOSSARY[main.measure].label}", headings, rows, " ".join(note)),
    ]


def _is_column(entry: Entry) -> bool:
    return " in column '" in entry.model.name


def _from_leader(pair: Difference, leader: str) -> tuple[str, Measure]:
    """The other model, and its figure minus the leader's."""
    found = pair.difference
    if pair.second == leader:
        return pair.first, found
    turned = [None if v is None else -v for v in (found.estimate, found.upper, found.lower)]
    return pair.second, Measure(estimate=turned[0], lower=turned[1], upper=turned[2])


def _format(differences: Sequence[Measure]) -> Format:
    """Three decimals for all, or as many more as the widest interval needs."""
    reach = max(abs(end or 0) for one in differences for end in (one.lower, one.upper))
    return decimals(min(max(3, 1 - math.floor(math.log10(reach or 1))), 8))


def _against_leader(result: ComparisonResult) -> list[Block]:
    blocks: list[Block] = []
    for one in result.standings:
        label = GLOSSARY[one.measure].label
        rows = [
            Row(*_from_leader(pair, one.leader), kind="study" if pair.clear else "unpooled")
            for pair in result.differences
            if pair.measure == one.measure and one.leader in (pair.first, pair.second)
        ]
        caption = (
            "Paired differences with 95% intervals. A filled square is a clear difference, once "
            "the number of pairs is allowed for."
        )
        spec = forest(
            rows, f"Difference in {label}", reference=0, show=_format([row.measure for row in rows])
        )
        blocks.append(Chart(f"{label}, less that of {one.leader}", spec, caption, wide=True))
    return blocks


def _curves(result: ComparisonResult) -> list[Block]:
    entries = result.entries[:MOST_CURVES]
    palette = charts.colours([entry.model.id for entry in entries])
    only = f" Only the first {MOST_CURVES} models are drawn." * (len(result.entries) > MOST_CURVES)

    def of(curve: Callable[[Entry], Curve | None]) -> dict[str, Curve]:
        return {entry.model.id: found for entry in entries if (found := curve(entry))}

    blocks: list[Block] = []
    if calibration := of(lambda entry: entry.calibration_curve):
        unit = f" ({result.outcome_unit})" if result.outcome_unit else ""
        measured_in = unit if result.outcome_type == "continuous" else None
        spec = plots.calibration(calibration, measured_in=measured_in)
        caption = (
            "Above the diagonal, a model underestimates. Heavily tied predictions have no curve."
        )
        blocks.append(Chart("Calibration", _recoloured(spec, palette), caption + only))
    if result.treat_all and (decision := of(lambda entry: entry.decision_curve)):
        spec = _recoloured(plots.decision(decision, result.treat_all), palette)
        caption = "At the risk at which you would act, the highest line does the most good."
        blocks.append(Chart("Decision curves", spec, caption + only))
    if roc := of(lambda entry: entry.roc_curve):
        caption = "The nearer a curve comes to the top left, the better the ranking."
        blocks.append(Chart("ROC curves", _recoloured(plots.roc(roc), palette), caption + only))
    return blocks


def _recoloured(spec: Spec, palette: dict[str, str]) -> Spec:
    """A model keeps its colour in every chart, though some charts lack some models."""
    for layer in spec["layer"]:
        if scale := layer["encoding"].get("color", {}).get("scale"):
            own = scale["domain"]
            scale["range"] = [palette.get(name, charts.GREY) for name in own]
        elif layer["mark"]["type"] == "area":
            layer["mark"]["color"] = charts.GREY
    return spec


def _boxes(result: ComparisonResult) -> list[Block]:
    caption = (
        f"In {result.resamples:,} resamples. A box holds half of them and its whiskers 95%; beside "
        "each name is how often that model came first. Boxes can overlap where one model nearly "
        "always wins, as the models rise and fall together."
    )
    return [
        Chart(label := GLOSSARY[one.measure].label, box_plot(boxes, label), caption)
        for one in result.standings
        if (
            boxes := {
                e.model.id: e.boxes[one.measure] for e in result.entries if one.measure in e.boxes
            }
        )
    ]


def box_plot(boxes: dict[str, Box], title: str) -> Spec:
    fields = ("low", "q1", "median", "q3", "high")
    rows = [
        {"model": f"{model} ({box.best:.0%})", **dict(zip(fields, box.percentiles, strict=True))}
        for model, box in boxes.items()
    ]
    y: Spec = {"field": "model", "type": "nominal", "sort": None, "title": None}
    y["axis"] = {"ticks": False, "domain": False, "labelPadding": 8, "labelLimit": 170}

    def mark(style: Spec, start: str, end: str | None = None) -> Spec:
        tips = charts.tooltip(".4~g", low="2.5%", q1="25%", median="Median", q3="75%", high="97.5%")
        span = {"x2": {"field": end}} if end else {}
        return charts.layer(style, rows, x=charts.axis(start, title), y=y, tooltip=tips, **span)

    layers = [
        mark({"type": "rule", "color": charts.BLUE}, "low", "high"),
        mark({"type": "bar", "color": charts.BLUE, "size": 16, "opacity": 0.55}, "q1", "q3"),
        mark({"type": "tick", "color": charts.ORANGE, "size": 20, "thickness": 2}, "median"),
    ]
    return charts.chart(layers, height=34 * len(rows))


def _benefit(result: ComparisonResult) -> list[Block]:
    if result.treat_all is None:
        return []
    rows = [
        [entry.model.id, *(with_interval(one, small) for one in entry.net_benefit)]
        for entry in result.entries
        if entry.net_benefit
    ]
    everyone = dict(zip(result.treat_all.x, result.treat_all.y, strict=True))
    rows.append(["Treat all", *(small(everyone[threshold]) for threshold in result.thresholds)])
    note = GLOSSARY["net_benefit"].meaning + " Higher is better, and treating no one gives 0."
    note += "" if result.options.thresholds else " Give the threshold at which you would act."
    headings = ["Model", *(f"At {exact_percentage(threshold)}" for threshold in result.thresholds)]
    return [Table("Net benefit at a threshold", headings, rows, note)]


def _pairs(result: ComparisonResult) -> Sequence[Block]:
    tables: dict[str, list[list[str]]] = {}
    for pair in result.differences:
        at = f" at {exact_percentage(pair.threshold)}" if pair.threshold else ""
        tables.setdefault(f"Differences in {GLOSSARY[pair.measure].label}{at}", []).append(
            [
                f"{pair.first} − {pair.second}",
                with_interval(pair.difference, _format([pair.difference])),
                p_value(pair.p),
                p_value(pair.adjusted_p),
            ]
        )
    headings = ["Pair", "Difference (95% CI)", "p", "Adjusted p"]
    return [Table(title, headings, rows) for title, rows in tables.items()]


def methods(result: ComparisonResult) -> str:
    plain = not result.weighted and result.patients is None
    if result.outcome_type != "binary":
        paired = "Paired differences had t intervals from their variance over the resamples."
    else:
        paired = (
            f"Differences in C were tested by {'DeLong’s' if plain else 'the'} paired method, and "
            "others from each patient's paired contribution."
        )
    sentences = [
        f"{len(result.entries)} models were applied, without refitting, to the {result.n:,} of "
        f"{result.flow.uploaded:,} rows that all of them could judge.",
        f"Every model met the same {result.resamples:,} bootstrap resamples of patients.",
        paired,
        "A difference was called clear if p < 0.05 after Holm's adjustment over all pairs for that "
        "measure; the intervals are not adjusted.",
        *sampling(result),
    ]
    if result.resampled_rows < result.n:
        sentences.append(
            f"The resamples were of a random {result.resampled_rows:,} rows, and their spread was "
            "scaled to the whole cohort."
        )
    if result.imputations:
        sentences.append("One imputation, from all the models' predictors, served every model.")
    return " ".join(sentences)
