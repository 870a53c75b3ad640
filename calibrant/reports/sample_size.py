"""The report of a sample size calculation."""

from calibrant.analyses.sample_size.options import SampleSizeOptions
from calibrant.analyses.sample_size.result import SampleSizeResult
from calibrant.reports.formatting import count, exact, significant
from calibrant.reports.record import METHODS
from calibrant.reports.structure import Block, Figure, Figures, Report, Section, Table, Text

CRITERIA = {
    "shrinkage": ("Little overfitting", "a calibration slope of {shrinkage:g} in new patients"),
    "optimism": ("Little optimism", "an apparent R² within 0.05 of the adjusted one"),
    "overall_risk": ("Overall risk", "the overall risk to within 5 percentage points"),
    "residual_sd": ("Residual SD", "the SD of the errors to within 10%"),
    "mean_outcome": ("Mean outcome", "the mean outcome to within 10%"),
    "oe_ratio": ("Observed / expected", "an interval for O/E that is {oe_width:g} wide"),
    "calibration_slope": (
        "Calibration slope",
        "an interval for the calibration slope that is {slope_width:g} wide",
    ),
    "c_statistic": ("C statistic", "an interval for C that is {c_width:g} wide"),
    "net_benefit": (
        "Net benefit",
        "an interval for net benefit over prevalence that is {benefit_width:g} wide",
    ),
    "r_squared": ("R²", "an interval for R² that is {r_squared_width:g} wide"),
    "mean_error": (
        "Mean error",
        "an interval for the mean error that is {mean_error_width:g} wide",
    ),
}
SOURCES = {
    ("development", "binary"): "Riley et al. (Stat Med 2019;38:1276-1296)",
    ("development", "time-to-event"): "Riley et al. (Stat Med 2019;38:1276-1296)",
    ("development", "continuous"): "Riley et al. for linear models",
    ("validation", "binary"): "Riley et al. (Stat Med 2021;40:4230-4251)",
    ("validation", "continuous"): "Archer, Riley et al. for continuous outcomes",
}


def report(result: SampleSizeResult) -> Report:
    options = result.options
    rows = [
        [CRITERIA[name][0], count(size), f"Enough for {_aim(result, name)}."]
        for name, size in result.criteria.items()
    ]
    answer: list[Block] = [
        Text(_summary(result), "lede"),
        _figures(result),
        *(Text(caution, "caution") for caution in result.cautions),
        Table("What each criterion needs", ["Criterion", "Patients", "Aim"], rows, prose=1),
    ]
    return Report(
        f"Sample size for {options.purpose}",
        f"A model of a {options.outcome_type} outcome.",
        [
            Section("", answer),
            Section(METHODS, [Text(methods(result)), _inputs(result)], folded=True),
        ],
    )


def command_arguments(result: SampleSizeResult) -> list[str]:
    return [result.options.purpose]


def _aim(result: SampleSizeResult, criterion: str) -> str:
    return CRITERIA[criterion][1].format(**dict(result.options) | result.derived)


def _summary(result: SampleSizeResult) -> str:
    hardest = max(result.criteria, key=result.criteria.__getitem__)
    events = f", about {result.events:,} of them with the outcome" if result.events else ""
    return f"You need at least {result.n:,} patients{events}. The hardest aim to meet is {_aim(result, hardest)}."


def _figures(result: SampleSizeResult) -> Figures:
    figures = [Figure("Patients", count(result.n), "", "The largest that any criterion needs.")]
    if result.events:
        figures.append(Figure("Events", count(result.events), "", "Expected among them."))
    if result.events and (parameters := result.options.parameters):
        meaning = "It follows from the criteria, and replaces the rule of ten."
        ratio = f"{result.events / parameters:.1f}"
        figures.append(Figure("Events per parameter", ratio, "", meaning))
    return Figures(figures)


def _inputs(result: SampleSizeResult) -> Table:
    titles = {name: field.title or "" for name, field in SampleSizeOptions.model_fields.items()}
    titles["greatest_r_squared"] = "Greatest possible R²"
    rows = [
        [titles[name], exact(value), "Given" if _is_own(name, value) else "Default"]
        for name, value in result.options.model_dump(exclude_none=True).items()
        if titles[name]
    ]
    rows += [[titles[name], significant(v), "Worked out"] for name, v in result.derived.items()]
    return Table("Assumptions", ["Setting", "Value", "Source"], rows, prose=1)


def _is_own(name: str, value: float) -> bool:
    return value != SampleSizeOptions.model_fields[name].default


def methods(result: SampleSizeResult) -> str:
    options = result.options
    sentences = [
        f"The least sample size was the largest that the criteria of "
        f"{SOURCES[options.purpose, options.outcome_type]} required."
    ]
    if options.purpose == "development" and options.c_statistic:
        sentences.append(
            "Cox-Snell R² was derived from the C statistic as in Riley, Van Calster and Collins "
            "(Stat Med 2021;40:859-864)."
        )
    if options.purpose == "validation":
        normal = ", with a normally distributed linear predictor" * bool(options.prevalence)
        sentences.append(f"The model was assumed to be well calibrated{normal}.")
    sentences.append("No allowance was made for missing values, weights or repeated patients.")
    return " ".join(sentences)
