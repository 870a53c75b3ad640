"""Decisions made before and after seeing the prediction."""

from typing import Any

import numpy as np

from calibrant.analyses.impact_study.reading import Study
from calibrant.analyses.impact_study.result import Changes
from calibrant.analyses.results import Measure, TestResult
from calibrant.arrays import Floats
from calibrant.stats import trials
from calibrant.stats.estimates import Estimate
from calibrant.stats.paired import p_values
from calibrant.stats.robust import OneCluster


def paired(study: Study) -> dict[str, Any]:
    """The fields of the result that are particular to this design."""
    patients, (before, after) = study.patients, (study.values[n] for n in ("before", "after"))
    if patients.cluster is not None and patients.cluster[-1] == 0:
        raise OneCluster
    change, outcome = after - before, study.values["outcome"]
    changes = Changes(
        neither=study.total(before + after == 0),
        started=study.total(change > 0),
        stopped=study.total(change < 0),
        both=study.total(before + after == 2),
    )
    changed = np.where(change == 0, np.nan, change)
    estimates = {
        "risk_difference": _change(patients, change),
        "acted_before": patients.share(before),
        "acted_after": patients.share(after),
        "changed": patients.share(np.abs(change)),
    }
    if not np.isnan(outcome).all():
        estimates |= {
            "towards_outcome": patients.share((1 + changed * (2 * outcome - 1)) / 2),
            "change_in_events": _change(patients, np.where(outcome == 1, change, np.nan)),
            "change_in_others": _change(patients, np.where(outcome == 0, change, np.nan)),
        }
    measures = {name: Measure.of(estimate) for name, estimate in estimates.items()}
    measures["odds_ratio"] = _odds(Measure.of(patients.share((1 + changed) / 2)))
    difference = estimates["risk_difference"]
    return {
        "measures": measures,
        "changes": changes,
        "test": _test(changes, difference, patients.cluster is not None),
        "df": difference.df if np.isfinite(difference.df) else None,
    }


def _change(patients: trials.Patients, change: Floats) -> Estimate:
    mean = patients.mean(change)
    return (
        Estimate(mean.value, note="The decisions did not vary.") if mean.variance < 1e-20 else mean
    )


def _odds(started: Measure) -> Measure:
    """Changes to acting for each change away from it, b/c, with Wilson's limits for b/(b + c)."""
    shares = {name: getattr(started, name) for name in ("estimate", "lower", "upper")}
    if not all(share is not None and 0 < share < 1 for share in shares.values()):
        return Measure.absent(started.note or "Every change went the same way.")
    odds = {name: share / (1 - share) for name, share in shares.items()}
    return Measure(**odds, se=(started.se or 0) / (1 - shares["estimate"]) ** 2)


def _test(changes: Changes, difference: Estimate, clustered: bool) -> TestResult:
    if not changes.started + changes.stopped:
        return TestResult(note="No decision changed.")
    if not clustered:
        statistic, p = trials.mcnemar(changes.started, changes.stopped)
        return TestResult(statistic=statistic, df=1, p=p, method="McNemar's exact test")
    if difference.note:
        return TestResult(note=difference.note)
    return TestResult(p=float(p_values(difference)), method="McNemar's test with CR2 errors")
