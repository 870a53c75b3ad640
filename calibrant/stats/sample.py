"""Outcomes with the way they were sampled, which decides every variance."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from calibrant.arrays import Flags, Floats, Integers


@dataclass(frozen=True)
class Sample:
    """Yes-or-no outcomes, with sampling weights and the patient that each row belongs to.

    `fixed_prevalence` says that the weights were made to match a stated prevalence, so that the
    share of events is not random.
    """

    event: Floats
    weight: Floats | None = None
    patient: Integers | None = None
    fixed_prevalence: bool = False

    def __len__(self) -> int:
        return len(self.event)

    @property
    def simple(self) -> bool:
        """Whether the rows are unweighted and independent, as likelihood theory requires."""
        return self.weight is None and self.patient is None

    @cached_property
    def weights(self) -> Floats:
        """The weights scaled to a mean of 1, so that their unit never matters."""
        return np.ones(len(self)) if self.weight is None else self.weight / self.weight.mean()

    @cached_property
    def prevalence(self) -> float:
        return self.mean(self.event)

    @cached_property
    def units(self) -> int:
        """The number of independent units: patients, or else rows."""
        return (
            len(self) if self.patient is None else int(np.count_nonzero(np.bincount(self.patient)))
        )

    @cached_property
    def df(self) -> float:
        """Those of the observed risk, which limit every other estimate's."""
        return np.inf if self.simple else self.df_of(self.event - self.prevalence)

    def df_of(self, influence: Floats) -> float:
        """The degrees of freedom of a sandwich, which few patients or a few heavy ones make noisy.

        Satterthwaite's 2(ΣU²)²/ΣU⁴ for each patient's weighted total U, and at most G - 1.
        """
        totals = self.weights * influence
        squares = (totals if self.patient is None else np.bincount(self.patient, totals)) ** 2
        found = 2 * squares.sum() ** 2 / (squares @ squares) if squares.any() else np.inf
        return max(min(float(found), self.units - 1), 1)

    def mean(self, values: Floats) -> float:
        return float(values.mean() if self.weight is None else self.weights @ values / len(self))

    def take(self, rows: Integers | Flags, patient: Integers | None = None) -> Self:
        """Some of the rows, whose patients `patient` may renumber."""
        if patient is None and self.patient is not None:
            patient = self.patient[rows]
        weight = None if self.weight is None else self.weight[rows]
        return self._with(self.event[rows], weight, patient)

    def counted(self, counts: Integers) -> Self:
        """The same rows, each standing for a number of copies. For estimates, not variances."""
        weight = counts.astype(float) if self.weight is None else self.weight * counts
        return self._with(self.event, weight, None)

    def _with(self, event: Floats, weight: Floats | None, patient: Integers | None) -> Self:
        """A stated prevalence holds for a resample, or for the complete rows, as for the whole."""
        if (
            self.fixed_prevalence
            and weight is not None
            and 0 < (share := weight @ event / weight.sum()) < 1
        ):
            weight = weight * np.where(
                event, self.prevalence / share, (1 - self.prevalence) / (1 - share)
            )
        return replace(self, event=event, weight=weight, patient=patient)

    def covariance(self, influence: Floats) -> Floats:
        """The sandwich covariance of k estimates, from their k x n influence values.

        An estimate's error is about the weighted mean of its influence values. With U_g the
        weighted total of patient g's rows, V = G/(G - 1) * sum(U_g U_g') / n^2. Under a fixed
        prevalence the values are first centred within events and non-events.
        """
        if self.fixed_prevalence:
            influence = influence - self._outcome_means(influence)
        totals = influence if self.weight is None else influence * self.weights
        if self.patient is not None:
            totals = np.stack([np.bincount(self.patient, row) for row in totals])
        return totals @ totals.T * self.correction / len(self) ** 2

    def variance(self, influence: Floats) -> float:
        return float(self.covariance(influence[None])[0, 0])

    @property
    def correction(self) -> float:
        return self.units / (self.units - 1) if self.units > 1 else np.nan

    def _outcome_means(self, values: Floats) -> Floats:
        events = self.event == 1
        means = [values[:, rows].mean(axis=1, keepdims=True) for rows in (events, ~events)]
        return np.where(events, *means)
