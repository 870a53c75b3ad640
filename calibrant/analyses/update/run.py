"""Update a model on a prepared cohort."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from calibrant.analyses.characteristics import characteristics
from calibrant.analyses.refitting.assessment import (
    Assessor,
    Fitter,
    bootstrap,
    decision_thresholds,
    part,
)
from calibrant.analyses.refitting.dormant import asleep
from calibrant.analyses.refitting.messages import failure, too_small
from calibrant.analyses.refitting.saving import model_file
from calibrant.analyses.refitting.setting import HELD_OUT, Setting
from calibrant.analyses.results import Measure, ModelRecord, TestResult, provenance
from calibrant.analyses.update import planning, summary
from calibrant.analyses.update.options import UpdateOptions
from calibrant.analyses.update.result import Step, UpdateResult
from calibrant.arrays import Floats
from calibrant.cohorts import PreparedCohort, SettingError
from calibrant.equations import Model
from calibrant.errors import InputError
from calibrant.progress import Progress, silent, within
from calibrant.stats.logistic import FitError
from calibrant.stats.regression import Data
from calibrant.stats.resampling import judge_each
from calibrant.stats.updating import INTERCEPT, ORIGINAL, Ladder, Plan, climb, stack

REVERSED = (
    "The slope is negative: the model ranks these patients the wrong way round, and the update "
    "reverses it. Check which value of the outcome is the event before using it."
)


def update(
    cohort: PreparedCohort,
    options: UpdateOptions | None = None,
    progress: Progress = silent,
    models: Sequence[Model] = (),
) -> UpdateResult:
    """Fit every step of the ladder, and correct each for optimism.

    The cohort comes from `prepare_update`. For stacking, `models` are those it was given.
    """
    options = options or UpdateOptions()
    if len(models or [None]) != 1 + len(options.stack_with):
        raise ValueError("`models` must hold the model and each one that it is stacked with")
    progress(0, "Fitting each step")
    setting = Setting(cohort, options, models if options.stack_with else [asleep(cohort.model)])
    plan = planning.plan(setting, options)
    ladder = _fit(setting.fitting, plan, len(setting.parents))
    method = _method(setting, ladder, options)
    automatic = options.method == "auto" and bool(ladder.tests) and not options.stack_with
    control = ladder.coefficients["recalibrate"]
    thresholds = decision_thresholds(setting, control)
    judge = judge_each(setting.fitting.outcome, thresholds)
    optimism = bootstrap(
        setting,
        _refitter(plan, ladder, len(setting.parents), automatic),
        judge,
        control,
        within(progress, 0.05, 0.9),
    )
    progress(0.9, "Measuring each step")
    assessor = Assessor(setting, thresholds, optimism)
    steps = {name: _step(setting, ladder, assessor, name) for name in _shown(setting, plan)}
    chosen = steps[method].performance
    assert chosen is not None
    ratio = chosen.measures.get("oe_ratio")
    offered = "intercept" if method == "original" and ratio and ratio.excludes(1) else None
    return UpdateResult(
        **provenance(cohort, setting.imputations) | _models(setting),
        options=options,
        method=method,
        offered=offered,
        summary=_summary(setting, ladder, steps, method, automatic, offered),
        cautions=_cautions(setting, ladder, method),
        measures=chosen.measures,
        steps=steps,
        selected=ladder.selected if ladder.tests else None,
        closed_test={name: TestResult.of(test) for name, test in ladder.tests.items()},
        largest=ladder.largest,
        revision_test=_revision_test(setting, ladder, plan),
        shrinkage=ladder.shrinkage,
        auto=assessor.assess("auto", ladder.coefficients[method]).measures if automatic else None,
        terms=planning.terms(setting),
        fitting=part(setting.fitting),
        held_out=part(setting.testing) if setting.testing else None,
        characteristics=[item for item in characteristics(cohort) if item.name != HELD_OUT],
    )


def _fit(data: Data, plan: Plan, models: int, previous: Ladder | None = None) -> Ladder:
    ladder = climb(data, plan, previous)
    if models > 1:
        ladder.tests = {}
        for column in range(2, models + 1):
            ladder.attempt(f"model {column}", data, [INTERCEPT, column], np.zeros(plan.width))
        try:
            ladder.coefficients["stack"] = stack(data, plan.width)
        except FitError as error:
            ladder.failures["stack"] = error
    return ladder


def _refitter(plan: Plan, whole: Ladder, models: int, automatic: bool) -> Fitter:
    def refit(data: Data) -> dict[str, Floats]:
        ladder = _fit(data, plan, models, whole)
        fitted = {
            name: values
            for name, values in ladder.coefficients.items()
            if name in whole.coefficients
        }
        if automatic and ladder.tests:
            fitted["auto"] = ladder.coefficients[ladder.selected]
        fitted.pop("original", None)
        return fitted

    return refit


def _method(setting: Setting, ladder: Ladder, options: UpdateOptions) -> str:
    """The step to recommend, or the reason why there can be none."""
    method = (
        "stack"
        if options.stack_with
        else ladder.selected
        if options.method == "auto"
        else options.method
    )
    for step in ("intercept", "recalibrate", method):
        if step in ladder.failures:
            raise InputError(
                f"The model cannot be updated so. {failure(setting, ladder.failures[step])} "
                "Use a simpler method, or more patients."
            )
    if method not in ladder.coefficients:
        raise SettingError(f"{planning.no_terms(setting)} Choose a simpler method.", "method")
    if method == "stack" and not ladder.coefficients[method][1:].any():
        raise InputError(
            "None of these models ranks the patients the right way round. Check the outcome's coding."
        )
    return method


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
    if name in summary.LABELS:
        label = (
            "Score to risk"
            if setting.parents[0].ranks_only and name == "recalibrate"
            else summary.LABELS[name]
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
        if name in summary.LABELS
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


def _revision_test(setting: Setting, ladder: Ladder, plan: Plan) -> TestResult | None:
    if "revise" not in ladder.regressions:
        return None
    return TestResult.of(
        setting.fitting.test(
            ladder.regressions["revise"], plan.revised, ladder.regressions["recalibrate"]
        )
    )


def _models(setting: Setting) -> dict[str, Any]:
    records = [ModelRecord.of(parent, setting.cohort.mapping) for parent in setting.parents]
    return {"model": records[0], "stacked": records[1:]}


def _summary(
    setting: Setting,
    ladder: Ladder,
    steps: dict[str, Step],
    method: str,
    automatic: bool,
    offered: str | None,
) -> str:
    before, after = (
        steps["original"].performance if "original" in steps else None,
        steps[method].performance,
    )
    assert after is not None
    if method == "stack":
        sentences = [
            summary.stacking(
                [parent.name for parent in setting.parents],
                ladder.coefficients[method][1:].tolist(),
            )
        ]
    elif before is None:
        sentences = [
            "The score was turned into a prediction for these patients, by fitting an intercept and a slope."
        ]
    else:
        sentences = [
            summary.why(ladder, method, not automatic),
            summary.effect(ladder, method, setting.outcome.ratio),
        ]
    if offered:
        sentences.append(summary.offer(after.measures["oe_ratio"]))
    elif before and method != "original":
        sentences.append(summary.gain(before, after))
    return " ".join(filter(None, sentences))


def _cautions(setting: Setting, ladder: Ladder, method: str) -> list[str]:
    fitted = len(ladder.regressions[method].used) if method in ladder.regressions else 0
    found = too_small(setting, len(setting.first) if method == "stack" else fitted)
    if ladder.coefficients["recalibrate"][ORIGINAL] < 0 and method != "stack":
        found.append(REVERSED)
    if "refit" in ladder.failures:
        found.append(
            "No refit was possible, so the closed test stops at the slope. "
            f"{failure(setting, ladder.failures['refit'])}"
        )
    return found + setting.cautions()
