"""Concordance for times to an event, in n log n: no pair is ever visited."""

from dataclasses import dataclass

import numpy as np

from calibrant.arrays import Floats, Integers
from calibrant.stats.discrimination import Ranking
from calibrant.stats.estimates import Estimate
from calibrant.stats.follow_up import Censoring, FollowUp, share
from calibrant.stats.sample import Sample


@dataclass(frozen=True)
class Side:
    """One member of each pair: rows in rising order of `rank`, each with a key and k weights."""

    rows: Integers
    rank: Integers
    key: Integers
    weights: Floats

    def reversed(self, top: int) -> "Side":
        """Ranks and keys turned round."""
        return Side(self.rows[::-1], -self.rank[::-1], top - self.key[::-1], self.weights[:, ::-1])


def _below(keys: Integers, weights: Floats, ends: Integers, bounds: Integers) -> Floats:
    """For each end and bound, the total weight of keys[:end] that are less than the bound.

    A wavelet matrix: the keys are split by one bit at a time, and each end follows its bound.
    """
    distinct = np.arange(bounds.max() + 1, dtype=np.int32)
    wanted, ends = np.append(distinct, bounds.astype(np.int32)), np.append(0 * distinct, ends)
    keys, found = keys.astype(np.int32), np.zeros((len(weights), len(ends)))
    before, running = np.zeros(len(keys) + 1, np.intp), np.zeros(len(keys) + 1)
    for bit in reversed(range(int(max(keys.max(), distinct[-1])).bit_length())):
        low = (keys & (1 << bit)) == 0
        np.cumsum(low, out=before[1:])
        order, count = np.append(np.flatnonzero(low), np.flatnonzero(~low)), before[-1]
        keys, weights = keys.take(order), weights.take(order, axis=1)
        high, passed = (wanted >> bit) & 1, before.take(ends)
        counted = passed * high
        for total, row in zip(found, weights, strict=True):
            np.cumsum(row[:count], out=running[1 : count + 1])
            total += running.take(counted)
        ends = passed + (count + ends - 2 * passed) * high
    return found[:, len(distinct) :] - found[:, bounds]


def _partners(own: Side, others: Side) -> tuple[Floats, Floats]:
    """The weight of others with a lower key: those ranked higher (ties a half), and all."""
    keys, weights = others.key[::-1], others.weights[:, ::-1]
    left, right = (len(keys) - np.searchsorted(others.rank, own.rank, s) for s in ("left", "right"))
    tied = np.flatnonzero(left != right)
    found = _below(keys, weights, np.append(right, left[tied]), np.append(own.key, own.key[tied]))
    higher = found[:, : len(right)]
    higher[:, tied] = (higher[:, tied] + found[:, len(right) :]) / 2
    size = own.key.max() + 1
    totals = np.stack([np.bincount(keys + 1, row, size).cumsum() for row in weights])
    return higher, totals[:, own.key]


class Pairs:
    """Each event against the rows followed for longer, and against earlier competing events.

    Two tied events are no pair. Each of k sets of weights gives one concordance.
    """

    def __init__(self, follow_up: FollowUp, ranking: Ranking) -> None:
        self.follow_up, self.order = follow_up, ranking.order
        sizes = np.diff(ranking.starts, append=len(ranking.order))
        self.rank = np.repeat(np.arange(len(sizes)), sizes)
        slot, self.top = follow_up.slots(follow_up.event)
        self.key = slot - follow_up.event

    def _sides(self, weights: Floats, inverse: Floats) -> list[tuple[Side, Side]]:
        """Events and their partners, keyed so that a pair is usable if the event's key is less."""
        follow_up, order = self.follow_up, self.order

        def side(places: Integers, key: Integers, weights: Floats) -> Side:
            rows = order[places]
            return Side(rows, self.rank[places], key[rows], weights[:, rows])

        events, everyone = np.flatnonzero(follow_up.event[order]), np.arange(len(order))
        sides = [(side(events, self.key, weights * inverse**2), side(everyone, self.key, weights))]
        if len(competing := np.flatnonzero(follow_up.competing[order])):
            key, weights = self.top - self.key, weights * inverse
            sides.append((side(events, key, weights), side(competing, key + 1, weights)))
        return sides

    def _of_events(self, events: Side, others: Side) -> tuple[Floats, Floats]:
        found = _partners(events.reversed(self.top + 1), others.reversed(self.top + 1))
        return found[0][:, ::-1] * events.weights, found[1][:, ::-1] * events.weights

    def values(self, weights: Floats, inverse: Floats) -> Floats:
        """The concordances alone. `inverse` is 1/G(t-) for each row, or 1 for Harrell's."""
        if not self.top:
            return np.full(len(weights), np.nan)
        parts = [np.sum(self._of_events(*pair), axis=2) for pair in self._sides(weights, inverse)]
        right, usable = np.sum(parts, axis=0)
        return np.where(usable > 0, share(right, usable), np.nan)

    def estimates(self, sample: Sample, censoring: Censoring) -> tuple[Estimate, Estimate]:
        """Harrell's C, and Uno's, which weights a pair by 1/G(t-)² at the time of its event.

        A pair with an earlier competing event at s weighs 1/(G(t-)·G(s-)) (Wolbers and others).
        Variances are by the infinitesimal jackknife, with G taken as fixed.
        """
        harrell, uno = self.weighted(sample, np.stack([np.ones(len(sample)), censoring.inverse]))
        return harrell, uno

    def weighted(self, sample: Sample, inverse: Floats) -> list[Estimate]:
        """A concordance for each row of `inverse`, which is as `values` takes it."""
        totals = np.zeros((2, *inverse.shape))
        for events, others in self._sides(sample.weights[None], inverse) if self.top else []:
            totals[:, :, events.rows] += self._of_events(events, others)
            totals[:, :, others.rows] += np.multiply(_partners(others, events), others.weights)
        return [_estimate(sample, *totals[:, kind]) for kind in range(len(inverse))]


def _estimate(sample: Sample, right: Floats, usable: Floats) -> Estimate:
    """From the weight of each row's concordant and usable pairs."""
    if not usable.sum() > 0:
        return Estimate.absent("No patient was followed beyond another's event.")
    c = float(right.sum() / usable.sum())
    if min(c, 1 - c) < 1e-9:
        return Estimate(round(c), scale="logit", note="No interval: no pair ranks otherwise.")
    if sample.event.sum() < 2:
        return Estimate(c, scale="logit", note="An interval needs two events.")
    influence = (right - c * usable) / sample.weights / (usable.mean() / 2)
    return Estimate(c, sample.variance(influence) / sample.correction, "logit")
