from typing import Any

from calibrant import analyses
from cohorts.analysis_kinds import AnalysisKind, NextStep, next_steps, register
from cohorts.models import Analysis


def finding(result: "analyses.ValidationResult") -> str:
    label, name = ("R²", "r_squared") if result.errors else ("C", "c_statistic")
    c = result.measures[name].estimate
    calibration = f"calibration {result.verdict.calibration}"
    if result.verdict.calibration == "cannot tell yet":
        calibration = "too few patients to judge calibration"
    return calibration if c is None else f"{label} {c:.2f}, {calibration}"


VALIDATION = register(
    AnalysisKind(
        name="validation",
        title="Validation",
        verb="Validate",
        start="validation:start",
        path="validate/",
        api_path="/validations",
        options=analyses.ValidationOptions,
        run=lambda given, progress: analyses.validate(given.prepare(), given.options, progress),
        rows=lambda given: analyses.scored_rows(given.table, given.prepare(), given.options),
        finding=finding,
        restated=("kind",),
        preload=("calibrant.analyses.validation.run",),
    )
)


def state_the_kind(analysis: Analysis, result: Any) -> list[NextStep]:
    if analysis.kind != "validation" or not (result.verdict.needs_kind and analysis.cohort.ready):
        return []
    text = "Only if the model was fitted on none of these patients. Its calibration is then judged."
    url = f"{analysis.again_url}&option-kind=temporal"
    return [NextStep("Repeat as a temporal validation", text, url)]


next_steps.append(state_the_kind)
