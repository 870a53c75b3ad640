"""The model's performance in each part of a cohort, and whether the parts differ."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from calibrant.analyses.inputs import outcome_of
from calibrant.analyses.pooling.summary import Pooled
from calibrant.analyses.results import Measure
from calibrant.analyses.transport.partitions import FEWEST_ROWS, Partition, is_leftover
from calibrant.analyses.transport.result import SIGNIFICANT, Group, Grouping
from calibrant.analyses.validation.scope import Scope
from calibrant.analyses.validation.verdict import Limits, judge, rows_needed
from calibrant.arrays import Floats, Integers
from calibrant.cohorts.prepared import PreparedCohort
from calibrant.stats import meta
from calibrant.stats.estimates import Estimate
from calibrant.stats.grids import Grids
from calibrant.stats.outcomes import Estimates, Predictions
from calibrant.stats.paired import holm
from calibrant.stats.pooling import pool_in

FEWEST_EVENTS = 10
CALIBRATION = ("calibration_intercept", "level", "calibration_slope")
"""What is tested. Unlike O/E, the intercept is the same in every group if only the baseline is wrong."""
ALSO_KEPT = ("calibration_intercept", "level", "observed_risk", "expected_risk")
NONE_SEEN = -np.log(0.025)
"""The upper 95% limit of a Poisson mean, when the count is 0."""


def with_level(estimates: Estimates, error_sd: float | None) -> Estimates:
    """For a measurement, `level` = exp(mean error/SD of the errors) takes the place of O/E."""
    if error_sd is None:
        return estimates
    error, scale = estimates["mean_error"], error_sd or 1e-12
    level = np.exp(np.clip(error.value / scale, -50, 50))
    others = {name: estimate for name, estimate in estimates.items() if name != "oe_ratio"}
    return others | {
        "level": Estimate(level, error.variance * (level / scale) ** 2, "log", df=error.df)
    }


def level_and_slope(measures: dict[str, Measure]) -> tuple[Measure, Measure]:
    absent = Measure(estimate=None)
    level = measures.get("level") or measures.get("oe_ratio", absent)
    return level, measures.get("calibration_slope", absent)


@dataclass(frozen=True)
class _Part:
    group: Group
    estimates: Estimates


class Assessor:
    """Measures any rows of a cohort in each of its completed copies."""

    def __init__(
        self,
        cohort: PreparedCohort,
        copies: Sequence[Predictions],
        grids: Grids,
        overall: dict[str, Measure],
        thresholds: list[float],
        limits: Limits,
    ) -> None:
        # A stated prevalence is that of the whole population, not of each part of it.
        self.outcome = outcome_of(replace(cohort, mapping=cohort.mapping.replace(prevalence=None)))
        self.cohort, self.copies, self.grids, self.scope = cohort, copies, grids, Scope.of(cohort)
        self.thresholds, self.limits = np.array(thresholds), limits
        self._names = [name for name in (*self.outcome.headline, *ALSO_KEPT) if name in overall]
        self._error_sd = overall["error_sd"].estimate if "error_sd" in overall else None
        risks = self.scope.absolute and cohort.kind != "continuous" and copies[0].value.any()
        risk = copies[0].value if risks else np.ones(cohort.n)
        self._due = risk * (cohort.event.sum() / risk.sum())
        """Each row's share of the cohort's events, by its predicted risk."""

    def _is_enough(self, events: float, rows: int) -> bool:
        if self.cohort.kind == "continuous":
            return rows >= 2 * FEWEST_ROWS
        others = rows - events if self.cohort.kind == "binary" else np.inf
        return min(events, others) >= FEWEST_EVENTS

    def _estimates(self, rows: Integers) -> Estimates:
        outcome, found = self.outcome.take(rows), []
        for predictions in self.copies:
            part = outcome.validation(predictions.take(rows), self.grids)
            measures = (
                with_level(part.brief(), self._error_sd)
                if self.scope.absolute
                else self.scope.measures(part)
            )
            kept = {name: measures[name] for name in self._names}
            found.append(kept | (part.net_benefit(self.thresholds) if len(self.thresholds) else {}))
        return pool_in(outcome.sample, found)

    def part(self, label: str, rows: Integers) -> _Part:
        """Only the events that were due decide what is pooled: those seen would bias the pool."""
        n, events = len(rows), int(self.cohort.event[rows].sum())
        if n < FEWEST_ROWS:
            return _Part(Group(label=label, rows=n, calibration="too few to tell"), {})
        is_due = self._is_enough(float(self._due[rows].sum()), n)
        counted = None if self.cohort.kind == "continuous" else events
        group = Group(label=label, rows=n, events=counted, calibration="too few to tell")
        if not (is_due or self._is_enough(events, n)):
            return _Part(group, {})
        if counted == 0 or (counted == n and self.cohort.kind == "binary"):
            return _Part(self._uniform(group, rows), {})
        estimates = self._estimates(rows)
        curves = {k: Measure.each(estimates.pop(k)) for k in list(estimates) if "benefit" in k}
        measures = {name: Measure.of(estimate) for name, estimate in estimates.items()}
        found = curves | {"measures": measures, "pooled": is_due and not is_leftover(label)}
        return _Part(group.model_copy(update=found | self._verdict(measures, n)), estimates)

    def _uniform(self, group: Group, rows: Integers) -> Group:
        """Nobody had the event, though many were due to: that is a finding, and no lack of data."""
        if group.events or not self.scope.absolute or self.cohort.kind != "binary":
            return group
        weight = self.outcome.sample.weights[rows]
        expected = self.copies[0].value[rows] @ weight
        upper = NONE_SEEN * (weight @ weight) / weight.sum() / expected
        ratio = Measure(estimate=0, lower=0, upper=upper)
        calibration = "off" if upper < 1 and self.cohort.patient is None else group.calibration
        return group.model_copy(
            update={"measures": {"oe_ratio": ratio}, "calibration": calibration}
        )

    def _verdict(self, measures: dict[str, Measure], n: int) -> dict[str, object]:
        if not self.scope.absolute:
            return {"calibration": "not assessed"}
        ratio, slope = level_and_slope(measures)
        verdict = judge(ratio, slope, self.limits)
        needed = rows_needed(ratio, slope, self.limits, n) if verdict == "cannot tell yet" else None
        return {"calibration": verdict, "rows_needed": needed if (needed or 0) <= 100 * n else None}

    def grouping(self, partition: Partition) -> Grouping:
        order = np.argsort(partition.group, kind="stable")
        members = np.split(order, np.bincount(partition.group).cumsum()[:-1])
        parts = list(map(self.part, partition.names, members))
        heterogeneity = {}
        for name in dict.fromkeys((*self.outcome.headline, *CALIBRATION)):
            found = [one.estimates.get(name) for one in parts if one.group.pooled]
            usable = [estimate for estimate in found if estimate and meta.can_be_pooled(estimate)]
            if len(usable) >= meta.FEWEST_TO_POOL:
                heterogeneity[name] = Pooled.of(meta.random_effects(usable))
        return Grouping(
            label=partition.label,
            is_predictor=partition.is_predictor,
            groups=[one.group for one in parts],
            heterogeneity=heterogeneity,
            adjusted_p={},
            differs=False,
        )


def tested(groupings: Sequence[Grouping], limits: Limits) -> list[Grouping]:
    """A grouping differs if its calibration varies beyond chance, and by enough to matter."""
    tests = [
        (index, name, one.heterogeneity[name].p)
        for index, one in enumerate(groupings)
        for name in CALIBRATION
        if name in one.heterogeneity
    ]
    adjusted: Floats = holm(np.array([p for *_, p in tests]))
    found = []
    for index, one in enumerate(groupings):
        own = {
            name: float(p) for (i, name, _), p in zip(tests, adjusted, strict=True) if i == index
        }
        pooled = [group for group in one.groups if group.pooled]
        differs = any(
            p < SIGNIFICANT and far_apart(pooled, name, limits) for name, p in own.items()
        )
        differs |= any(group.events == 0 and group.calibration == "off" for group in one.groups)
        found.append(one.model_copy(update={"adjusted_p": own, "differs": differs}))
    return found


def far_apart(groups: Sequence[Group], measure: str, limits: Limits) -> bool:
    """Whether the highest group exceeds the lowest by more than the upper limit's factor."""
    pairs = [level_and_slope(group.measures) for group in groups]
    found = [pair[measure == "calibration_slope"].estimate for pair in pairs]
    values = [value for value in found if value is not None]
    return len(values) > 1 and max(values) > limits[1] * min(values)
