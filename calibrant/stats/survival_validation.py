"""Everything that is measured about predictions of an event by a horizon."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from calibrant.arrays import Floats
from calibrant.stats import discrimination, hazards, pseudo_values, smoothing
from calibrant.stats.binary_validation import NO_SLOPE, BinaryValidation
from calibrant.stats.calibration import CERTAINTY
from calibrant.stats.concordance import Pairs
from calibrant.stats.estimates import Coefficients, Estimate
from calibrant.stats.follow_up import TIMES, UNREACHED, Censoring, FollowUp, onwards
from calibrant.stats.grids import Grids
from calibrant.stats.incidence import Thresholds, group_risks
from calibrant.stats.logistic import EXACT, ROUGH, FitError
from calibrant.stats.outcomes import Estimates, Predictions
from calibrant.stats.quantiles import ordered_quantiles, quantiles
from calibrant.stats.sample import Sample
from calibrant.stats.spline_curve import SplineCurve

THREE_KNOTS, SEVEN_KNOTS = np.array([0.1, 0.5, 0.9]), np.linspace(0, 1, 7)
EVENTS_FOR_SEVEN_KNOTS = 100


def risk_of(linear_predictor: Floats) -> Floats:
    return -np.expm1(-np.exp(np.minimum(linear_predictor, 30)))


@np.errstate(divide="ignore")
def link(risk: Floats) -> Floats:
    """ln(-ln(1 - risk)). Risks of exactly 0 or 1 move in by 1e-8, or to the most extreme other."""
    inside = risk[(risk > 0) & (risk < 1)]
    risk = np.clip(risk, inside.min(initial=CERTAINTY), inside.max(initial=1 - CERTAINTY))
    return np.log(-np.log1p(-risk))


@dataclass(frozen=True)
class Recalibration:
    """Fits a and b in ln(-ln(1 - risk)) = a + (1 + b)·LP, both of which are 0 under calibration.

    By Cox regression or, where events compete, by pseudo-values.
    """

    sample: Sample
    follow_up: FollowUp
    competes: bool

    @cached_property
    def risk_sets(self) -> hazards.RiskSets:
        return hazards.RiskSets(self.sample, self.follow_up)

    @cached_property
    def values(self) -> Floats:
        return pseudo_values.pseudo_values(self.sample, self.follow_up)

    def fit(
        self, linear_predictor: Floats, *, slope: bool, rough: bool = False
    ) -> hazards.Fit | pseudo_values.Fit:
        columns = np.stack([np.ones(len(self.sample)), linear_predictor][: 1 + slope])
        if self.competes:  # Its steps close in more slowly than Newton's.
            limit = ROUGH**2 if rough else EXACT
            return pseudo_values.fit(self.sample, self.values, columns, linear_predictor, limit)
        limit = ROUGH if rough else EXACT
        try:
            return hazards.fit(self.risk_sets, columns, offset=linear_predictor, tolerance=limit)
        except FitError:  # predictions can be too extreme a place to start from
            start = np.array([0.0, -1.0])[: 1 + slope]
            return hazards.fit(self.risk_sets, columns, offset=linear_predictor, start=start)


class SurvivalValidation:
    """One set of predictions against the follow-up. Each method gives a family of estimates."""

    def __init__(
        self,
        sample: Sample,
        follow_up: FollowUp,
        predictions: Predictions,
        grids: Grids,
        competes: bool,
    ) -> None:
        order = np.argsort(predictions.linear_predictor)
        self.sample, self.follow_up = sample.take(order), follow_up.take(order)
        self.predictions, self.grids, self.competes = predictions.take(order), grids, competes
        self.risk, self.ranking = self.predictions.value, self.predictions.ranking()
        self.censoring = Censoring(self.follow_up, self.sample.weights)
        self.line = Recalibration(self.sample, self.follow_up, competes)
        self.rate = self.censoring.mean(self.sample.event)
        self.known = Sample(self.sample.event, self.sample.weights * self.censoring.weights)
        """The rows whose outcome is known, weighted to stand for all. For estimates only."""
        self.problem = (
            UNREACHED
            if not self.follow_up.reaches_horizon
            else None
            if 0 < self.rate < 1 - 1e-12
            else "By the horizon either everyone or no one here had the event."
        )

    def measures(self) -> Estimates:
        return self.discrimination() | self.observed_risk() | self.slope() | self.absolute()

    def brief(self) -> Estimates:
        inverse = self.censoring.inverse if self.competes else np.ones(len(self.sample))
        (c,) = Pairs(self.follow_up, self.ranking).weighted(self.sample, inverse[None])
        return {"c_statistic": c} | self.observed_risk() | self.slope() | self.absolute()

    def net_benefit(self, thresholds: Floats) -> Estimates:
        if not self.follow_up.reaches_horizon:
            unknown = Estimate(np.full(len(thresholds), np.nan), note=UNREACHED)
            return {"net_benefit": unknown, "net_benefit_all": unknown}
        return self.at(thresholds).net_benefit()

    def at(self, thresholds: Floats) -> Thresholds:
        return Thresholds(self.sample, self.follow_up, self.risk, thresholds)

    def discrimination(self) -> Estimates:
        harrell, uno = Pairs(self.follow_up, self.ranking).estimates(self.sample, self.censoring)
        return {
            "c_statistic": uno if self.competes else harrell,
            "harrell_c": harrell,
            "uno_c": uno,
            "time_auc": self._area(),
        }

    def _area(self) -> Estimate:
        """The weighted share of pairs, one with the event by the horizon and one without, ranked rightly."""
        if self.problem:
            return Estimate.absent(self.problem)
        area = self.ranking.pairs(self.known.event).area(self.known.weights)
        if min(area, 1 - area) < 1e-12:
            return Estimate(
                round(area), scale="logit", note="No interval: no pair ranks otherwise."
            )
        if (
            min(self.follow_up.event.sum(), (~self.follow_up.event & ~self.follow_up.lost).sum())
            < 2
        ):
            return Estimate(area, scale="logit", note="An interval needs two of each outcome.")
        place = discrimination.placements(self.known, self.ranking)
        shares = np.where(self.follow_up.event, self.rate, 1 - self.rate)
        influence = self.censoring.influence((place - area) / shares)
        return Estimate(area, self.sample.variance(influence), "logit")

    @cached_property
    def _rate_influence(self) -> Floats:
        return self.censoring.influence(self.sample.event)

    def observed_risk(self) -> Estimates:
        """1 - Kaplan-Meier with Greenwood's variance, or their counterparts for competing events."""
        if not self.follow_up.reaches_horizon:
            return {"observed_risk": Estimate.absent(UNREACHED)}
        variance = self.sample.variance(self._rate_influence) / self.sample.correction
        size = self.sample.units * (1 - self.follow_up.lost.mean())
        return {"observed_risk": Estimate(min(self.rate, 1), variance, "proportion", size)}

    def _fit(self, slope: bool) -> Coefficients | FitError:
        try:
            fit = self.line.fit(self.predictions.linear_predictor, slope=slope)
        except FitError as error:
            return error.with_traceback(None)
        return Coefficients(fit.coefficients, fit.covariance)

    @cached_property
    def _slope_fit(self) -> Coefficients | FitError:
        return self._fit(slope=True)

    def _coefficient(self, slope: bool) -> Estimate:
        if self.problem and (self.competes or not slope):
            return Estimate.absent(self.problem)
        if isinstance(fit := self._slope_fit if slope else self._fit(slope), FitError):
            same = fit.cause == "collinearity"
            return Estimate.absent(NO_SLOPE[fit.cause] if same else "No finite value fits.")
        return Estimate(fit.coefficients[-1] + slope, fit.covariance[-1, -1])

    def departure(self) -> Coefficients | None:
        """The recalibration whose two coefficients are 0 if the risks are right."""
        return None if isinstance(self._slope_fit, FitError) else self._slope_fit

    def slope(self) -> Estimates:
        return {"calibration_slope": self._coefficient(slope=True)}

    def absolute(self) -> Estimates:
        expected = self.sample.mean(self.risk)
        found = {
            "expected_risk": Estimate(
                expected, self.sample.variance(self.risk - expected), "logit"
            ),
            "calibration_intercept": self._coefficient(slope=False),
        }
        if self.problem:
            names = ("oe_ratio", "brier", "brier_scaled")
            return found | dict.fromkeys(names, Estimate.absent(self.problem))
        return found | {"oe_ratio": self._ratio(expected)} | self._brier()

    def _ratio(self, expected: float) -> Estimate:
        """O/E, with E taken as fixed for independent, unweighted rows."""
        if expected == 0:
            return Estimate.absent("Every predicted risk is 0.")
        influence = self._rate_influence / self.rate
        if self.sample.simple:
            variance = self.sample.variance(influence) / self.sample.correction
        else:
            variance = self.sample.variance(influence - self.risk / expected + 1)
        return Estimate(self.rate / expected, variance * (self.rate / expected) ** 2, "log")

    def _brier(self) -> Estimates:
        """mean(W·(y - p)²) (Graf and others), and its gain over giving everyone the observed risk."""
        errors, null = (self.sample.event - self.risk) ** 2, self.rate * (1 - self.rate)
        score, influence = self.censoring.mean(errors), self.censoring.influence(errors)
        scaled = (score / null * (1 - 2 * self.rate) * self._rate_influence - influence) / null
        return {
            "brier": Estimate(score, self.sample.variance(influence), "logit"),
            "brier_scaled": Estimate(1 - score / null, self.sample.variance(scaled)),
        }

    @cached_property
    def smooth(self) -> SplineCurve | None:
        """A hazards model on a spline of the linear predictor (Austin, Harrell and van Klaveren)."""
        predictor = self.predictions.linear_predictor
        if self.problem or len(self.ranking.starts) < smoothing.FEWEST_LEVELS:
            return None
        many = self.competes and self.sample.event.sum() >= EVENTS_FOR_SEVEN_KNOTS
        for shares in [SEVEN_KNOTS] * int(many) + [THREE_KNOTS]:
            with suppress(FitError):
                return SplineCurve.of(
                    predictor,
                    ordered_quantiles(predictor, shares),
                    lambda columns: hazards.fit(self.line.risk_sets, columns),
                )
        return None

    def curve(self) -> Estimates:
        if self.smooth is None:
            return {"curve": Estimate(np.full(len(self.grids.curve), np.nan))}
        line = self.smooth.estimate(link(np.clip(self.grids.curve, self.risk[0], self.risk[-1])))
        risk = risk_of(line.value)
        variance = line.variance * (np.exp(np.minimum(line.value, 30)) * (1 - risk)) ** 2
        return {"curve": Estimate(risk, variance, "logit")}

    @cached_property
    def _groups(self) -> Estimates:
        sample, count = self.sample, len(self.grids.groups) + 1
        bins = np.searchsorted(self.grids.groups, self.risk)
        with np.errstate(invalid="ignore"):
            totals = [np.bincount(bins, sample.weights * v, count) for v in (self.risk, 1)]
            predicted = totals[0] / totals[1]
        return {
            "rows": Estimate(np.bincount(bins, minlength=count).astype(float)),
            "events": Estimate(np.bincount(bins, sample.event, count)),
            "predicted": Estimate(predicted),
            "observed": group_risks(sample, self.follow_up, bins, count),
        }

    def grouped(self) -> Estimates:
        return self._groups

    def errors(self) -> Estimates:
        """ICI, E50, E90 and Emax, from the smooth curve or else from the groups."""
        if self.smooth is None:
            observed = self._groups["observed"].value[np.searchsorted(self.grids.groups, self.risk)]
        else:
            observed = risk_of(self.smooth.at(self.predictions.linear_predictor))
        if np.isnan(observed).any():
            reason = "In a group of similar risk, nobody was followed to the horizon."
            return dict.fromkeys(smoothing.ERRORS, Estimate.absent(reason))
        return smoothing.errors(self.sample, self.risk, observed)

    def perfect_errors(self, random: np.random.Generator) -> Estimates:
        """The mean errors of a model whose risks are exactly right, if its curve were as noisy."""
        weight = None if self.sample.weight is None else self.sample.weights
        line = quantiles(self.predictions.linear_predictor, np.linspace(0, 1, 201), weight)
        if self.smooth is None:
            bins = np.searchsorted(self.grids.groups, risk_of(line).round(14) - 1e-14)
            spread = np.sqrt(self._groups["observed"].variance)
            gaps = np.abs(random.normal(0, spread, (smoothing.SIMULATIONS, len(spread))))[:, bins]
        else:
            noise = self.smooth.noise(line, smoothing.SIMULATIONS, random)
            gaps = np.abs(risk_of(line + noise) - risk_of(line))
        values = [gaps.mean(), *ordered_quantiles(np.sort(gaps).mean(axis=0), [0.5, 0.9, 1])]
        return {name: Estimate(v) for name, v in zip(smoothing.ERRORS, values, strict=True)}

    def distributions(self) -> Estimates:
        return BinaryValidation(self.known, self.predictions, self.grids).distributions()

    def youden_threshold(self) -> float:
        return discrimination.youden_threshold(self.known, self.ranking, self.risk)

    def over_time(self) -> Estimates:
        """For each broad risk group, the risk by each of `TIMES` and the rows still at risk."""
        bins, found = np.searchsorted(self.grids.strata, self.risk), []
        wanted = (TIMES * self.follow_up.horizon).round(10)
        for index in range(len(self.grids.strata) + 1):
            rows = np.flatnonzero(bins == index)
            follow_up = self.follow_up.take(rows)
            at_risk = onwards(follow_up.tally(np.ones(len(rows))))
            at_risk = at_risk[np.searchsorted(follow_up.times[:-1], wanted)]
            risk = np.full(len(wanted), np.nan)
            if len(rows):
                curve = np.append(0, Censoring(follow_up, self.sample.weights[rows]).incidence())
                known = (at_risk > 0) | follow_up.reaches_horizon
                risk[known] = curve[np.searchsorted(follow_up.times, wanted[known], "right")]
            found.append((risk, at_risk))
        risks, at_risk = np.swapaxes(found, 0, 1)
        return {"risk": Estimate(risks), "at_risk": Estimate(at_risk)}
