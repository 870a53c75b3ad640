"""Everything that is measured about predictions of a yes-or-no outcome."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from calibrant.arrays import Floats
from calibrant.stats import calibration, discrimination, hypotheses, overall, smoothing
from calibrant.stats.cells import Cells, OrderedCells
from calibrant.stats.classification import Thresholds
from calibrant.stats.discrimination import Ranking
from calibrant.stats.estimates import Estimate
from calibrant.stats.grids import Grids
from calibrant.stats.hypotheses import Test
from calibrant.stats.logistic import Fit, FitError, log_likelihood
from calibrant.stats.outcomes import Estimates, Predictions
from calibrant.stats.sample import Sample

NO_SLOPE = {
    "collinearity": "Every patient has the same predicted risk.",
    "separation": "The predictions separate the outcomes completely, so no finite value fits.",
}


@dataclass(frozen=True)
class Recalibration:
    """What the tests of calibration need from one completed cohort."""

    departure: Floats
    covariance: Floats
    likelihood_ratio: Test | None = None


class BinaryValidation:
    """One set of predictions against the outcomes. Each method gives a family of estimates."""

    def __init__(self, sample: Sample, predictions: Predictions, grids: Grids) -> None:
        order = np.argsort(predictions.value)
        self.sample, self.predictions = sample.take(order), predictions.take(order)
        self.grids, self.risk = grids, self.predictions.value
        self.logit = calibration.bounded(self.predictions.linear_predictor)

    @cached_property
    def ranking(self) -> Ranking:
        return self.predictions.ranking()

    @cached_property
    def slope_fit(self) -> Fit | FitError:
        try:
            return calibration.fit_slope(self.sample, self.logit)
        except FitError as error:
            return error

    @cached_property
    def smooth(self) -> smoothing.Smooth | None:
        return smoothing.smooth(self.sample, self.risk)

    @cached_property
    def groups(self) -> Cells:
        return OrderedCells(self.sample, self.risk, self.grids.groups, "right")

    @cached_property
    def noise(self) -> smoothing.Noise:
        if self.smooth is None:
            return smoothing.Noise(self.groups, self.risk)
        return smoothing.Noise.fine(self.sample, self.risk)

    def measures(self) -> Estimates:
        return self.discrimination() | self.observed_risk() | self.slope() | self.absolute()

    brief = measures

    def net_benefit(self, thresholds: Floats) -> Estimates:
        return self.at(thresholds).net_benefit()

    def discrimination(self) -> Estimates:
        measures = {"c_statistic": discrimination.concordance(self.sample, self.ranking)}
        if not self.predictions.ranks_only:
            measures["discrimination_slope"] = discrimination.discrimination_slope(
                self.sample, self.risk
            )
        return measures

    def slope(self) -> Estimates:
        if isinstance(self.slope_fit, FitError):
            return {"calibration_slope": Estimate.absent(NO_SLOPE[self.slope_fit.cause])}
        return {"calibration_slope": calibration.coefficient(self.slope_fit, 1)}

    def observed_risk(self) -> Estimates:
        rate = self.sample.prevalence
        if self.sample.fixed_prevalence:
            return {"observed_risk": Estimate(rate, note="This is the stated prevalence.")}
        variance = self.sample.variance(self.sample.event - rate) / self.sample.correction
        return {"observed_risk": Estimate(rate, variance, "proportion", self.sample.units)}

    def absolute(self) -> Estimates:
        """The measures that hold only if the share of events is that of the population."""
        sample, risk, expected = self.sample, self.risk, self.sample.mean(self.risk)
        try:
            intercept = calibration.coefficient(calibration.fit_intercept(sample, self.logit), 0)
        except FitError:
            intercept = Estimate.absent("The predicted risks are too near 0 and 1 to be shifted.")
        if isinstance(self.slope_fit, FitError):
            joint = Estimate.absent(NO_SLOPE[self.slope_fit.cause])
        else:
            joint = calibration.coefficient(self.slope_fit, 0)
        return {
            "expected_risk": Estimate(expected, sample.variance(risk - expected), "logit"),
            "oe_ratio": calibration.observed_over_expected(sample, risk),
            "calibration_intercept": intercept,
            "recalibration_intercept": joint,
            **overall.brier(sample, risk),
            **overall.r_squared(sample, self.logit),
        }

    def errors(self) -> Estimates:
        """ICI, E50, E90 and Emax, from the smooth curve or else from the groups."""
        if self.smooth is None:
            observed = self.groups.event_rates().value[self.groups.bins]
        else:
            observed = self.smooth.at(self.risk)
        return smoothing.errors(self.sample, self.risk, observed)

    def perfect_errors(self, random: np.random.Generator) -> Estimates:
        return self.noise.perfect_errors(self.smooth is not None, random)

    def curve(self) -> Estimates:
        if self.smooth is None:
            return {"curve": Estimate(np.full(len(self.grids.curve), np.nan))}
        line = None if isinstance(self.slope_fit, FitError) else self.slope_fit.coefficients
        points = np.clip(self.grids.curve, self.risk[0], self.risk[-1])
        return {"curve": self.noise.band(self.smooth, points, line)}

    def grouped(self) -> Estimates:
        return {
            "rows": Estimate(self.groups.rows.sum(axis=1)),
            "events": Estimate(self.groups.rows[:, 1]),
            "predicted": Estimate(self.groups.means(self.risk)),
            "observed": self.groups.event_rates(),
        }

    def distributions(self) -> Estimates:
        """The ROC curve, and the share of each outcome in each bar of the histogram."""
        bars = OrderedCells(self.sample, self.risk, self.grids.histogram[1:-1], "left").weight
        steps = OrderedCells(self.sample, self.risk, self.grids.roc, "right").weight
        roc = np.vstack([[0, 0], steps[::-1].cumsum(axis=0)]) / steps.sum(axis=0)
        return {"histogram": Estimate(bars / bars.sum(axis=0)), "roc": Estimate(roc)}

    def at(self, thresholds: Floats) -> Thresholds:
        return Thresholds(self.sample, self.risk, thresholds)

    def youden_threshold(self) -> float:
        return discrimination.youden_threshold(self.sample, self.ranking, self.risk)

    def recalibration(self) -> Recalibration | None:
        if isinstance(fit := self.slope_fit, FitError):
            return None
        given = log_likelihood(self.sample.event, self.logit, self.sample.weights)
        test = hypotheses.likelihood_ratio(fit.log_likelihood, given, 2)
        return Recalibration(fit.coefficients - [0, 1], fit.covariance, test)
