"""The report of an intercept correction without patient rows."""

from scipy import special

from calibrant.analyses.adjustment.result import AdjustmentResult
from calibrant.analyses.phrases import percent
from calibrant.reports.formatting import decimals, exact_percentage, percentage
from calibrant.reports.record import record
from calibrant.reports.structure import Block, Report, Section, Table, Text, Verdict

RISKS = (0.01, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8)


def report(result: AdjustmentResult) -> Report:
    shift = decimals(2)(result.shift)
    summary = (
        f"For a prevalence of {exact_percentage(result.options.prevalence)}, add {shift} to the "
        "model's intercept, which "
        f"{'raises' if result.shift > 0 else 'lowers'} every risk. No patient was checked, so "
        "validate it when you can."
    )
    rows = [
        [percent(risk), percentage(special.expit(special.logit(risk) + result.shift))]
        for risk in RISKS
    ]
    blocks: list[Block] = [
        Verdict("Approximate", "warn"),
        Text(summary, "lede"),
        Text(result.assumption, "caution"),
        Table(
            "What it does to a risk",
            ["Published model", "Corrected"],
            rows,
            "There is no interval: the error lies in the assumption.",
        ),
    ]
    basis = (
        "the prevalence and the predictors' means"
        if result.options.means
        else "the difference in the log odds of the prevalence"
    )
    methods = (
        f"The intercept of {result.model.name} was corrected approximately, from {basis}. "
        f"{result.assumption}"
    )
    sections = [Section("", blocks), record(result, methods)]
    return Report(
        f"Intercept correction of {result.model.name}", "Made without patient rows.", sections
    )
