"""Tables and charts that set models fitted on the cohort side by side."""

from collections.abc import Mapping, Sequence

from calibrant.analyses.refitting.options import RefittingOptions
from calibrant.analyses.refitting.result import Assessment, Part
from calibrant.analyses.results import Measure, TestResult
from calibrant.reports import plots
from calibrant.reports.formatting import ABSENT, decimals, p_value, significant, with_interval
from calibrant.reports.glossary import GLOSSARY, shown
from calibrant.reports.structure import Block, Chart, Table

BY_CONSTRUCTION = (
    "After fitting, O/E and the slope are near 1 by construction, so they carry no verdict."
)


def performance_table(
    title: str, rows: Mapping[str, Mapping[str, Measure] | None], note: str = ""
) -> list[Block]:
    """A row for each model that has these figures."""
    present = {label: measures for label, measures in rows.items() if measures}
    if not present:
        return []
    names = list(next(iter(present.values())))
    gaps = {
        f"{label}: {m.note}"
        for label, each in present.items()
        for m in each.values()
        if m.estimate is None
    }
    return [
        Table(
            title,
            ["Model", *(GLOSSARY[name].label for name in names)],
            [
                [label, *(shown(name, measures[name]) for name in names)]
                for label, measures in present.items()
            ],
            " ".join([note, *sorted(gaps)]).strip(),
        )
    ]


def honest_tables(
    models: Mapping[str, Assessment],
    held_out: Part | None,
    extra: Mapping[str, Mapping[str, Measure] | None],
) -> list[Block]:
    """Any held-out figures, then the corrected ones."""
    size = f" ({held_out.n:,} rows)" if held_out else ""
    return [
        *performance_table(
            f"In the held-out rows{size}",
            {label: each.held_out for label, each in models.items()},
            "These rows played no part in the fitting, so nothing needs correcting.",
        ),
        *performance_table(
            "Corrected for optimism" + (", in the fitting rows" if held_out else ""),
            {**{label: each.measures for label, each in models.items()}, **extra},
            f"Brackets hold 95% intervals. {BY_CONSTRUCTION}",
        ),
    ]


def apparent_table(models: Mapping[str, Assessment], options: RefittingOptions) -> list[Block]:
    failed = [
        f"{label} could be fitted in {each.resamples} of {options.bootstraps} resamples."
        for label, each in models.items()
        if each.resamples is not None and each.resamples < options.bootstraps
    ]
    note = " ".join(
        ["Measured in the rows that the models were fitted on, so they flatter them.", *failed]
    )
    return performance_table(
        "Apparent performance", {label: each.apparent for label, each in models.items()}, note
    )


def charts(models: Mapping[str, Assessment], held_out: bool, note: str = "") -> list[Block]:
    curves = {
        label: each.calibration_curve for label, each in models.items() if each.calibration_curve
    }
    decisions = {
        label: each.decision_curve for label, each in models.items() if each.decision_curve
    }
    blocks: list[Block] = []
    if curves:
        where = (
            "In the held-out rows."
            if held_out
            else "In the rows used for fitting, where a fitted model is bound to lie near the diagonal."
        )
        blocks.append(
            Chart(
                "Calibration",
                plots.calibration(curves, measured_in=None if decisions else ""),
                where,
            )
        )
    if decisions:
        spec = plots.decision(
            {label: each.model for label, each in decisions.items()},
            next(iter(decisions.values())).treat_all,
        )
        where = "In the held-out rows." if held_out else "Corrected for optimism."
        blocks.append(
            Chart(
                "Decision curve",
                spec,
                f"{where} The higher line is the better one to act on. {note}".strip(),
            )
        )
    return blocks


def coefficient(measure: Measure) -> str:
    return with_interval(measure, significant)


def tests_title(test: TestResult) -> str:
    """For a table of tests like this one, such as "Likelihood ratio tests"."""
    method = test.method or ""
    return f"{method[:1].upper()}{method[1:]} tests"


def test_cells(test: TestResult) -> list[str]:
    statistic = ABSENT if test.statistic is None else decimals(2)(test.statistic)
    return [statistic, str(test.df or ABSENT), p_value(test.p)]


def resampling_methods(
    options: RefittingOptions, patients: bool, imputations: int, held_out: Part | None
) -> Sequence[str]:
    unit = "patients" if patients else "rows"
    spread = ", spread over the imputed copies" if imputations else ""
    sentences = [
        f"The fitting was repeated in {options.bootstraps} bootstrap resamples of {unit}{spread}, and the "
        "mean optimism was subtracted from each apparent figure and from its interval."
    ]
    if held_out:
        sentences.append(
            f"The {held_out.n:,} rows with {options.hold_out} were held out of the fitting, "
            "and the models were judged on them."
        )
    return sentences
