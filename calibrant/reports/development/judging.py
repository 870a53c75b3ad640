"""Steps five and six: how the model performs, how much of that is optimism, and how stable it is."""

from calibrant.analyses.development.result import DevelopmentResult, Pooled
from calibrant.analyses.phrases import percent
from calibrant.analyses.results import Measure
from calibrant.reports import refitting
from calibrant.reports import validation as validation_report
from calibrant.reports.development import pictures
from calibrant.reports.formatting import (
    ABSENT,
    count,
    decimals,
    exact_percentage,
    significant,
    with_interval,
)
from calibrant.reports.glossary import GLOSSARY, measure_table, shown
from calibrant.reports.structure import Block, Chart, Table, Text

NEW = "The new model"
WASTE = (
    "A random split wastes data: the model is built on fewer patients than you have, and judged "
    "on fewer still, who differ from the rest only by chance. The bootstrap uses everyone for both."
)


def performance(result: DevelopmentResult) -> list[Block]:
    models = {NEW: result.assessment} | {r.model.name: r.assessment for r in result.rivals}
    note = "Published models are recalibrated." * bool(result.rivals)
    return refitting.charts(models, bool(result.held_out), note)


def detail(result: DevelopmentResult) -> list[Block]:
    note = "These are measured in the rows that the model was fitted on, so they flatter it."
    untested = result.apparent.model_copy(update={"tests": {}})  # fitting has spent their freedom
    blocks = [Text(note, "note"), *_benefits(result), *validation_report.detail(untested)]
    return [block for block in blocks if not isinstance(block, Table) or block.rows]


def _benefits(result: DevelopmentResult) -> list[Block]:
    rows = []
    for row in result.apparent.thresholds:
        own, everyone = (row.measures[n].estimate for n in ("net_benefit", "net_benefit_all"))
        if row.origin != "youden" and own is not None and everyone is not None:
            avoided = decimals(2)(100 * (own - everyone) * (1 / row.threshold - 1))
            rows.append(
                [exact_percentage(row.threshold), *map(decimals(4), (own, everyone)), avoided]
            )
    headings = ["Threshold", "The model", "Treating all", "Interventions avoided per 100"]
    note = "Interventions avoided are against treating all, after charging for each missed event."
    return [Table("Net benefit", headings, rows, note)] if rows else []


def rivals(result: DevelopmentResult) -> list[Block]:
    if not result.rivals:
        return []
    models = {NEW: result.assessment}
    models |= {f"{r.model.name}, recalibrated": r.assessment for r in result.rivals}
    rows = [
        [
            r.model.name,
            *(with_interval(g, decimals(4)) for g in r.gains.values()),
            r.worth.capitalize(),
        ]
        for r in result.rivals
    ]
    changes = [f"Change in {GLOSSARY[name].label} (95% CI)" for name in result.rivals[0].gains]
    note = (
        "The new model less the recalibrated one, on the same patients, both corrected for "
        "optimism. The answer rests on the first change."
    )
    return [
        *refitting.honest_tables(models, result.held_out, {}),
        Table("What building anew gained", ["Against", *changes, "Answer"], rows, note, prose=1),
    ]


def validation(result: DevelopmentResult) -> list[Block]:
    blocks: list[Block] = [_optimism(result)]
    if result.tested and result.held_out:
        title = f"In the {result.held_out.n:,} held-out rows"
        names = [name for name in result.measures if name in result.tested.measures]
        blocks.append(measure_table(title, result.tested.measures, names))
        blocks += [Text(WASTE, "caution")] * bool(result.options.split)
    options = result.options
    blocks += refitting.performance_table(
        f"{options.folds}-fold cross-validation, repeated {options.repeats} times",
        {NEW: result.cross_validated},
        "Every step was repeated in each fold. The folds overlap, so there are no intervals.",
    )
    return blocks + _centres(result)


def _optimism(result: DevelopmentResult) -> Table:
    def cells(name: str, measure: Measure) -> list[str]:
        show = decimals(3 if name.endswith(("ratio", "calibration_slope", "intercept")) else 4)
        gap = show(result.optimism[name]) if name in result.optimism else ABSENT
        return [
            with_interval(result.apparent.measures[name], show),
            gap,
            with_interval(measure, show),
        ]

    done, wanted = result.assessment.resamples or 0, result.options.bootstraps
    note = f"Every step was repeated in {wanted:,} resamples"
    note += "." if done == wanted else f", and succeeded in {done:,}."
    if result.shrinkage is not None or result.penalty is not None:
        note += " Shrinkage puts the apparent slope above 1, so that it is near 1 in new patients."
    return Table(
        "Apparent and corrected performance",
        ["Measure", "Apparent (95% CI)", "Optimism", "Corrected (95% CI)"],
        [[GLOSSARY[name].label, *cells(name, m)] for name, m in result.measures.items()],
        note,
    )


def _centres(result: DevelopmentResult) -> list[Block]:
    if not result.centres:
        return []
    names = list(result.centres[0].measures)
    rows = [
        [one.name, count(one.part.n), *(shown(name, one.measures[name]) for name in names)]
        for one in result.centres
    ]
    summaries = [_pooled(name, result.pooled.get(name)) for name in names]
    for index, label in enumerate(("Pooled", "In a new centre", "I²")):
        rows.append([label, ABSENT, *(cells[index] for cells in summaries)])
    gaps = {
        m.note or "" for one in result.centres for m in one.measures.values() if m.estimate is None
    }
    note = (
        "Each centre judges the model built without it. They are pooled by random effects, with a "
        "95% prediction interval for a new centre."
    )
    headings = ["Centre left out", "Rows", *(GLOSSARY[name].label for name in names)]
    return [Table("Leaving out each centre", headings, rows, " ".join([note, *sorted(gaps)]))]


def _pooled(name: str, pooled: Pooled | None) -> list[str]:
    if pooled is None:
        return [ABSENT] * 3
    limits = " to ".join(map(GLOSSARY[name].show, pooled.prediction or ()))
    return [shown(name, pooled.measure), limits or ABSENT, f"{pooled.i2:.0%}"]


def stability(result: DevelopmentResult) -> list[Block]:
    if not (found := result.stability):
        return []
    risks = result.outcome_type != "continuous"
    text = (
        f"Had the sample been another, a patient's {'risk' if risks else 'prediction'} would differ "
        f"by {significant(found.mape)} on average (the mean absolute prediction error), and by "
        f"{significant(found.largest_mape)} for the patient who is least certain."
    )
    text += f" That average is {significant(100 * found.mape, 2)} percentage points." * risks
    blocks: list[Block] = [
        Text(text),
        Chart(
            "Prediction instability",
            pictures.instability(found, risks),
            "Where the models of the resamples put the same patients. The bands hold 50% and 95%.",
        ),
    ]
    if found.calibration:
        caption = f"The models of {len(found.calibration)} resamples, in the original patients."
        blocks.append(
            Chart("Calibration instability", pictures.calibrations(found, risks), caption)
        )
    if found.selected:
        kept = {one.name for one in result.effects}
        rows = [
            [name, percent(share), "Kept" if name in kept else "Removed"]
            for name, share in sorted(found.selected.items(), key=lambda item: -item[1])
        ]
        headings = ["Predictor", "Resamples", "In the model"]
        blocks.append(Table("How often each was selected", headings, rows, prose=1))
    return blocks
