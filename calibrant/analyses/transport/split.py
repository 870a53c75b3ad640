"""Split a change in C into what case mix explains and what the coefficients do."""

from dataclasses import replace

import numpy as np
from scipy import special

from calibrant.analyses.results import Measure
from calibrant.analyses.transport.result import Split
from calibrant.analyses.validation.scope import Scope
from calibrant.cohorts.prepared import PreparedCohort
from calibrant.stats import calibration, case_mix, meta
from calibrant.stats.discrimination import concordance
from calibrant.stats.estimates import Estimate
from calibrant.stats.logistic import FitError
from calibrant.stats.outcomes import Estimates, Outcome, Predictions
from calibrant.stats.sample import Sample

UNPUBLISHED = "The model's file gives no C statistic for its development sample."
NO_FIT = "The predictions cannot be fitted to these outcomes."


def obstacle(cohort: PreparedCohort) -> str | None:
    """Why there is no split, if there is none."""
    opening = "The change in C is not split into its causes."
    if cohort.kind == "continuous":
        return f"{opening} A continuous outcome has no C statistic."
    if not (scope := Scope.of(cohort)).absolute:
        return f"{opening} {scope.withheld}"
    if cohort.kind == "time-to-event" and (
        cohort.mapping.competing or cohort.model.outcome.type != cohort.kind
    ):
        return (
            f"{opening} The model-based concordance of censored follow-up holds only for a "
            "proportional hazards model, without competing events."
        )
    return None


def concordances(outcome: Outcome, predictions: Predictions, slope: Estimate) -> Estimates:
    """C `here`, the C `expected` if the coefficients held, and the first minus the second."""
    if outcome.kind == "time-to-event":
        return _under_censoring(outcome.sample, predictions, slope)
    sample, ranking = outcome.sample, predictions.ranking()
    logit = calibration.bounded(predictions.linear_predictor)
    try:  # A wrong intercept alone is no fault of the coefficients.
        risk = special.expit(calibration.fit_intercept(sample, logit).linear_predictor)
    except FitError:
        return dict.fromkeys(("here", "expected", "coefficients"), Estimate.absent(NO_FIT))
    here = case_mix.observed_concordance(sample, ranking)
    expected = case_mix.logistic_concordance(sample, ranking, risk)
    gap = Estimate(
        here.value - expected.value, sample.variance(here.influence - expected.influence)
    )
    return {
        "here": concordance(sample, ranking),
        "expected": Estimate(expected.value, sample.variance(expected.influence), "logit"),
        "coefficients": gap,
    }


def _under_censoring(sample: Sample, predictions: Predictions, slope: Estimate) -> Estimates:
    """Censoring inflates Harrell's C, so C here is the model-based one at the calibration slope."""
    if not np.isfinite(slope.value):
        return dict.fromkeys(("here", "expected", "coefficients"), Estimate.absent(NO_FIT))
    lp, step = calibration.bounded(predictions.linear_predictor), 1e-4
    expected, here, nudged = (
        case_mix.hazards_concordance(sample, lp * factor)
        for factor in (1, slope.value, abs(slope.value) + step)
    )
    from_slope = ((nudged.value - here.value) / step) ** 2 * slope.variance
    if slope.value < 0:
        here = case_mix.Concordance(1 - here.value, -here.influence)
    gap = sample.variance(here.influence - expected.influence) + from_slope
    return {
        "here": Estimate(here.value, sample.variance(here.influence) + from_slope, "logit"),
        "expected": Estimate(expected.value, sample.variance(expected.influence), "logit"),
        "coefficients": Estimate(here.value - expected.value, gap),
    }


def published_concordance(cohort: PreparedCohort) -> Estimate:
    """With its published variance, or else Newcombe's from the study's size, or else none."""
    model = cohort.model
    entry = next((one for one in model.performance if one.development and one.c_statistic), None)
    if entry is None or (c := entry.c_statistic) is None:
        return Estimate.absent(UNPUBLISHED)
    if model.outcome.type != cohort.kind:
        return Estimate.absent("The published C is for censored follow-up, and not comparable.")
    n = entry.n or model.study.n
    events = [one.events / one.n for one in (entry, model.study) if one.events and one.n]
    rate = next(iter(events), None) or entry.event_rate or model.study.event_rate
    if c.se:
        variance = c.se**2
    elif c.lower is not None and c.upper is not None:
        variance = ((c.upper - c.lower) / (2 * meta.Z)) ** 2
    else:
        variance = meta.c_variance(c.estimate, n, n * rate) if n and rate and rate < 1 else np.nan
    return Estimate(c.estimate, variance, "logit", note="Its precision was not published.")


def split(pooled: Estimates, development: Estimate) -> Split:
    expected = pooled["expected"]
    variance = expected.variance + np.nan_to_num(development.variance)
    change = Estimate(expected.value - development.value, variance)
    return Split(
        development=Measure.of(development),
        case_mix=Measure.of(replace(change, note=development.note)),
        **{name: Measure.of(estimate) for name, estimate in pooled.items()},
    )
