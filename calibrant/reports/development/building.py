"""The first four steps: the data, and how the model was coded, specified and estimated."""

from calibrant.analyses.development.result import DevelopmentResult, Effect
from calibrant.analyses.phrases import counted, listed
from calibrant.analyses.results import TestResult
from calibrant.reports.development import pictures
from calibrant.reports.formatting import (
    count,
    decimals,
    exact,
    significant,
    with_interval,
)
from calibrant.reports.patients import share
from calibrant.reports.refitting import test_cells, tests_title
from calibrant.reports.structure import Block, Chart, Table, Text

FORMS = {"binary": "logistic", "time-to-event": "Cox", "continuous": "linear"}
CRITERIA = {
    "shrinkage": "Little shrinkage",
    "optimism": "Little optimism in R²",
    "overall_risk": "A precise overall risk",
}
MOST_CHARTS = 12


def form(result: DevelopmentResult) -> str:
    competing = (result.ratio or "").startswith("subdistribution")
    return "Fine-Gray" if competing else FORMS[result.outcome_type]


def data(result: DevelopmentResult) -> list[Block]:
    ready, horizon = result.readiness, result.model.horizon
    unit = {"binary": "patients with the rarer outcome", "time-to-event": "events"}
    text = (
        f"A {form(result)} model of {result.model.outcome}{f' by {horizon}' if horizon else ''}, "
        f"with {counted(ready.parameters, 'candidate parameter')}. For each there are "
        f"{ready.per_parameter:,.1f} {unit.get(result.outcome_type, 'patients')}."
    )
    text += f" It is for: {result.options.population}" if result.options.population else ""
    gaps = [
        [item.label, share(item.everyone.missing, result.n)]
        for item in result.characteristics
        if item.everyone.missing
    ]
    pairs = [[f"{one.first} and {one.second}", decimals(2)(one.r)] for one in ready.correlations]
    imputed = f"They were imputed {result.imputations} times. “Patients” gives them by outcome."
    tables = [
        Table("Missing values", ["Predictor", "Rows"], gaps, imputed),
        Table("The most correlated predictors", ["Pair", "Size of correlation"], pairs),
    ]
    return [Text(text), *_sizes(result), *(table for table in tables if table.rows)]


def _sizes(result: DevelopmentResult) -> list[Block]:
    given = {"Before fitting": result.readiness.planned, "As the model turned out": result.size}
    sizes = {label: size for label, size in given.items() if size}
    if not sizes:
        return []
    rows = [["R² expected", *(significant(size.r_squared, 4) for size in sizes.values())]]
    rows += [
        [
            CRITERIA.get(name, name.replace("_", " ").capitalize()),
            *(count(size.criteria[name]) for size in sizes.values()),
        ]
        for name in next(iter(sizes.values())).criteria
    ]
    rows += [["Patients needed", *(count(size.n) for size in sizes.values())]]
    rows += [["Patients at hand", *[count(result.readiness.patients)] * len(sizes)]]
    note = (
        "Before fitting, the model is assumed to explain 15% of what a perfect one would; "
        "afterwards its corrected R² is used. For risks, R² is Cox and Snell's."
    )
    return [Table("Riley's sample size", ["Criterion", *sizes], rows, note)]


def coding(result: DevelopmentResult) -> list[Block]:
    rows = [[one.name, _coding(result, one)] for one in result.effects]
    return [Table("How each term is coded", ["Predictor", "Coding"], rows, prose=1)]


def _coding(result: DevelopmentResult, one: Effect) -> str:
    if one.knots:
        return f"Restricted cubic spline, with knots at {listed([*map(exact, one.knots)])}"
    if one.name in result.options.logs:
        return "Natural logarithm"
    if not one.contrasts:
        return "Interaction"
    if one.contrasts[0].label.startswith("per "):
        return f"Straight line, {one.contrasts[0].label}"
    return listed([contrast.label for contrast in one.contrasts])


def specification(result: DevelopmentResult) -> list[Block]:
    blocks: list[Block] = [Text(selection(result))]
    if result.removed:
        rows = [[one.name, *test_cells(one.test)] for one in result.removed]
        note = (
            "The intervals and tests below take no account of this choice, so they overstate the "
            "evidence for what was kept. The corrected performance does take account of it."
        )
        blocks.append(Table("Removed, in order", ["Predictor", "χ²", "df", "p"], rows, note))
    return blocks


def selection(result: DevelopmentResult) -> str:
    options = result.options
    if options.selection == "none":
        return "The full prespecified model was fitted, with no selection of predictors."
    rule = "AIC" if options.selection == "aic" else f"p > {options.alpha:g}"
    forced = f", with {listed(options.forced)} forced in" if options.forced else ""
    return (
        f"Backward elimination by {rule}{forced} removed {len(result.removed)} of "
        f"{len(result.removed) + len(result.effects)} candidates."
    )


def shrinkage(result: DevelopmentResult) -> str:
    fitted = "Firth's penalised likelihood" if result.separated else "maximum likelihood"
    fitted = "least squares" if result.outcome_type == "continuous" else fitted
    if result.penalty is not None:
        return (
            f"The model was fitted by ridge regression, with a penalty of {significant(result.penalty)} "
            f"chosen by five-fold cross-validation; effects and tests are by {fitted}."
        )
    if result.shrinkage is not None:
        return (
            f"Coefficients were fitted by {fitted} and multiplied by the heuristic shrinkage "
            f"factor, {result.shrinkage:.4f}, and the intercept was then estimated again."
        )
    return (
        f"Coefficients were fitted by {fitted} and were not shrunk. The heuristic shrinkage "
        f"factor is {result.heuristic_shrinkage:.4f}."
    )


def estimation(result: DevelopmentResult) -> list[Block]:
    what = (result.ratio or "difference").capitalize()
    rows = [
        [f"{one.name}: {c.label}", *(with_interval(m, _ratio) for m in (c.crude, c.adjusted))]
        for one in result.effects
        for c in one.contrasts
    ]
    note = (
        "Before shrinkage."
        + " Each holds the other predictors at their median or reference."
        * bool(result.options.interactions)
    )
    title = f"{what}s" + ", with Firth's correction" * bool(result.separated)
    curves = [(one, one.curve) for one in result.effects if one.curve][:MOST_CHARTS]
    risks = result.outcome_type != "continuous"
    caption = (
        "With a 95% band, before shrinkage. The other predictors are at their median or reference."
    )
    heights = [y for _, curve in curves for y in (*(curve.lower or curve.y), *(curve.upper or []))]
    return [
        Text(shrinkage(result)),
        Table(title, ["Contrast", "Crude (95% CI)", "Adjusted (95% CI)"], rows, note),
        _tests(result),
        *(
            Chart(
                f"Effect of {one.name}",
                pictures.along(curve, _axis(one), "Predicted" + " risk" * risks, heights, risks),
                caption if one is curves[0][0] else "",
            )
            for one, curve in curves
        ),
    ]


def _ratio(value: float) -> str:
    return decimals(3)(value) if 0.1 <= abs(value) < 10 else significant(value)


def _axis(one: Effect) -> str:
    return f"{one.name} ({one.unit})" if one.unit and one.unit not in one.name else one.name


def _tests(result: DevelopmentResult) -> Table:
    tests: dict[str, TestResult | None] = {}
    for one in result.effects:
        tests |= {one.name: one.test, f"{one.name}: non-linear part": one.nonlinearity}
    if sum(bool(one.knots) for one in result.effects) > 1:
        tests["All non-linear parts"] = result.tests.get("nonlinearity")
    tests["All candidates together"] = result.tests["overall"]
    notes = ["A predictor's test includes its interactions."] * bool(result.options.interactions)
    notes += sorted({test.note for test in tests.values() if test and test.note})
    return Table(
        tests_title(result.tests["overall"]),
        ["Term", "χ²", "df", "p"],
        [[name, *test_cells(test)] for name, test in tests.items() if test],
        " ".join(notes),
    )


def checks(result: DevelopmentResult) -> list[Block]:
    bends = [
        [e.name, *test_cells(e.missed_curvature)] for e in result.effects if e.missed_curvature
    ]
    hazards = [
        [one.name, *test_cells(one.proportional_hazards)]
        for one in result.effects
        if one.proportional_hazards
    ]
    note = "A small p means that the ratio changes over follow-up, up to the horizon."
    if overall := result.tests.get("proportional_hazards"):
        hazards.append(["All together", *test_cells(overall)])
        note = overall.note or note + " Each is the median test of the imputed copies." * bool(
            result.imputations
        )
    tables = [
        Table(
            "Would a curve fit better?",
            ["Predictor", "χ²", "df", "p"],
            bends,
            "Against a spline with three knots.",
        ),
        Table("Proportional hazards", ["Predictor", "χ²", "df", "p"], hazards, note),
    ]
    caption = "Observed minus expected, in groups, with a 95% band. It should stay near 0."
    return [
        *(table for table in tables if table.rows),
        *[
            Chart(
                f"Residuals by {one.name}",
                pictures.along(one.residuals, _axis(one), "Mean residual", None, False),
                caption,
            )
            for one in result.effects
            if one.residuals
        ][:MOST_CHARTS],
    ]
