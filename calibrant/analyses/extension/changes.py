"""What the new predictors change, against the recalibrated model."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from calibrant.analyses.extension.result import Reclassification
from calibrant.analyses.refitting.setting import Setting
from calibrant.arrays import Floats
from calibrant.stats import reclassification
from calibrant.stats.estimates import Estimate
from calibrant.stats.outcomes import Counts, Estimates, Outcome, Performance
from calibrant.stats.pooling import pool
from calibrant.stats.resampling import RATIOS, Judge, Optimism, judge_each

CHANGE = "change"


def judge(outcome: Outcome, grid: Floats, thresholds: Floats) -> Judge:
    """Measures each model, and the difference between the two. Net benefit is along the grid."""
    each = judge_each(outcome, grid)

    def measure(fitted: Mapping[str, Floats], counts: Counts) -> dict[str, list[Performance]]:
        found = dict(each(fitted, counts))
        if "extended" not in found:
            return found
        found[CHANGE] = [
            {name: after[name] - before[name] for name in after}
            for before, after in zip(found["recalibrated"], found["extended"], strict=True)
        ]
        if outcome.kind == "binary":
            moves = reclassification.movements(*_risks(outcome, fitted), thresholds)
            for change, count in zip(found[CHANGE], counts, strict=True):
                sample = outcome.sample if count is None else outcome.sample.counted(count)
                change.update(reclassification.values(sample, moves))
        return found

    return measure


def _risks(outcome: Outcome, fitted: Mapping[str, Floats]) -> tuple[Floats, Floats]:
    old, new = (outcome.predictions(fitted[name]).value for name in ("recalibrated", "extended"))
    return old, new


def apparent(
    setting: Setting,
    coefficients: Mapping[str, Floats],
    measure: Judge,
    optimism: Optimism,
    thresholds: Floats,
) -> tuple[Estimates, Reclassification | None]:
    """The changes in the fitting rows. Those of C, Brier and net benefit vary as they do in the resamples."""
    outcome, differences, movements, tables = setting.fitting.outcome, [], [], []
    for columns in setting.fitting.copies:
        fitted = {name: values @ columns for name, values in coefficients.items()}
        differences.append(measure(fitted, [None])[CHANGE][0])
        if outcome.kind == "binary":
            old, new = _risks(outcome, fitted)
            movements.append(reclassification.improvement(outcome.sample, old, new, thresholds))
            tables.append(reclassification.table(outcome.sample, old, new, thresholds))
    changes = {}
    for name in [
        name
        for name in (*outcome.headline, "net_benefit")
        if name in differences[0] and name not in RATIOS
    ]:
        inside = optimism.replicates(CHANGE, name)[0]
        variance = inside.var(axis=0, ddof=1) if len(inside) > 1 else np.nan
        changes[name] = Estimate(
            np.array([each[name] for each in differences]).mean(axis=0), variance
        )
    if not tables:
        return changes, None
    others, events = np.mean(tables, axis=0).tolist()
    return changes | pool(movements, np.inf), Reclassification(events=events, others=others)


def at_thresholds(change: Estimate, grid: Floats, thresholds: Floats, cost: float) -> Estimate:
    places = np.searchsorted(grid, thresholds)
    return replace(
        change,
        value=change.value[places] - cost,
        variance=np.broadcast_to(change.variance, grid.shape)[places],
    )
