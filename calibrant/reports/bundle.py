"""Everything in a bundle, laid out for the person who releases it and for the public."""

from calibrant.analyses.disclosure.bundle import Bundle, Cut, Trait, Withheld
from calibrant.analyses.fingerprint import HERE
from calibrant.analyses.results import Measure
from calibrant.reports import charts, formatting
from calibrant.reports.building import estimates
from calibrant.reports.formatting import count, exact, exact_percentage, percentage
from calibrant.reports.glossary import GLOSSARY, Entry
from calibrant.reports.structure import Block, Chart, Report, Section, Table, Text
from calibrant.stats.estimates import wilson
from calibrant.stats.meta import Z

EFFECTS = {
    "risk_difference": Entry(
        "Risk difference", percentage, "The risk with the model in use, less the risk without it."
    ),
    "odds_ratio": Entry(
        "Odds ratio", formatting.decimals(2), "The odds with the model in use, over those without."
    ),
}
WITHHELD: dict[Withheld, str] = {
    "few levels": "The model gives few different predictions, and some may go with very few "
    "patients, so only C and O/E are released.",
    "small level": "Some of the model's predictions go with very few patients, so groups and case "
    "mix are withheld.",
    "repeated patients": "Some patients have several rows, so the counts are of rows and no table "
    "of them is released.",
    "censoring": "With a time to event, counts by risk are estimates, so no table of them is released.",
    "weights": "The sample is weighted, so no table of counts is released.",
}
CAUTIONS = {
    "fixed": "The model was modified: a predictor was given one value for everyone.",
    "apparent": f"The model was {HERE}, so the figures flatter it.",
    "case_control": "The patients are a case-control sample.",
    "descriptive": "This is a plain difference between before and after, and not an effect.",
}


def report(bundle: Bundle) -> Report:
    title = f"Bundle: {bundle.analysis.replace('_', ' ')}"
    events = f", {count(bundle.events)} with the outcome" if bundle.events else ""
    cautions = [Text(text, "caution") for name, text in CAUTIONS.items() if getattr(bundle, name)]
    model_file = [
        Section("The updated model", [Text(bundle.model_file or "", "code")], folded=True)
    ]
    return Report(
        f"{title} of {bundle.model.name}" if bundle.model else title,
        f"About {count(bundle.n)} rows{events}. Its counts are rounded.",
        [Section("", [*cautions, *blocks(bundle)]), *model_file * bool(bundle.model_file)],
        estimates(_measures(bundle)),
    )


def _measures(bundle: Bundle) -> dict[str, Measure]:
    return {str(name): figure.measure for name, figure in bundle.measures.items()}


def blocks(bundle: Bundle) -> list[Block]:
    found: list[Block] = [measure_table(_measures(bundle))]
    found += [Text(WITHHELD[reason], "note") for reason in bundle.withheld]
    if bundle.arms:
        rows = [
            [a.name.title(), count(a.n), count(a.events), percentage(a.events / a.n)]
            for a in bundle.arms
        ]
        found.append(Table("The arms", ["Arm", "Patients", "Events", "Risk"], rows))
    if bundle.groups:
        found += _calibration(bundle)
    if bundle.thresholds:
        headings = ["Threshold", "True positives", "False positives", "False negatives"]
        headings += ["True negatives", "Sensitivity", "Specificity"]
        cuts = [_cut(cut, _on_its_scale(bundle)) for cut in bundle.thresholds]
        found.append(Table("At thresholds", headings, cuts))
    if bundle.case_mix:
        rows = [[trait.label, _trait(trait)] for trait in bundle.case_mix]
        found.append(Table("Case mix", ["Predictor", "In this cohort"], rows, prose=1))
    return found


def measure_table(measures: dict[str, Measure]) -> Table:
    entries = EFFECTS | GLOSSARY
    rows = [
        [
            entries[name].label,
            formatting.with_interval(measure, _as_published(measure)),
            formatting.ABSENT if measure.se is None else formatting.significant(measure.se, 2),
            f"{entries[name].meaning} {measure.note or ''}".strip(),
        ]
        for name, measure in measures.items()
    ]
    headings = ["Measure", "Estimate (95% CI)", "Standard error", "What it means"]
    return Table("Results", headings, rows, prose=1)


def _as_published(measure: Measure) -> formatting.Format:
    """As many decimals as were published. A ratio worked out from counts gets three figures."""
    places = next(
        (d for d in range(5) if round(measure.estimate or 0, d) == measure.estimate), None
    )
    return formatting.significant if places is None else formatting.decimals(max(places, 2))


def _calibration(bundle: Bundle) -> list[Block]:
    points, rows, show = [], [], _on_its_scale(bundle)
    for band in bundle.groups:
        size = band.events + band.others
        share = band.events / size
        low, high = map(float, wilson(share, size, Z))  # type: ignore[arg-type]
        points.append({"x": band.predicted, "y": share, "low": low, "high": high})
        rows.append([show(band.predicted), count(size), count(band.events), percentage(share)])
    risks = "oe_ratio" in bundle.measures
    top = min(1.06 * max(max(p["high"], p["x"] * risks) for p in points), 1)
    title = "Mean predicted risk" if risks else "Mean prediction"
    x = charts.axis("x", title, [0, top], charts.PERCENT) if risks else charts.axis("x", title)
    y = charts.axis("y", "Observed risk", [0, top], charts.PERCENT)
    ideal = [{"x": 0.0, "y": 0.0}, {"x": top, "y": top}] * risks
    layers = [
        charts.layer({"type": "line", "color": charts.GREY, "strokeDash": [6, 3]}, ideal, x=x, y=y),
        charts.layer(
            {"type": "rule", "color": charts.BLUE},
            points,
            x=x,
            y=y | {"field": "low"},
            y2={"field": "high"},
        ),
        charts.layer(
            {"type": "circle", "color": charts.BLUE, "size": 70, "opacity": 1}, points, x=x, y=y
        ),
    ]
    caption = "Groups are merged until each has at least 8 patients with the outcome and 8 without."
    return [
        Chart("Calibration", charts.chart(layers, height=300), caption),
        Table("Groups by prediction", [title, "Patients", "Events", "Observed risk"], rows),
    ]


def _on_its_scale(bundle: Bundle) -> formatting.Format:
    """A bundle without O/E may be of a score, whose values are not risks."""
    return exact_percentage if "oe_ratio" in bundle.measures else exact


def _cut(cut: Cut, show: formatting.Format) -> list[str]:
    shares = cut.tp / (cut.tp + cut.fn), cut.tn / (cut.tn + cut.fp)
    counts = map(count, (cut.tp, cut.fp, cut.fn, cut.tn))
    return [show(cut.threshold), *counts, *(f"{share:.0%}" for share in shares)]


def _trait(trait: Trait) -> str:
    if trait.mean is not None and trait.sd is not None:
        return f"mean {exact(trait.mean)}, SD {exact(trait.sd)}" + (
            f" ({trait.unit})" if trait.unit else ""
        )
    total = sum(trait.counts.values())
    return "; ".join(f"{level}: {count(n)} ({n / total:.0%})" for level, n in trait.counts.items())
