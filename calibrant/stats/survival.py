"""The time-to-event outcome, with or without competing events."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from calibrant.arrays import Flags, Floats, Integers
from calibrant.stats import hazards
from calibrant.stats.concordance import Pairs
from calibrant.stats.follow_up import Censoring, FollowUp
from calibrant.stats.grids import Grids
from calibrant.stats.incidence import Thresholds
from calibrant.stats.logistic import EXACT, ROUGH, FitError
from calibrant.stats.outcomes import Counts, Line, Outcome, Performance, Predictions
from calibrant.stats.sample import Sample
from calibrant.stats.survival_validation import Recalibration, SurvivalValidation, risk_of


@dataclass(frozen=True)
class TimeToEvent(Outcome):
    """`sample.event` marks the events seen by the horizon. Its mean is no risk: rows are lost.

    `competes` holds for the whole cohort, so that a part without competing events is measured alike.
    """

    sample: Sample
    follow_up: FollowUp
    competes: bool = False

    kind = "time-to-event"
    headline = ("c_statistic", "oe_ratio", "calibration_slope", "brier")
    ratio = "hazard ratio"
    likelihood_tests_intercept = False

    @classmethod
    def of(
        cls, follow_up: FollowUp, weight: Floats | None = None, patient: Integers | None = None
    ) -> "TimeToEvent":
        sample = Sample(follow_up.event.astype(float), weight, patient)
        if follow_up.competing.any():
            return CompetingEvents(sample, follow_up, competes=True)
        return cls(sample, follow_up)

    def take(self, rows: Integers | Flags, patient: Integers | None = None) -> Self:
        sample = self.sample.take(rows, patient)
        return replace(self, sample=sample, follow_up=self.follow_up.take(rows))

    @cached_property
    def _line(self) -> Recalibration:
        return Recalibration(self.sample, self.follow_up, self.competes)

    @property
    def risk_sets(self) -> hazards.RiskSets:
        return self._line.risk_sets

    def fit(
        self,
        columns: Floats,
        *,
        offset: Floats | None = None,
        start: Floats | None = None,
        penalty: Floats | None = None,
        rough: bool = False,
    ) -> hazards.Fit:
        return hazards.fit(
            self.risk_sets,
            columns,
            offset=offset,
            start=start,
            penalty=penalty,
            tolerance=ROUGH if rough else EXACT,
        )

    def log_likelihood(self, linear_predictor: Floats) -> float:
        return hazards.Likelihood(self.risk_sets, linear_predictor).value

    def residuals(self, linear_predictor: Floats) -> tuple[Floats, Floats]:
        """Martingale residuals. The cohort shows how the predicted hazard is spread over time."""
        hazard = hazards.Likelihood(self.risk_sets, linear_predictor).hazard
        expected = np.exp(linear_predictor) * self.risk_sets.exposure(hazard / hazard.sum())
        return self.sample.event - expected, expected

    def predictions(self, linear_predictor: Floats) -> Predictions:
        return Predictions(linear_predictor, risk_of(linear_predictor))

    def validation(self, predictions: Predictions, grids: Grids) -> SurvivalValidation:
        return SurvivalValidation(self.sample, self.follow_up, predictions, grids, self.competes)

    def along(
        self,
        linear_predictor: Floats,
        lines: Sequence[Line],
        thresholds: Floats,
        counts: Counts,
    ) -> list[list[Performance]]:
        found = self.scores(linear_predictor, lines, thresholds, counts)
        for count, *each in zip(counts, *found, strict=True):
            drawn = slice(None) if count is None else np.repeat(np.arange(len(count)), count)
            part = self if isinstance(drawn, slice) else self.take(drawn)
            with np.errstate(all="ignore"):
                slope = part._slope(linear_predictor[drawn])
            for measures, (_, b) in zip(each, lines, strict=True):
                measures["calibration_slope"] = slope / b
        return found

    @np.errstate(all="ignore")
    def scores(
        self, linear_predictor: Floats, lines: Sequence[Line], thresholds: Floats, counts: Counts
    ) -> list[list[Performance]]:
        """All of `along` that needs no regression. One pass gives every resample's concordance."""
        follow_up, event = self.follow_up, self.sample.event
        ranking = Predictions(linear_predictor, linear_predictor).ranking()
        samples = [self.sample if c is None else self.sample.counted(c) for c in counts]
        censorings = [Censoring(follow_up, sample.weights) for sample in samples]
        inverse = np.stack([c.inverse for c in censorings]) if self.competes else np.ones(1)
        weights = np.stack([sample.weights for sample in samples])
        concordances = Pairs(follow_up, ranking).values(weights, inverse)
        pairs, rough = ranking.pairs(event), any(count is not None for count in counts)
        risks = [risk_of(a + b * linear_predictor) for a, b in lines]
        tables = [Thresholds(self.sample, follow_up, risk, thresholds) for risk in risks]
        found: list[list[Performance]] = [[] for _ in lines]
        for sample, censoring, c in zip(samples, censorings, concordances, strict=True):
            reached = follow_up.reached_by(sample.weights > 0)
            rate = np.float64(censoring.mean(event) if reached else np.nan)
            area = pairs.area(sample.weights * censoring.weights)
            for own, risk, table in zip(found, risks, tables, strict=True):
                brier = censoring.mean((event - risk) ** 2) + 0 * rate
                benefit = table.benefit(sample, rough) if len(thresholds) else np.empty(0)
                own.append(
                    {
                        "c_statistic": c,
                        "time_auc": area + 0 * rate,
                        "oe_ratio": rate / sample.mean(risk),
                        "brier": brier,
                        "brier_scaled": 1 - brier / (rate * (1 - rate)),
                        "net_benefit": benefit + 0 * rate,
                    }
                )
        return found

    def _slope(self, linear_predictor: Floats) -> float:
        try:
            return self._line.fit(linear_predictor, slope=True, rough=True).coefficients[1] + 1
        except FitError:
            return np.nan


class CompetingEvents(TimeToEvent):
    ratio = "subdistribution hazard ratio"
