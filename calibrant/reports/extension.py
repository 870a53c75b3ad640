"""The report on added predictors: their effects and tests first, then what they change."""

from itertools import pairwise

from calibrant.analyses.extension.result import ExtensionResult
from calibrant.analyses.phrases import listed
from calibrant.analyses.results import Measure
from calibrant.reports import refitting
from calibrant.reports.formatting import (
    count,
    decimals,
    exact_percentage,
    p_value,
    significant,
    small,
    with_interval,
)
from calibrant.reports.glossary import GLOSSARY
from calibrant.reports.patients import model_name, patients, subtitle
from calibrant.reports.record import record, sampling
from calibrant.reports.structure import Block, Report, Section, Table, Text, Verdict

VERDICTS = {
    "new information": Verdict("New information", "good"),
    "improves the predictions": Verdict("Improves the predictions", "warn"),
    "stands in": Verdict("Stands in for what the model has", "warn"),
    "no clear evidence": Verdict("No clear evidence of added value", "neutral"),
}
MOVES = {
    "idi": "IDI",
    "nri_events": "NRI, with the outcome",
    "nri_others": "NRI, without",
    "nri_continuous_events": "Continuous NRI, with the outcome",
    "nri_continuous_others": "Continuous NRI, without",
}
NRI_WARNING = (
    "The NRI can mislead. It counts every move in the right direction alike, however small or "
    "clinically unimportant; it depends on the thresholds; and a miscalibrated model, or a useless "
    "predictor, can score well on it. Judge by the test and by net benefit."
)


def report(result: ExtensionResult) -> Report:
    models = {"Extended": result.extended, "Recalibrated": result.recalibrated}
    cost = (
        f"A cost of {result.options.test_cost:g} is taken off the extended model."
        if result.options.test_cost
        else ""
    )
    sections = [
        Section("", _answer(result)),
        Section(
            "What it changes",
            [
                *_changes(result),
                *refitting.charts(models, bool(result.held_out), cost),
                *refitting.honest_tables(models, result.held_out, {}),
            ],
        ),
        Section("Reclassification", _reclassification(result), folded=True),
        Section(
            "Coefficients and apparent figures",
            [_coefficients(result), *refitting.apparent_table(models, result.options)],
            folded=True,
        ),
        patients(result, result.characteristics),
        record(result, methods(result)),
    ]
    columns = [item.column for item in result.added]
    added = listed(columns) if len(columns) <= 3 else f"{len(columns)} predictors"
    return Report(f"Adding {added} to {model_name(result)}", subtitle(result), sections)


def _answer(result: ExtensionResult) -> list[Block]:
    findings = {item.finding for item in result.added}
    effects = [
        [f"{item.column}: {contrast}", with_interval(effect, significant)]
        for item in result.added
        for contrast, effect in item.effects.items()
    ]
    tests = [
        [
            item.column,
            *refitting.test_cells(item.against_recalibrated),
            p_value(item.against_refit.p),
            f"{item.finding.capitalize()}. {item.against_refit.note or ''}".strip(),
        ]
        for item in result.added
    ]
    tests += (
        [["All together", *refitting.test_cells(result.joint_test), p_value(None), ""]]
        if result.joint_test
        else []
    )
    return [
        next(verdict for finding, verdict in VERDICTS.items() if finding in findings),
        Text(result.summary, "lede"),
        *(Text(caution, "caution") for caution in result.cautions),
        Table(
            "Effects, adjusted for the model",
            ["Contrast", f"{(result.ratio or 'difference').capitalize()} (95% CI)"],
            effects,
        ),
        Table(
            refitting.tests_title(result.added[0].against_recalibrated),
            [
                "Predictor",
                "χ²",
                "df",
                "p, against the recalibrated model",
                "p, against the refit",
                "Finding",
            ],
            tests,
            "The first test gives no credit for mending calibration. The second gives none for mending "
            "the model's own coefficients. New information passes both.",
            prose=1,
        ),
    ]


def _signed(measure: Measure) -> str:
    return with_interval(measure, lambda value: ("+" if value >= 5e-5 else "") + decimals(4)(value))


def _changes(result: ExtensionResult) -> list[Block]:
    rows = [
        [GLOSSARY[name].label, _signed(change)]
        for name, change in result.changes.items()
        if name not in MOVES
    ]
    rows += [
        [
            f"Net benefit at {exact_percentage(threshold)}"
            + (", after the test's cost" if result.options.test_cost else ""),
            _signed(change),
        ]
        for threshold, change in zip(result.thresholds, result.net_benefit_changes, strict=False)
    ]
    note = (
        "Extended less recalibrated, corrected for optimism, with bootstrap intervals. These describe "
        "the size of the gain; the test above says whether there is one. DeLong's test is "
        "not valid for nested models."
    )
    return [Table("Change in performance", ["Measure", "Change (95% CI)"], rows, note)]


def _reclassification(result: ExtensionResult) -> list[Block]:
    if not (table := result.reclassification):
        return []
    cuts = [exact_percentage(threshold) for threshold in result.thresholds]
    bands = [
        f"Under {cuts[0]}",
        *(f"{low} to under {high}" for low, high in pairwise(cuts)),
        f"{cuts[-1]} or more",
    ]
    tables = [
        Table(
            f"Patients {title} the outcome",
            ["Recalibrated ↓ extended →", *bands],
            [[band, *map(count, row)] for band, row in zip(bands, counts, strict=True)],
        )
        for title, counts in (("with", table.events), ("without", table.others))
    ]
    rows = [
        [
            label,
            with_interval(result.changes[name], small),
            with_interval(result.apparent_changes[name], small),
        ]
        for name, label in MOVES.items()
    ]
    note = (
        "IDI: the gain in the gap between the mean risks with and without the outcome. NRI: the "
        "share moved the right way less the share moved the wrong way."
    )
    return [
        *tables,
        Table("IDI and NRI", ["Measure", "Corrected (95% CI)", "Apparent (95% CI)"], rows, note),
        Text(NRI_WARNING, "caution"),
    ]


def _coefficients(result: ExtensionResult) -> Table:
    names = {"intercept": "Intercept", "slope": "Original linear predictor"}
    rows = [
        [names.get(name, name), refitting.coefficient(value)]
        for name, value in result.estimates.items()
    ]
    return Table("The extended model", ["Term", "Coefficient (95% CI)"], rows)


def methods(result: ExtensionResult) -> str:
    test = result.added[0].against_recalibrated.method
    sentences = [
        f"{listed([item.column for item in result.added])} "
        f"{'was' if len(result.added) == 1 else 'were'} added to the linear predictor of "
        f"{model_name(result)}, with a new intercept and slope, in {result.fitting.n:,} rows.",
        f"Each predictor had a {test} test against the recalibrated model and, where "
        "possible, against a refit of the model's own coefficients.",
    ]
    if result.options.splines:
        sentences.append(
            "Splines were restricted cubic, with knots at the 10th, 50th and 90th percentiles."
        )
    resampling = refitting.resampling_methods(
        result.options, result.patients is not None, result.imputations, result.held_out
    )
    return " ".join([*sentences, *resampling, *sampling(result)])


def tripod_answers(result: ExtensionResult) -> dict[str, str]:
    return {"12f": methods(result), "24": result.summary}
