"""Rows counted by bin and outcome: the base of every table and curve."""

from functools import cached_property
from typing import Literal

import numpy as np

from calibrant.arrays import Flags, Floats, Integers
from calibrant.stats.estimates import Estimate
from calibrant.stats.sample import Sample

OUTCOME = np.array([0.0, 1.0])


class Cells:
    """A bins x 2 table of non-events and events.

    Any statistic of this table gives every row of a cell the same influence. So one pass over the
    rows yields the variance at any number of thresholds, with weights and repeated patients.
    """

    def __init__(self, sample: Sample, bins: Integers, count: int) -> None:
        self.sample, self.bins, self.count = sample, bins, count

    @cached_property
    def rows(self) -> Floats:
        return self._tally(None)

    @cached_property
    def weight(self) -> Floats:
        return self.rows if self.sample.weight is None else self._tally(self.sample.weights)

    @cached_property
    def squares(self) -> Floats:
        return self.rows if self.sample.weight is None else self._tally(self.sample.weights**2)

    @cached_property
    def _cell(self) -> Integers:
        return 2 * self.bins + self.sample.event.astype(np.intp)

    def _sums(self, values: Floats) -> Floats:
        return np.bincount(self.bins, values, self.count).astype(float, copy=False)

    def _tally(self, weight: Floats | None) -> Floats:
        return np.bincount(self._cell, weight, 2 * self.count).reshape(-1, 2).astype(float)

    @np.errstate(invalid="ignore")
    def means(self, values: Floats) -> Floats:
        """The weighted mean of a row value in each bin; NaN in an empty one."""
        weighted = values if self.sample.weight is None else values * self.sample.weights
        return self._sums(weighted) / self.weight.sum(axis=1)

    def total(self, values: Floats | Flags) -> Floats:
        """Weighted totals of T x bins x 2 cell values."""
        return (values * self.weight).sum(axis=(-2, -1))

    def independent_variance(self, influence: Floats) -> Floats:
        """What `variance` would be if every row were drawn on its own."""
        return (influence**2 * self.squares).sum(axis=(-2, -1))

    def variance(self, influence: Floats) -> Floats:
        """The variance of T estimates whose errors are the weighted totals of `influence`."""
        if self.sample.fixed_prevalence:
            share = self.weight / self.weight.sum(axis=0)
            influence = influence - (influence * share).sum(axis=1, keepdims=True)
        if self.sample.patient is None:
            return self.independent_variance(influence)
        flat = influence.reshape(len(influence), -1)
        return np.maximum(((flat @ self._patient_products) * flat).sum(axis=1), 0)

    @cached_property
    def _patient_products(self) -> Floats:
        from scipy.sparse import csr_array

        assert self.sample.patient is not None
        shape = (self.sample.patient.max() + 1, 2 * self.count)
        totals = csr_array((self.sample.weights, (self.sample.patient, self._cell)), shape=shape)
        return (totals.T @ totals).toarray() * self.sample.correction

    @np.errstate(all="ignore")
    def ratio(self, part: Floats | Flags, whole: Floats | Flags) -> tuple[Floats, Floats]:
        """total(part)/total(whole) with its influence, for T x bins x 2 cell values."""
        part, whole = np.broadcast_arrays(part * 1.0, whole * 1.0, self.weight)[:2]
        size = self.total(whole)
        value = self.total(part) / size
        return value, (part - value[:, None, None] * whole) / size[:, None, None]

    @np.errstate(all="ignore")
    def proportion(self, part: Floats | Flags, whole: Floats | Flags) -> Estimate:
        """The share of the rows in `whole` that are also in `part`."""
        value, influence = self.ratio(part * whole, whole)
        size = self.total(whole) ** 2 / (whole * self.squares).sum(axis=(-2, -1))
        size = np.broadcast_to(size * self.sample.units / len(self.sample), value.shape)
        return Estimate(value, self.variance(influence), "proportion", size)

    def event_rates(self) -> Estimate:
        """The share of events in each bin."""
        return self.proportion(OUTCOME, np.eye(self.count)[:, :, None])


class OrderedCells(Cells):
    """The same for rows in rising order, so that a bin is a run of rows and none is looked up.

    `closed` says on which side a bin includes its edge.
    """

    def __init__(
        self, sample: Sample, ordered: Floats, edges: Floats, closed: Literal["left", "right"]
    ) -> None:
        self.sample, self.count = sample, len(edges) + 1
        self._starts = np.append(0, np.searchsorted(ordered, edges, closed))
        self._sizes = np.diff(self._starts, append=len(ordered))

    @cached_property
    def bins(self) -> Integers:  # type: ignore[override]
        return np.repeat(np.arange(self.count), self._sizes)

    def _sums(self, values: Floats) -> Floats:
        sums, filled = np.zeros(self.count), self._sizes > 0
        sums[filled] = np.add.reduceat(values, self._starts[filled])
        return sums

    def _tally(self, weight: Floats | None) -> Floats:
        event = self.sample.event
        if weight is None:
            events = self._sums(event)
            return np.column_stack([self._sizes - events, events])
        return np.column_stack([self._sums(weight * (1 - event)), self._sums(weight * event)])
