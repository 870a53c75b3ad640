"""The yes-or-no outcome."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import special

from calibrant.arrays import Flags, Floats, Integers
from calibrant.stats import calibration, logistic, overall
from calibrant.stats.binary_validation import BinaryValidation
from calibrant.stats.classification import benefits
from calibrant.stats.discrimination import running_total
from calibrant.stats.grids import Grids
from calibrant.stats.outcomes import Counts, Line, Outcome, Performance, Predictions
from calibrant.stats.sample import Sample


@dataclass(frozen=True)
class Binary(Outcome):
    sample: Sample

    kind = "binary"
    headline = ("c_statistic", "oe_ratio", "calibration_slope", "brier")
    ratio = "odds ratio"

    def take(self, rows: Integers | Flags, patient: Integers | None = None) -> Self:
        return replace(self, sample=self.sample.take(rows, patient))

    def fit(
        self,
        columns: Floats,
        *,
        offset: Floats | None = None,
        start: Floats | None = None,
        penalty: Floats | None = None,
        rough: bool = False,
    ) -> logistic.Fit:
        tolerance = logistic.ROUGH if rough else logistic.EXACT
        return logistic.fit(
            self.sample, columns, offset=offset, start=start, penalty=penalty, tolerance=tolerance
        )

    def log_likelihood(self, linear_predictor: Floats) -> float:
        return logistic.log_likelihood(self.sample.event, linear_predictor, self.sample.weights)

    def residuals(self, linear_predictor: Floats) -> tuple[Floats, Floats]:
        risk = special.expit(linear_predictor)
        return self.sample.event - risk, risk * (1 - risk)

    def predictions(self, linear_predictor: Floats) -> Predictions:
        return Predictions(linear_predictor, special.expit(linear_predictor))

    def validation(self, predictions: Predictions, grids: Grids) -> BinaryValidation:
        return BinaryValidation(self.sample, predictions, grids)

    def along(
        self,
        linear_predictor: Floats,
        lines: Sequence[Line],
        thresholds: Floats,
        counts: Counts,
    ) -> list[list[Performance]]:
        """The rows are sorted once, and each resample only changes their weights.

        As in rms, R² is that of the recalibrated predictions, which for a fitted model they are.
        """
        event, gain = self.sample.event, benefits(thresholds).T
        pairs = Predictions(linear_predictor, linear_predictor).ranking().pairs(event)
        risks = [logistic.risk_of(a + b * linear_predictor) for a, b in lines]
        errors = [(event - risk) ** 2 for risk in risks]
        sides = (pairs.others, pairs.events) if len(thresholds) else (pairs.events[:0],) * 2
        cuts = [[risk[rows].searchsorted(thresholds) for rows in sides] for risk in risks]
        found: list[list[Performance]] = [[] for _ in lines]
        for count in counts:
            sample = self.sample if count is None else self.sample.counted(count)
            weight = sample.weights if count is None or self.sample.weight is not None else count
            rate, c, total = sample.prevalence, pairs.area(weight), weight.sum()
            intercept, slope, loss = _recalibrated(sample, linear_predictor)
            cox_snell, nagelkerke = overall.explained(loss, rate)
            below = [running_total(weight[rows]) for rows in sides]
            for own, (a, b), risk, error, cut in zip(
                found, lines, risks, errors, cuts, strict=True
            ):
                expected, brier = sample.mean(risk), sample.mean(error)
                flagged = [totals[-1] - totals[at] for totals, at in zip(below, cut, strict=True)]
                own.append(
                    {
                        "c_statistic": c,
                        "oe_ratio": rate / expected,
                        "calibration_slope": slope / b,
                        "recalibration_intercept": intercept - a * slope / b,
                        "brier": brier,
                        "brier_scaled": 1 - brier / (rate * (1 - rate)),
                        "discrimination_slope": (sample.mean(risk * event) / rate - expected)
                        / (1 - rate),
                        "r2_cox_snell": cox_snell,
                        "r2_nagelkerke": nagelkerke,
                        "net_benefit": (gain * flagged).sum(axis=0) / total,
                    }
                )
        return found


def _recalibrated(sample: Sample, linear_predictor: Floats) -> tuple[float, float, float]:
    """The calibration line's intercept and slope, and the mean log loss once it is applied."""
    try:
        fit = calibration.fit_slope(sample, linear_predictor, logistic.ROUGH)
    except logistic.FitError:
        return np.nan, np.nan, np.nan
    return fit.coefficients[0], fit.coefficients[1], -fit.log_likelihood / len(sample)
