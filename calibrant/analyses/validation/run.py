"""Validate a model on a prepared cohort."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain

import numpy as np

from calibrant.analyses import curves
from calibrant.analyses.cautions import cautions
from calibrant.analyses.characteristics import characteristics
from calibrant.analyses.fingerprint import HERE, fitted_on, is_private, proviso
from calibrant.analyses.inputs import check_risks, grids_of, outcome_of, predictions_of
from calibrant.analyses.options import ValidationOptions
from calibrant.analyses.results import Measure, provenance
from calibrant.analyses.validation import thresholds, verdict
from calibrant.analyses.validation.result import CompleteCases, Origin, ValidationResult, Verdict
from calibrant.analyses.validation.scope import RiskValidation, Scope
from calibrant.analyses.validation.significance import Evidence, calibration_tests
from calibrant.arrays import Floats
from calibrant.cohorts.imputation import Completions, imputation_count, incomplete_rows
from calibrant.cohorts.prepared import PreparedCohort
from calibrant.errors import InputError
from calibrant.progress import Progress, silent
from calibrant.stats.continuous_validation import ContinuousValidation
from calibrant.stats.outcomes import Estimates, Outcome
from calibrant.stats.pooling import pool_in

APPARENT = (
    f"It was {HERE}, so these are apparent figures and not an external validation. "
    "They flatter it, and its calibration most of all."
)
UNCONFIRMED = (
    "It was fitted on local patients, and any of them who are in this cohort will flatter it. If "
    "none is, state the kind of validation, such as temporal, to have its calibration judged."
)
INVERTED = (
    "Patients with the outcome were given lower predictions than those without (C is below 0.5). "
    "Check which value of the outcome is the event, and that the predictions are of that event "
    "rather than of survival."
)


def validate(
    cohort: PreparedCohort,
    options: ValidationOptions | None = None,
    progress: Progress = silent,
    *,
    imputed: tuple[int, Iterable[dict[str, Floats]]] | None = None,
) -> ValidationResult:
    """Measure the model in each completed copy of the cohort, and pool the copies.

    A caller that has `imputed` already gives the number of imputations, and each copy's values.
    """
    options, scope, apparent = options or ValidationOptions(), Scope.of(cohort), fitted_on(cohort)
    _check(cohort, options, scope, apparent)
    count = imputed[0] if imputed else imputation_count(cohort, options.imputations)
    outcome, own = outcome_of(cohort), Completions(cohort, count, options.seed)
    progress(0, "Imputing missing values" if count else "Calculating predictions")
    completed = imputed[1] if imputed else (copy.values for copy in own)
    copies = (predictions_of(cohort, values) for values in completed)
    first = next(copies)
    grids, families, evidence = grids_of(cohort, first, options.thresholds), defaultdict(list), []
    chosen: dict[float, Origin] = {}
    perfect: Estimates = {}
    for index, predictions in enumerate(chain([first], copies)):
        progress((index + 0.3) / max(count, 1), "Measuring performance")
        part = outcome.validation(predictions, grids)
        if index == 0 and isinstance(part, RiskValidation):
            chosen = thresholds.choose(part, options.thresholds, list(cohort.model.thresholds))
            if scope.absolute:
                perfect = part.perfect_errors(np.random.default_rng([options.seed, 1]))
        if isinstance(part, ContinuousValidation):
            if index == 0:
                edges = part.error_edges()
            families["errors"].append(part.error_shares(edges))
        for name, estimates in scope.families(part, np.array(list(chosen))).items():
            families[name].append(estimates)
        evidence += [Evidence.of(part)] if scope.absolute else []
    pooled = {name: pool_in(outcome.sample, parts) for name, parts in families.items()}
    measures = scope.reported(pooled["measures"])
    benefit, spread = pooled.get("benefit"), pooled.get("distributions")
    decision = benefit and curves.DecisionCurve.of(grids.decision, benefit)
    inverted = spread and (measures["c_statistic"].estimate or 0) < 0.5
    answer = _verdict(cohort, measures, decision or None, options, apparent)
    condition = [] if apparent or answer.needs_kind else proviso(cohort.model)
    progress(1, "Describing the patients")
    return ValidationResult(
        **provenance(cohort, count),
        options=options,
        apparent=apparent,
        verdict=answer,
        cautions=[INVERTED] * bool(inverted) + condition + cautions(cohort, first),
        measures=measures,
        perfect={name: one.value for name, one in perfect.items() if np.isfinite(one.value)},
        tests=calibration_tests(evidence, outcome.sample) if evidence else {},
        complete_cases=_complete_cases(cohort, outcome, scope) if count else None,
        thresholds=thresholds.rows(chosen, pooled["thresholds"]) if chosen else [],
        groups=curves.groups(grids, pooled["groups"]) if scope.rates else [],
        calibration_curve=curves.calibration_curve(grids, pooled["curve"])
        if scope.absolute
        else None,
        decision_curve=decision or None,
        roc_curve=curves.roc_curve(spread) if spread else None,
        histogram=curves.Histogram.of(grids, spread) if spread else None,
        follow_up=curves.FollowedUp.of(cohort.follow_up, grids, pooled["over_time"])
        if cohort.follow_up
        else None,
        errors=curves.Errors.of(edges, pooled["errors"], pooled["groups"])
        if "errors" in pooled
        else None,
        characteristics=characteristics(cohort),
    )


def _check(
    cohort: PreparedCohort, options: ValidationOptions, scope: Scope, apparent: bool
) -> None:
    if cohort.kind == "continuous" and options.thresholds:
        raise InputError(
            "Thresholds are for risks, and this model predicts a measurement. Leave them out."
        )
    if scope.risks:
        check_risks(options.thresholds)
    if not scope.absolute and options.adequate != ValidationOptions().adequate:
        raise InputError(f"Leave out the limits for adequate calibration. {scope.withheld}")
    if apparent and options.kind:
        raise InputError(
            f"The model was {HERE}, so this is no {options.kind} validation. "
            "Leave out the patients that it was fitted on, or leave the kind out."
        )


def _verdict(
    cohort: PreparedCohort,
    measures: dict[str, Measure],
    decision: curves.DecisionCurve | None,
    options: ValidationOptions,
    apparent: bool,
) -> Verdict:
    """An overlap that goes unnoticed can only flatter, so only "off" needs no word from the user."""
    found = _judged(cohort, measures, decision, options, APPARENT if apparent else None)
    flatterable = found.calibration in ("adequate", "cannot tell yet")
    if flatterable and is_private(cohort.model) and not options.kind:
        found = _judged(cohort, measures, decision, options, UNCONFIRMED)
        return found.model_copy(update={"needs_kind": True})
    return found


def _judged(
    cohort: PreparedCohort,
    measures: dict[str, Measure],
    decision: curves.DecisionCurve | None,
    options: ValidationOptions,
    withheld: str | None,
) -> Verdict:
    scope, limits = Scope.of(cohort), options.adequate
    if cohort.kind == "continuous":
        unit = cohort.model.outcome.unit
        return verdict.measured(measures, cohort.n, limits, unit, withheld)
    if scope.absolute and not withheld:
        when = f" by {cohort.horizon}" if cohort.follow_up else ""
        return verdict.verdict(measures, decision, cohort.n, limits, when)
    subject = "model" if scope.risks or scope.slope else "score"
    return verdict.ranking_only(measures["c_statistic"], subject, withheld or scope.withheld)


def _complete_cases(cohort: PreparedCohort, outcome: Outcome, scope: Scope) -> CompleteCases:
    rows = ~incomplete_rows(cohort)
    n, events = int(rows.sum()), int(cohort.event[rows].sum())
    if not (n > 2 if cohort.kind == "continuous" else 0 < events < n):
        absent = Measure.absent("The complete rows do not include enough different outcomes.")
        return CompleteCases(n=n, events=events, measures=dict.fromkeys(scope.headline, absent))
    predictions = predictions_of(cohort, {name: v[rows] for name, v in cohort.values.items()})
    complete = outcome.take(rows)
    part = complete.validation(predictions, grids_of(cohort, predictions, []))
    measures = pool_in(complete.sample, [scope.measures(part)])
    return CompleteCases(n=n, events=events, measures=scope.reported(measures))
