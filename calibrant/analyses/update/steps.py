"""Each step of the ladder as a result shows it: its estimates, its performance and its file."""

from dataclasses import replace

from calibrant.analyses.refitting.assessment import Assessor
from calibrant.analyses.refitting.messages import failure
from calibrant.analyses.refitting.saving import model_file
from calibrant.analyses.refitting.setting import Setting
from calibrant.analyses.results import Measure
from calibrant.analyses.update import planning
from calibrant.analyses.update.result import Step
from calibrant.arrays import Floats
from calibrant.stats.updating import INTERCEPT, ORIGINAL, Ladder, Plan

LABELS = {
    "original": "Original",
    "intercept": "New intercept",
    "recalibrate": "New intercept and slope",
    "revise": "Revised coefficients",
    "refit": "Refitted",
    "stack": "Stacked",
}


def described(plan: Plan, ladder: Ladder, assessor: Assessor) -> dict[str, Step]:
    setting = assessor.setting
    return {name: _step(setting, ladder, assessor, name) for name in _shown(setting, plan)}


def _shown(setting: Setting, plan: Plan) -> list[str]:
    simple = ["original", "intercept", "recalibrate"] if plan.has_original else ["recalibrate"]
    if len(setting.parents) > 1:
        return [
            *simple,
            *(f"model {index + 2}" for index in range(len(setting.parents) - 1)),
            "stack",
        ]
    return [*simple, "revise", "refit"] if plan.has_original else simple


def _step(setting: Setting, ladder: Ladder, assessor: Assessor, name: str) -> Step:
    if name in LABELS:
        label = (
            "Score to risk"
            if setting.parents[0].ranks_only and name == "recalibrate"
            else LABELS[name]
        )
    else:
        label = f"{setting.parents[int(name.split()[1]) - 1].name}, recalibrated"
    if name in ladder.failures:
        return Step(label=label, reason=failure(setting, ladder.failures[name]))
    if name not in ladder.coefficients:
        unasked = name == "revise" and setting.refit[0]
        return Step(
            label=label,
            reason="No predictor was chosen for revision."
            if unasked
            else planning.no_terms(setting),
        )
    coefficients = ladder.coefficients[name]
    shrinkage = ladder.shrinkage if name == "refit" else None
    performance = assessor.assess(name, coefficients, fitted=name != "original")
    return Step(
        label=label,
        performance=performance,
        estimates=_estimates(setting, ladder, name),
        coefficients=_flattened(setting, coefficients),
        model_file=model_file(setting, name, coefficients, performance, shrinkage=shrinkage)
        if name in LABELS
        else None,
    )


def _estimates(setting: Setting, ladder: Ladder, step: str) -> dict[str, Measure]:
    if step == "stack":
        names = ["intercept", *(parent.id for parent in setting.parents)]
        note = "A weight that is bounded at 0 has no usual interval."
        return {
            name: Measure(estimate=value, note=note)
            for name, value in zip(names, ladder.coefficients[step].tolist(), strict=True)
        }
    if step not in ladder.regressions:
        return {}
    regression = ladder.regressions[step]
    names = [
        "intercept",
        *["slope"] * len(setting.parents),
        *(setting.design.terms if setting.design else []),
    ]
    estimates = {names[column]: regression.estimate({column: 1}) for column in regression.used}
    if step == "refit":  # Terms that could not be fitted hold part of what the others absorbed.
        assert ladder.unshrunk is not None
        values = _flattened(setting, ladder.unshrunk)
        estimates = {
            name: replace(estimate, value=values[name]) for name, estimate in estimates.items()
        }
    return {name: Measure.of(estimate) for name, estimate in estimates.items()}


def _flattened(setting: Setting, coefficients: Floats) -> dict[str, float]:
    """The linear predictor multiplied out into the model's own terms."""
    if not ((design := setting.design) and setting.refit[0]):
        return {}
    constant = setting.first[ORIGINAL, 0] - design.coefficients @ setting.first[setting.terms, 0]
    terms = (coefficients[ORIGINAL] * design.coefficients + coefficients[setting.terms]).round(14)
    intercept = float(coefficients[INTERCEPT] + coefficients[ORIGINAL] * constant)
    return {"intercept": intercept} | dict(zip(design.terms, terms.tolist(), strict=True))
