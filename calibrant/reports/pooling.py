"""The report of a meta-analysis."""

from collections.abc import Sequence
from typing import Any

from calibrant.analyses.phrases import counted
from calibrant.analyses.pooling.result import Pool, PoolingResult, Synthesis
from calibrant.analyses.pooling.studies import POOLED, Study
from calibrant.analyses.pooling.summary import Pooled
from calibrant.analyses.results import Measure
from calibrant.reports import charts, formatting
from calibrant.reports.command import FILES
from calibrant.reports.forest import Row, as_ratio, forest, pooled_rows
from calibrant.reports.formatting import ABSENT
from calibrant.reports.glossary import GLOSSARY, TWO, figure
from calibrant.reports.record import record
from calibrant.reports.structure import Block, Chart, Figures, Report, Section, Table, Text

SHORT = {"c_statistic": "C", "oe_ratio": "O/E", "calibration_slope": "Slope"}
METHODS = (
    "Each measure was pooled by random-effects meta-analysis: C on the logit scale, O/E on the log "
    "scale and the slope on its own (Debray et al., BMJ 2017;356:i6460). The variance between "
    "studies was estimated by restricted maximum likelihood, and intervals follow Hartung and "
    "Knapp, but are never narrower than the usual normal interval. "
    "Prediction intervals use t on k − 2 degrees of freedom; they need three studies and are "
    "approximate below ten. A missing standard error was recovered from the reported interval, or "
    "else from the counts. Split-sample and apparent figures, modified models and O/E from "
    "unweighted case-control samples were not pooled, and overlapping cohorts were counted once."
)


def report(result: PoolingResult) -> Report:
    opening: list[Block] = [Text(summary(result, pool), "lede") for pool in result.pools]
    if len(result.pools) == 1 and (figures := headline(result.pools[0])).items:
        opening.append(figures)
    opening += [Text(caution, "caution") for caution in result.cautions]
    within = "Each population was pooled apart. " * (len(result.pools) > 1)
    return Report(
        f"Pooled validations of {result.model}" if result.model else "Pooled validations",
        subtitle(result),
        [
            Section("", opening),
            Section("Pooled estimates", [*pooled_table(result), *plots(result)]),
            Section("Studies", [study_table(result)], folded=len(result.studies) > 30),
            record(result, within + METHODS),
        ],
    )


def command_arguments(result: PoolingResult) -> list[str]:
    return [FILES]


def subtitle(result: PoolingResult) -> str:
    parts = [counted(len(result.studies), "validation")]
    if result.n:
        whole = all(study.n and study.events is not None for study in result.studies)
        bound = "" if whole else "at least "
        parts += [bound + counted(result.n, "patient")]
        parts += [bound + counted(result.events, "event")] if result.events else []
    return " · ".join(parts)


def summary(result: PoolingResult, pool: Pool) -> str:
    """What the next hospital can expect, in a sentence or two."""
    pooled = {name: s.pooled for name, s in pool.measures.items() if s.pooled}
    place = "" if pool.name == "All studies" else f"{pool.name}: "
    if not pooled:
        return f"{place}{counted(len(pool.studies), 'validation')}, too little to pool."
    parts = [
        f"{word(name)} averages {TWO(p.measure.estimate or 0)} over {p.studies} studies"
        for name, p in pooled.items()
        if name != "calibration_slope" or len(pooled) == 1
    ]
    ranges = [
        f"{word(name)} between {TWO(p.prediction[0])} and {TWO(p.prediction[1])}"
        for name, p in pooled.items()
        if p.prediction and (name != "calibration_slope" or len(pooled) == 1)
    ]
    first = f"{place}{', and '.join(parts)}."
    if not ranges:
        return f"{first[0].upper()}{first[1:]} It takes three to say what the next hospital can expect."
    rough = any(p.approximate for p in pooled.values() if p.prediction)
    caveat = " With fewer than ten studies, that is approximate." if rough else ""
    return f"{first[0].upper()}{first[1:]} The next hospital can expect {', and '.join(ranges)}.{caveat}"


def word(name: str) -> str:
    return "the slope" if name == "calibration_slope" else SHORT[name]


def headline(pool: Pool) -> Figures:
    return Figures(
        [
            figure(
                GLOSSARY[name]._replace(label=f"Pooled {word(name).removeprefix('the ')}"),
                pooled.measure,
            )
            for name, synthesis in pool.measures.items()
            if (pooled := synthesis.pooled)
        ]
    )


def pooled_table(result: PoolingResult) -> list[Table]:
    rows = [
        [
            SHORT[name] if len(result.pools) == 1 else f"{SHORT[name]}, {pool.name}",
            str(pooled.studies),
            formatting.with_interval(pooled.measure, GLOSSARY[name].show),
            _prediction(pooled, GLOSSARY[name].show),
            f"{100 * pooled.i2:.0f}%",
            TWO(pooled.tau2**0.5),
        ]
        for pool in result.pools
        for name, synthesis in pool.measures.items()
        if (pooled := synthesis.pooled)
    ]
    headings = ["Measure", "Studies", "Pooled (95% CI)", "Next hospital", "I²", "τ"]
    note = (
        "“Next hospital” is the 95% prediction interval. I² is the share of the variation between "
        "studies that is not chance, and τ their standard deviation on the scale of pooling."
    )
    return [Table("Random-effects estimates", headings, rows, note)] if rows else []


def _prediction(pooled: Pooled, show: formatting.Format) -> str:
    if pooled.prediction is None:
        return ABSENT
    limits = " to ".join(map(show, pooled.prediction))
    return f"{limits} (approximate)" if pooled.approximate else limits


def plots(result: PoolingResult, own: Study | None = None) -> list[Chart]:
    """A forest plot of each measure that anyone reports. `own` is shown but not pooled."""
    found = [_forest(result, name, own) for name in POOLED]
    return [chart for chart in (*found, None if own else _against_prevalence(result)) if chart]


def _forest(result: PoolingResult, name: str, own: Study | None) -> Chart | None:
    pools = [pool for pool in result.pools if pool.measures[name].entries]
    if not pools:
        return None
    rows = [Row(own.label, own.measures[name], "own")] if own and name in own.measures else []
    for pool in pools:
        if pool.name != "All studies":
            rows.append(Row(pool.name, Measure(estimate=None), "heading"))
        rows += _rows(result.studies, name, pool.measures[name])
    label, show, meaning = GLOSSARY[name]
    hollow = " Hollow squares are not pooled." * any(row.kind == "unpooled" for row in rows)
    reference = None if name == "c_statistic" else 1
    spec = forest(rows, label, reference=reference, log=name == "oe_ratio", show=show)
    return Chart(label, spec, meaning + hollow, wide=True)


def _rows(studies: Sequence[Study], name: str, synthesis: Synthesis) -> list[Row]:
    rows = [
        Row(
            studies[entry.study].label,
            studies[entry.study].measures[name],
            "unpooled" if entry.left_out else "study",
            entry.weight,
        )
        for entry in synthesis.entries
    ]
    if pooled := synthesis.pooled:
        label = "Next hospital" + " (approximate)" * pooled.approximate
        rows += pooled_rows(pooled.measure, pooled.prediction, label)
    return rows


def _against_prevalence(result: PoolingResult) -> Chart | None:
    counted_studies = [
        result.studies[entry.study]
        for pool in result.pools
        for entry in pool.measures["oe_ratio"].counted
    ]
    points = [
        {
            "label": study.label,
            "x": study.prevalence,
            "y": m.estimate,
            "low": m.lower,
            "high": m.upper,
        }
        for study in counted_studies
        if study.prevalence and (m := study.measures["oe_ratio"]).lower
    ]
    if len(points) < 3:
        return None
    top = 1.08 * max(study.prevalence or 0 for study in counted_studies)
    x = charts.axis("x", "Observed risk in the cohort", (0, top), charts.PERCENT)
    ends: list[Any] = [1, *(point[end] for point in points for end in ("low", "high"))]
    y = charts.axis("y", "Observed / expected", (min(ends) / 1.1, max(ends) * 1.1), log=True)
    as_ratio(y)
    tips = [{"field": "label", "title": "Study"}, *charts.tooltip(".1%", x="Observed risk")]
    layers = [
        charts.layer({"type": "rule", "color": charts.GREY, "strokeDash": [4, 4]}, [{"y": 1}], y=y),
        charts.layer(
            {"type": "rule", "color": charts.BLUE, "opacity": 0.6},
            points,
            x=x,
            y=y | {"field": "low"},
            y2={"field": "high"},
        ),
        charts.layer(
            {"type": "circle", "color": charts.BLUE, "size": 70, "opacity": 1},
            points,
            x=x,
            y=y,
            tooltip=tips + charts.tooltip(".2f", y="O/E"),
        ),
    ]
    caption = (
        "A rise to the right suggests that the model misses what makes the outcome commoner in some "
        "places. Chance alone gives a slight rise, since both axes count the same events."
    )
    return Chart("O/E against prevalence", charts.chart(layers, height=280), caption, wide=True)


def study_cells(study: Study) -> list[str]:
    sizes = [ABSENT if size is None else formatting.count(size) for size in (study.n, study.events)]
    return sizes + [
        formatting.with_interval(study.measures[name], TWO) if name in study.measures else ABSENT
        for name in POOLED
    ]


def omissions(result: PoolingResult) -> list[str]:
    """For each study, which of its measures are not pooled and why."""
    reasons: list[dict[str, list[str]]] = [{} for _ in result.studies]
    for pool in result.pools:
        for name, synthesis in pool.measures.items():
            for entry in synthesis.entries:
                if entry.left_out:
                    reasons[entry.study].setdefault(entry.left_out, []).append(SHORT[name])
    return [
        " ".join(f"{', '.join(names)} not pooled: {why}." for why, names in found.items())
        for found in reasons
    ]


def study_table(result: PoolingResult) -> Table:
    left_out = omissions(result)
    prose = int(any(left_out))
    columns = 4 + any("calibration_slope" in study.measures for study in result.studies)
    rows = [
        [study.label, *study_cells(study)[:columns], *[why] * prose]
        for study, why in zip(result.studies, left_out, strict=True)
    ]
    headings = ["Study", *["Patients", "Events", *SHORT.values()][:columns], *["Note"] * prose]
    return Table("The studies", headings, rows, prose=prose)
