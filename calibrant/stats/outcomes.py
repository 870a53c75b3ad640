"""A kind of outcome is one object that knows how to fit and to measure.

Resampling, imputation, subgroups and updating are written once against it.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, Protocol, Self

from calibrant.arrays import Flags, Floats, Integers
from calibrant.stats.discrimination import Ranking
from calibrant.stats.estimates import Estimate
from calibrant.stats.grids import Grids
from calibrant.stats.sample import Sample

Estimates = dict[str, Estimate]
Performance = dict[str, float | Floats]
Counts = Sequence[Integers | None]
"""For each of some resamples, how often each row was drawn. None means once."""
Line = tuple[float, float]
"""An intercept and a positive slope."""


@dataclass(frozen=True)
class Predictions:
    """Predicted values with their linear predictors, or scores (in both fields) that only rank."""

    linear_predictor: Floats
    value: Floats
    ranks_only: bool = False

    def ranking(self) -> Ranking:
        """Ranked on the linear predictor, rounded so that sums equal on paper are tied."""
        return Ranking.of(self.value if self.ranks_only else self.linear_predictor.round(10))

    def take(self, rows: Integers | Flags) -> "Predictions":
        return Predictions(self.linear_predictor[rows], self.value[rows], self.ranks_only)


class Fitted(Protocol):
    """A regression. Its covariance allows for weights and repeated patients."""

    @property
    def coefficients(self) -> Floats: ...
    @property
    def covariance(self) -> Floats: ...
    @property
    def log_likelihood(self) -> float: ...


class Validation(Protocol):
    """One set of predictions against the outcomes. Its estimates can be pooled over imputations."""

    def measures(self) -> Estimates:
        """Every summary measure, with its variance."""

    def brief(self) -> Estimates:
        """The same, less any measure of ranking beyond the main one that is slow to find."""

    def curve(self) -> Estimates:
        """`curve`: the observed value at each of the grid's predicted ones."""

    def net_benefit(self, thresholds: Floats) -> Estimates:
        """`net_benefit` and `net_benefit_all`; nothing where there are no risks."""


class Outcome(ABC):
    """The outcomes of a cohort's rows."""

    kind: ClassVar[Literal["binary", "time-to-event", "continuous"]]
    headline: ClassVar[tuple[str, ...]]
    """The measures that sum up performance, the main one first. `performance` gives each."""
    ratio: ClassVar[str | None]
    """What exp(coefficient) is called; None if a coefficient is read as it stands."""
    likelihood_tests_intercept: ClassVar[bool] = True
    """False for a partial likelihood, which says nothing of the baseline."""
    sample: Sample

    @abstractmethod
    def take(self, rows: Integers | Flags, patient: Integers | None = None) -> Self:
        """Some rows, which may repeat. `patient` renumbers the patients of a resample."""

    @abstractmethod
    def fit(
        self,
        columns: Floats,
        *,
        offset: Floats | None = None,
        start: Floats | None = None,
        penalty: Floats | None = None,
        rough: bool = False,
    ) -> Fitted:
        """Regress on k x n columns, of which the first is the intercept's ones.

        `offset + coefficients @ columns` is the linear predictor that `predictions` takes; for
        survival the intercept is the log baseline cumulative hazard at the horizon. `penalty` takes
        sum(penalty·b²)/2 off the log likelihood. `rough` is precise enough for one resample.
        Raises `FitError` where no finite, unique estimate exists.
        """

    @abstractmethod
    def log_likelihood(self, linear_predictor: Floats) -> float:
        """Of predictions as they stand, on the scale of `Fitted.log_likelihood`."""

    @abstractmethod
    def residuals(self, linear_predictor: Floats) -> tuple[Floats, Floats]:
        """Observed minus expected in each row, and its variance (1 for a measurement)."""

    @abstractmethod
    def predictions(self, linear_predictor: Floats) -> Predictions:
        """Undo the link."""

    def performance(
        self, linear_predictor: Floats, thresholds: Floats, counts: Counts
    ) -> list[Performance]:
        """Quick estimates without variances, for resampling: one set for each of `counts`.

        Each set has the `headline` measures and, for risks, `net_benefit` at the thresholds. What
        is undefined is NaN.
        """
        return self.along(linear_predictor, [(0, 1)], thresholds, counts)[0]

    @abstractmethod
    def along(
        self,
        linear_predictor: Floats,
        lines: Sequence[Line],
        thresholds: Floats,
        counts: Counts,
    ) -> list[list[Performance]]:
        """The `performance` of each a + b·LP. They rank alike, and one recalibration serves all."""

    @abstractmethod
    def validation(self, predictions: Predictions, grids: Grids) -> Validation:
        """The full assessment of some predictions."""
