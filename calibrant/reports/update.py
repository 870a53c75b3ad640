"""The report of an update: the step chosen and why, then every step side by side."""

from calibrant.analyses.phrases import listed
from calibrant.analyses.refitting.result import Assessment
from calibrant.analyses.update.result import UpdateResult
from calibrant.analyses.update.summary import CHANGES
from calibrant.reports import refitting
from calibrant.reports.formatting import ABSENT, significant
from calibrant.reports.glossary import headline
from calibrant.reports.patients import model_name, patients, subtitle
from calibrant.reports.record import record, sampling
from calibrant.reports.structure import Block, Report, Section, Table, Text, Verdict


def report(result: UpdateResult) -> Report:
    fitted = {step.label: step.performance for step in result.steps.values() if step.performance}
    sections = [
        Section("", _answer(result)),
        Section(
            "Before and after", refitting.charts(_before_and_after(result), bool(result.held_out))
        ),
        Section("Every step", _ladder(result, fitted)),
        Section("The closed test", _closed_test(result)),
        Section("What changes", _coefficients(result)),
        Section("Curves and apparent figures of every step", _detail(result, fitted), folded=True),
        patients(result, result.characteristics),
        record(result, methods(result)),
    ]
    return Report(f"Update of {model_name(result)}", subtitle(result), sections)


def _answer(result: UpdateResult) -> list[Block]:
    step = result.steps[result.method]
    assert step.performance is not None
    if result.method == "original":
        verdict, whose = Verdict("No clear evidence for a change", "neutral"), "The original model"
    else:
        verdict, whose = Verdict(step.label, "good"), "The updated model, corrected for optimism"
    measures = step.performance.held_out or result.measures
    whose = whose.split(",")[0] + ", in the held-out rows" if step.performance.held_out else whose
    return [
        verdict,
        Text(result.summary, "lede"),
        Text(f"{whose}:", "note"),
        headline(measures, measures),
        *(Text(caution, "caution") for caution in result.cautions),
    ]


def _before_and_after(result: UpdateResult) -> dict[str, Assessment]:
    after = "intercept" if result.method == "original" else result.method
    steps = [result.steps[name] for name in (after, "original") if name in result.steps]
    return {step.label: step.performance for step in steps if step.performance}


def _ladder(result: UpdateResult, fitted: dict[str, Assessment]) -> list[Block]:
    blocks = refitting.honest_tables(
        fitted, result.held_out, {"Letting the test choose": result.auto}
    )
    notes = (
        ["The original model was not fitted here, so it is not corrected."]
        if "original" in result.steps
        else []
    )
    notes += ["The last row also allows for the luck in the choice of step."] if result.auto else []
    notes += [
        f"{step.label}: not fitted. {step.reason}" for step in result.steps.values() if step.reason
    ]
    return [*blocks, Text(" ".join(notes), "note")] if notes else blocks


def _closed_test(result: UpdateResult) -> list[Block]:
    if not result.closed_test:
        return []
    rows = [
        [
            f"{result.steps[result.largest].label} against {CHANGES[name]}",
            *refitting.test_cells(test),
        ]
        for name, test in result.closed_test.items()
    ]
    if result.revision_test:
        rows.append(
            [
                f"Revised against {CHANGES['recalibrate']} (not part of the closed test)",
                *refitting.test_cells(result.revision_test),
            ]
        )
    note = (
        "Read from the top: the first simpler step that is not clearly worse (p ≥ 0.05) is chosen. "
        "A correct model is thus changed in about 5% of cohorts."
    )
    title = refitting.tests_title(next(iter(result.closed_test.values())))
    return [Table(title, ["Comparison", "χ²", "df", "p"], rows, note)]


def _coefficients(result: UpdateResult) -> list[Block]:
    lines = [
        [
            step.label,
            refitting.coefficient(step.estimates["intercept"]),
            refitting.coefficient(step.estimates["slope"]) if "slope" in step.estimates else "1",
        ]
        for name, step in result.steps.items()
        if step.estimates and name not in ("refit", "stack")
    ]
    old = "score" if result.model.ranks_only else "original linear predictor"
    blocks: list[Block] = [
        Table(
            "Intercept and slope",
            ["Step", "Intercept", "Slope"],
            lines,
            f"New linear predictor = intercept + slope × {old}.",
        )
    ]
    if "stack" in result.steps and (weights := list(result.steps["stack"].estimates.values())):
        names = ["Intercept", *(model.name for model in (result.model, *result.stacked))]
        rows = [
            [name, significant(weight.estimate or 0)]
            for name, weight in zip(names, weights, strict=True)
        ]
        blocks.append(
            Table(
                "Stacked model",
                ["Linear predictor of", "Weight"],
                rows,
                "No weight may be negative, so they have no usual intervals.",
            )
        )
    return [*blocks, _terms(result)] if result.terms else blocks


def _terms(result: UpdateResult) -> Table:
    steps = [step for step in result.steps.values() if step.coefficients]
    unshrunk = result.steps["refit"].estimates
    rows = [
        [
            label,
            *(significant(step.coefficients[key]) for step in steps),
            *(
                [refitting.coefficient(unshrunk[key]) if key in unshrunk else ABSENT]
                if unshrunk
                else []
            ),
        ]
        for key, label in [
            ("intercept", "Intercept"),
            *((term.expression, term.label) for term in result.terms),
        ]
    ]
    notes = [
        f"{term.label}: {term.note}"
        for term in result.terms
        if term.note and term.expression not in result.mapping.fixed
    ]
    notes += [
        f"{term.label}: fixed, so the saved model's intercept takes it in."
        for term in result.terms
        if term.expression in result.mapping.fixed
    ]
    if result.shrinkage is not None:
        notes.insert(
            0,
            f"The refitted model keeps {result.shrinkage:.0%} of the unshrunk fit's departure "
            "from the new intercept and slope.",
        )
    headings = [
        "Term",
        *(step.label for step in steps),
        *(["Unshrunk refit (95% CI)"] if unshrunk else []),
    ]
    return Table("Coefficients", headings, rows, " ".join(notes))


def _detail(result: UpdateResult, fitted: dict[str, Assessment]) -> list[Block]:
    curves = refitting.charts(fitted, bool(result.held_out)) if len(fitted) > 2 else []
    return [*curves, *refitting.apparent_table(fitted, result.options)]


def methods(result: UpdateResult) -> str:
    done = [
        CHANGES[name] for name, step in result.steps.items() if step.estimates and name in CHANGES
    ]
    sentences = [
        f"{model_name(result)} was updated on {result.fitting.n:,} rows by {listed(done)}."
    ]
    if result.stacked:
        others = listed([model.name for model in result.stacked])
        sentences.append(
            f"It was combined with {others} by stacked regression with non-negative weights."
        )
    if result.closed_test:
        how = "was chosen" if result.options.method == "auto" else "was also sought"
        test = list(result.closed_test.values())[-1].method
        sentences.append(
            f"The smallest sufficient change {how} by Vergouwe's closed test at the 5% level, "
            f"using {test} tests."
        )
    if result.shrinkage is not None:
        sentences.append(
            "The refit's departures from the recalibrated model were shrunk by max(0, 1 − "
            "df/χ²), and its intercept re-estimated."
        )
    resampling = refitting.resampling_methods(
        result.options, result.patients is not None, result.imputations, result.held_out
    )
    return " ".join([*sentences, *resampling, *sampling(result)])


def tripod_answers(result: UpdateResult) -> dict[str, str]:
    return {"12f": methods(result), "24": result.summary}
