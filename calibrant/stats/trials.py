"""The effect of an intervention on a yes-or-no outcome."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import special

from calibrant.arrays import Flags, Floats, Integers
from calibrant.stats import logistic
from calibrant.stats.estimates import Estimate
from calibrant.stats.robust import OneCluster, Regression, least_squares
from calibrant.stats.sample import Sample

NO_RATIO = "The other terms predict the outcome perfectly in some patients, so no ratio fits."


@dataclass(frozen=True)
class Patients:
    """Rows that each stand for `count` identical patients, in order of their cluster."""

    count: Floats
    cluster: Integers | None

    def take(self, rows: Flags) -> Self:
        return type(self)(self.count[rows], None if self.cluster is None else self.cluster[rows])

    def mean(self, values: Floats) -> Estimate:
        """The mean of the values that are known, with a CR2 variance if there are clusters."""
        rows = ~np.isnan(values)
        if not rows.any():
            return Estimate.absent("There are no such patients.")
        some, size = self.take(rows), self.count[rows].sum()
        fit = least_squares(values[rows], np.ones((1, rows.sum())), some.count, some.cluster)
        mean = some.count @ values[rows] / size
        if self.cluster is None:
            return Estimate(mean, some.count @ fit.residual**2 / size**2, size=size)
        try:
            variance, df = fit.uncertainty(np.ones(1))
        except OneCluster:
            return Estimate(mean, note="These patients all come from one cluster.")
        return Estimate(mean, variance, size=df + 1, df=df)

    def share(self, flags: Floats) -> Estimate:
        mean = self.mean(flags)
        size = np.nan if mean.note else mean.size
        return Estimate(mean.value, mean.variance, "proportion", size, mean.df, mean.note)


def crude(event: Floats, treated: Floats, count: Floats) -> dict[str, Estimate]:
    """Wald's intervals for independent patients, from the two-by-two table."""
    size = np.bincount(treated.astype(np.intp), count)
    risk = np.bincount(treated.astype(np.intp), count * event) / size
    odds, spread = risk / (1 - risk), risk * (1 - risk)
    return {
        "risk_difference": Estimate(risk[1] - risk[0], (spread / size).sum()),
        "risk_ratio": Estimate(
            np.log(risk[1] / risk[0]), (1 / (odds * size)).sum()
        ).exponentiated(),
        "odds_ratio": Estimate(
            np.log(odds[1] / odds[0]), (1 / (spread * size)).sum()
        ).exponentiated(),
    }


class Confounded(ArithmeticError):
    """The other terms determine the arm."""


class Comparison:
    """Regression of the outcome on the arm, numeric terms and factors."""

    def __init__(
        self,
        event: Floats,
        treated: Floats,
        patients: Patients,
        numbers: Sequence[Floats] = (),
        factors: Sequence[Integers] = (),
    ) -> None:
        self.event, self.patients, self.factors = event, patients, factors
        centred = [(values - values.mean()) / (values.std() or 1) for values in numbers]
        levels = [codes == level for codes in factors for level in np.unique(codes)[1:]]
        self.columns = _full_rank(np.array([np.ones(len(event)), *levels, *centred, treated]))

    @cached_property
    def linear(self) -> Regression:
        return least_squares(self.event, self.columns, self.patients.count, self.patients.cluster)

    def effects(self) -> dict[str, Estimate]:
        """The risk difference by least squares, and the ratios by logistic regression."""
        variance, df = self.linear.uncertainty(np.eye(len(self.columns))[-1])
        difference = Estimate(self.linear.coefficients[-1], variance, df=df)
        try:
            ratios = self._ratios()
        except (logistic.FitError, Confounded, OneCluster):
            ratios = dict.fromkeys(["risk_ratio", "odds_ratio"], Estimate.absent(NO_RATIO))
        return {"risk_difference": difference, **ratios}

    def _ratios(self) -> dict[str, Estimate]:
        """The risk ratio is standardised: the mean fitted risk with everyone in each arm in turn."""
        rows = self._informative()
        event, some, columns = self.event[rows], self.patients.take(rows), self.columns[:, rows]
        columns = _full_rank(columns)
        fit = logistic.fit(Sample(event, some.count), columns)
        b, risk = fit.coefficients, special.expit(fit.linear_predictor)
        model = Regression(b, columns, event - risk, risk * (1 - risk), some.count, some.cluster)
        certain = self.patients.count[~rows] @ self.event[~rows]
        logs, gradients = [], []
        for arm in (0, 1):
            columns = np.vstack([columns[:-1], np.full(len(event), arm)])
            risk = special.expit(b @ columns)
            total = some.count @ risk + certain
            logs.append(np.log(total))
            gradients.append(columns @ (some.count * risk * (1 - risk)) / total)
        found = {
            "risk_ratio": (
                logs[1] - logs[0],
                *model.uncertainty(gradients[1] - gradients[0], strict=False),
            ),
            "odds_ratio": (b[-1], *model.uncertainty(np.eye(len(b))[-1])),
        }
        return {
            name: Estimate(logarithm, variance, df=df).exponentiated()
            for name, (logarithm, variance, df) in found.items()
        }

    def _informative(self) -> Flags:
        """A period or level in which all outcomes are alike says nothing about an odds ratio."""
        rows, before = np.ones(len(self.event), bool), -1
        while before != (before := int(rows.sum())):
            for codes in self.factors:
                events, size = np.bincount(codes, self.event * rows), np.bincount(codes, rows)
                rows &= ((events > 0) & (events < size))[codes]
        return rows


def _full_rank(columns: Floats) -> Floats:
    """Drop the terms that repeat others. The arm comes last, and has to stay."""
    repeated = logistic.redundant(columns)
    if len(columns) - 1 in repeated:
        raise Confounded
    return np.delete(columns, repeated, axis=0) if repeated else columns


def mcnemar(started: float, stopped: float) -> tuple[float, float]:
    """McNemar's statistic (b - c)²/(b + c), and the exact binomial p-value."""
    changed = started + stopped
    tail = special.betainc(max(started, stopped), min(started, stopped) + 1, 0.5)
    return (started - stopped) ** 2 / changed, min(2 * float(tail), 1.0)
