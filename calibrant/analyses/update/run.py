"""Update a model on a prepared cohort."""

from collections.abc import Sequence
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
from calibrant.analyses.refitting.setting import HELD_OUT, Setting
from calibrant.analyses.results import ModelRecord, TestResult, provenance
from calibrant.analyses.update import planning
from calibrant.analyses.update.options import UpdateOptions
from calibrant.analyses.update.result import UpdateResult
from calibrant.analyses.update.steps import described
from calibrant.analyses.update.summary import summary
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
    steps = described(plan, ladder, assessor)
    chosen = steps[method].performance
    assert chosen is not None
    ratio = chosen.measures.get("oe_ratio")
    offered = "intercept" if method == "original" and ratio and ratio.excludes(1) else None
    return UpdateResult(
        **provenance(cohort, setting.imputations) | _models(setting),
        options=options,
        method=method,
        offered=offered,
        summary=summary(setting, ladder, steps, method, automatic, offered),
        cautions=_cautions(setting, ladder, method),
        measures=chosen.measures,
        steps=steps,
        selected=ladder.selected if ladder.tests else None,
        closed_test={name: TestResult.of(test) for name, test in ladder.tests.items()},
        largest=ladder.largest,
        revision_test=_revision_test(setting, ladder, plan),
        shrinkage=ladder.shrinkage,
        auto=assessor.as_chosen(method, "auto") if automatic else None,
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
