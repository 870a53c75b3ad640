"""The report of a validation: the answer, then the two main charts, then the detail."""

from calibrant.analyses.phrases import percent
from calibrant.analyses.validation.result import ThresholdRow, ValidationResult
from calibrant.analyses.validation.scope import HEADLINE
from calibrant.reports import follow_up, formatting, measurements, plots
from calibrant.reports.formatting import ABSENT, count, decimals, exact, p_value, percentage
from calibrant.reports.glossary import GLOSSARY, headline, measure_table, shown
from calibrant.reports.patients import group_names, model_name, patients, share, subtitle
from calibrant.reports.record import record, sampling
from calibrant.reports.structure import Block, Chart, Report, Section, Table, Text, Verdict

VERDICTS = {
    "adequate": Verdict("Calibration is adequate", "good"),
    "off": Verdict("Calibration is off", "bad"),
    "cannot tell yet": Verdict("Calibration: cannot tell yet", "warn"),
    "not assessed": Verdict("Calibration was not assessed", "neutral"),
}
ORIGINS = {"yours": "", "published": " (published)", "example": "", "youden": " (Youden)"}
LOESS = "a loess curve (span 0.75, local quadratic)"
TESTS = {
    "recalibration": "Intercept 0 and slope 1",
    "spiegelhalter": "Spiegelhalter",
    "hosmer_lemeshow": "Hosmer-Lemeshow",
}


def report(result: ValidationResult) -> Report:
    sections = [
        Section("", _answer(result)),
        Section("Risks and decisions" if result.decision_curve else "", _main_charts(result)),
        Section("Ranking", _discrimination(result)),
        Section("Over time", follow_up.blocks(result)),
        Section("At a threshold", _thresholds(result)),
        Section("Missing values", _complete_cases(result)),
        Section("Calibration and overall fit in detail", _calibration(result), folded=True),
        patients(result, result.characteristics),
        record(result, methods(result)),
    ]
    kind = f"{result.options.kind or ''} validation".replace("y-", "y ").strip().capitalize()
    kind = "Apparent performance" if result.apparent else kind
    return Report(f"{kind} of {model_name(result)}", subtitle(result), sections)


def detail(result: ValidationResult) -> list[Block]:
    """The tables of ranking, thresholds and calibration, for a report that has its own answer."""
    return [*_discrimination(result), *_thresholds(result), *_calibration(result)]


def _answer(result: ValidationResult) -> list[Block]:
    names = ["c_statistic", "oe_ratio", "calibration_slope", "brier"]
    if result.errors:
        names = measurements.HEADLINE
    elif result.decision_curve is None:
        names = ["c_statistic", "observed_risk", "calibration_slope"]
        names = [
            name
            for name in names
            if name in result.measures and result.measures[name].estimate is not None
        ]
    if result.follow_up:
        own = "uno_c" if result.follow_up.competing else "harrell_c"
        names = [own if name == "c_statistic" else name for name in names]
    return [
        VERDICTS[result.verdict.calibration],
        Text(result.verdict.summary, "lede"),
        headline(result.measures, names),
        *(Text(caution, "caution") for caution in result.cautions),
    ]


def _main_charts(result: ValidationResult) -> list[Block]:
    if result.errors:
        return measurements.charts(result, result.errors)
    if result.decision_curve is None:
        if not (result.model.ranks_only and result.groups):
            return []
        caption = "The share with the outcome, and its 95% interval, at each level of the score or in each tenth."
        return [
            Chart("Observed risk by score", plots.risk_by_score(result.groups), caption, wide=True),
            _groups(result),
        ]
    if result.calibration_curve:
        curves = {"Smoothed": result.calibration_curve}
        shown_as = "The curve has a 95% band and spans the middle 99% of risks; the points are groups of similar risk."
    else:
        curves, shown_as = (
            {},
            "The risks are too tied to smooth, so each group is shown with its 95% interval.",
        )
    return [
        Chart(
            "Calibration",
            plots.calibration(curves, result.groups),
            f"Above the diagonal, the model underestimates risk. {shown_as}",
        ),
        Chart(
            "Decision curve",
            plots.decision({"Model": result.decision_curve.model}, result.decision_curve.treat_all),
            "The threshold is the risk at which you would act. The model helps where its line, "
            "with a 95% band, lies above both others.",
        ),
    ]


def _discrimination(result: ValidationResult) -> list[Block]:
    if result.histogram is None or result.roc_curve is None:
        return []
    score, area = result.model.ranks_only, "time_auc" if result.follow_up else "c_statistic"
    blocks: list[Block] = [
        Chart(
            f"{'Scores' if score else 'Predicted risks'} by outcome",
            plots.distributions(result.histogram, score=score),
            "The less the two groups overlap, the better the ranking.",
        ),
        Chart(
            "ROC curve",
            plots.roc({"Score" if score else "Model": result.roc_curve}),
            f"The area under it is the {GLOSSARY[area].label}, {shown(area, result.measures[area])}.",
        ),
    ]
    if result.follow_up:
        blocks.append(follow_up.ranking_table(result))
    elif not score and result.decision_curve is None:
        blocks.append(
            measure_table(
                "Discrimination", result.measures, ["c_statistic", "discrimination_slope"]
            )
        )
    return blocks


def _thresholds(result: ValidationResult) -> list[Block]:
    if not result.thresholds:
        return []

    def label(row: ThresholdRow) -> str:
        value = (
            exact(row.threshold)
            if result.model.ranks_only
            else f"{100 * row.threshold:.{4 if row.origin == 'youden' else 6}g}%"
        )
        return f"≥ {value}{ORIGINS[row.origin]}"

    def table(title: str, wanted: list[str], counts: bool) -> Table:
        names = [name for name in wanted if name in result.thresholds[0].measures]
        extra = ["Caught", "Missed", "False alarms", "Cleared"] * counts
        rows = [
            [
                label(row),
                *[count(value) for value in (row.tp, row.fn, row.fp, row.tn)] * counts,
                *(shown(name, row.measures[name]) for name in names),
            ]
            for row in result.thresholds
        ]
        note = " ".join(
            f"{GLOSSARY[name].label}: {GLOSSARY[name].meaning[0].lower()}{GLOSSARY[name].meaning[1:]}"
            for name in names
        )
        return Table(
            title, ["Flag at", *extra, *(GLOSSARY[name].label for name in names)], rows, note
        )

    return [
        Text(_threshold_notes(result)),
        table("Who is flagged", ["sensitivity", "specificity"], counts=True),
        table(
            "What a flag means",
            ["ppv", "npv", "lr_positive", "lr_negative", "net_benefit"],
            counts=False,
        ),
    ]


def _threshold_notes(result: ValidationResult) -> str:
    origins = {row.origin for row in result.thresholds}
    notes = ["A patient is flagged at or above the threshold. Brackets hold 95% intervals."]
    if "example" in origins and not result.model.ranks_only:
        notes.append("These thresholds are examples: give the one at which you would act.")
    if "youden" in origins:
        notes.append(
            "Youden's threshold was chosen from these data, so its figures are optimistic. It ignores harms."
        )
    if result.follow_up:
        notes.append("Counts are those expected had everyone been followed to the horizon.")
    elif result.weighted:
        notes.append("Counts are of the rows sampled; everything else is weighted.")
    if result.imputations:
        notes.append("Counts are averages over the imputations.")
    return " ".join(notes)


def _complete_cases(result: ValidationResult) -> list[Block]:
    if not (complete := result.complete_cases):
        return []
    names = measurements.HEADLINE if result.errors else HEADLINE
    rows = [
        [
            GLOSSARY[name].label,
            shown(name, result.measures[name]),
            shown(name, complete.measures[name]),
        ]
        for name in names
        if result.measures[name].estimate is not None
    ]
    incomplete = result.n - complete.n
    text = (
        f"{incomplete:,} of {result.n:,} rows ({percent(incomplete / result.n)}) lacked a predictor, "
        f"which was imputed {result.imputations} times. The figures above use all rows. If the "
        "complete rows alone differ much, they are not typical of the cohort."
    )
    headings = [
        "Measure",
        "All rows, imputed" + f" ({result.events:,} events)" * bool(result.events),
        "Complete rows only" + f" ({complete.events:,} events)" * bool(result.events),
    ]
    groups = group_names(result)
    missing = [
        [
            item.label,
            *(
                share(g.missing, g.missing + g.recorded)
                for g in (item.everyone, item.events, item.others)[: len(groups)]
            ),
        ]
        for item in result.characteristics
        if item.everyone.missing
    ]
    return [
        Text(text),
        Table(
            "Missing values" + " by outcome" * (len(groups) > 1),
            ["Predictor", *groups],
            missing,
        ),
        Table("With and without imputation", headings, rows),
    ]


def _calibration(result: ValidationResult) -> list[Block]:
    if result.errors:
        return [*measurements.tables(result), _tests(result)]
    if result.decision_curve is None:
        return []
    measures = result.measures
    large = [
        "observed_risk",
        "expected_risk",
        "oe_ratio",
        "calibration_intercept",
        "calibration_slope",
        "recalibration_intercept",
    ]
    errors = [
        [
            GLOSSARY[name].label,
            shown(name, measures[name]),
            GLOSSARY[name].show(value),
            GLOSSARY[name].meaning,
        ]
        for name, value in result.perfect.items()
    ]
    return [
        measure_table("Calibration", measures, large),
        Table(
            "Distance from the diagonal",
            ["Measure", "This model", "A perfect model", "What it means"],
            errors,
            "Chance alone puts these above 0, so they have no intervals. Compare them with what a "
            "perfectly calibrated model would show, on average, in a cohort of this size.",
            prose=1,
        ),
        _groups(result),
        measure_table(
            "Overall fit",
            measures,
            ["brier", "brier_scaled", "r2_nagelkerke", "r2_cox_snell", "discrimination_slope"],
        ),
        _tests(result),
    ]


def _groups(result: ValidationResult) -> Table:
    score = result.model.ranks_only
    show = (lambda value: f"{value:.4g}") if score else percentage
    rows = [
        [
            show(group.predicted),
            count(group.rows),
            count(group.events),
            formatting.with_interval(group.observed, percentage),
        ]
        for group in result.groups
    ]
    title, first = (
        ("Risk at each level", "Score (mean of the group)")
        if score
        else ("Groups of similar risk", "Mean predicted risk")
    )
    return Table(title, [first, "Rows", "Events", "Observed risk (95% CI)"], rows)


def _tests(result: ValidationResult) -> Table:
    rows = []
    for name, test in result.tests.items():
        statistic = (
            ABSENT
            if test.statistic is None
            else f"{'χ²' if test.df else 'z'} = {decimals(2)(test.statistic)}"
        )
        method = test.method if name == "recalibration" else None
        rows.append(
            [
                TESTS[name],
                statistic,
                str(test.df or ABSENT),
                p_value(test.p),
                test.note or method or "",
            ]
        )
    note = (
        "In a large cohort any flaw is significant, and in a small one none is. Judge by the curve."
    )
    return Table(
        "Tests of calibration", ["Test", "Statistic", "df", "p", "Note"], rows, note, prose=1
    )


def methods(result: ValidationResult) -> str:
    low, high = result.options.adequate
    method = "DeLong's" if not result.weighted and result.patients is None else "its"
    sentences = [
        f"{model_name(result)} was applied to {result.n:,} of {result.flow.uploaded:,} rows without refitting.",
    ]
    if result.errors:
        sentences += measurements.methods(result)
    elif result.follow_up:
        sentences += follow_up.methods(result, result.follow_up)
    else:
        sentences.append(
            f"Discrimination was measured by the C statistic, with {method} interval on the logit scale."
        )
    if result.decision_curve:
        curve = follow_up.smoother(result.follow_up) if result.follow_up else LOESS
        curve = curve if result.calibration_curve else "observed risks in groups"
        sentences += [
            "Calibration was measured by the ratio of observed to expected events, the calibration "
            f"intercept (slope held at 1), the calibration slope and {curve}.",
            f"It was called adequate if the 95% intervals of the ratio and the slope lay within {low:g} to "
            f"{high:g}, and off if either excluded 1 with its estimate outside that range.",
            "Clinical usefulness was measured by net benefit.",
        ]
    return " ".join([*sentences, *sampling(result)])
