"""Risks at the horizon within sets of rows: risk groups, and those flagged at each threshold.

Each set has its own Aalen-Johansen estimate, so censoring may differ from one set to another.
"""

from functools import cached_property

import numpy as np

from calibrant.arrays import Flags, Floats, Integers
from calibrant.stats.estimates import Estimate, Numbers
from calibrant.stats.follow_up import CENSORED, COMPETING, EVENT, FollowUp, later, onwards, share
from calibrant.stats.sample import Sample

MOST_TIMES = 2000
"""Beyond this, neighbouring event times are taken together. That moves a risk by about 1e-5."""
ROUGH_TIMES = 64
"""Enough for one resample."""


class Timetable:
    """Rows counted by bin, status and time. `members` says which bins make up each set."""

    def __init__(
        self,
        sample: Sample,
        follow_up: FollowUp,
        bins: Integers,
        members: Flags,
        rough: bool = False,
    ) -> None:
        self.sample, self.bins, self.members = sample, bins, members
        ended = follow_up.status != CENSORED
        slot, count = follow_up.slots(ended)
        if (width := -(-count // (ROUGH_TIMES if rough else MOST_TIMES))) > 1:
            # A censored row is at risk in a span of times if it reached the middle of it.
            halfway = (width - 1 + np.arange(len(slot)) % 2) // 2
            slot = np.where(ended | (slot == count), slot + width - 1, slot + halfway) // width
            count = -(-count // width)
        self.shape = (3, count + 1)
        self.cell = follow_up.status * (count + 1) + slot
        self.weight = self._tally(sample.weights)
        self.size = self.weight.sum(axis=(1, 2))
        self.at_risk = onwards(self.weight.sum(axis=1))
        self.hazard = share(self.weight[:, EVENT], self.at_risk)
        self.leaving = self.hazard + share(self.weight[:, COMPETING], self.at_risk)
        self.free = np.ones(self.hazard.shape)
        np.cumprod(1 - self.leaving[:, :-1], axis=1, out=self.free[:, 1:])
        self.risk = np.minimum((self.free * self.hazard).sum(axis=1), 1)
        """sum(S(t-)·d(t)/Y(t)). It is carried forward in a set whose follow-up ends early."""

    def _tally(self, weight: Floats) -> Floats:
        cells, bins = self.shape[0] * self.shape[1], self.members.shape[1]
        table = np.bincount(self.bins * cells + self.cell, weight, bins * cells)
        return (self.members @ table.reshape(bins, cells).astype(float)).reshape(-1, *self.shape)

    @cached_property
    def influence(self) -> Floats:
        """How much each set's risk moves with the weight of a row in each cell."""
        direct = share(self.free, self.at_risk)
        onward = share(later(self.free * self.hazard), self.at_risk * (1 - self.leaving))
        censored = (onward * self.leaving - direct * self.hazard).cumsum(axis=1)
        return np.stack([censored, censored + direct - onward, censored - onward], axis=1)

    @cached_property
    def squares(self) -> Floats:
        return self.weight if self.sample.weight is None else self._tally(self.sample.weights**2)

    @cached_property
    def _moments(self) -> Floats:
        """For each set, the sums of w², w²·influence and w²·influence² over its rows."""
        first = self.squares * self.influence
        sums = [part.sum(axis=(1, 2)) for part in (self.squares, first)]
        return np.stack([*sums, np.einsum("sij,sij->s", first, self.influence)])

    def risk_variance(self) -> Floats:
        ones = np.ones((1, len(self.members)))
        return self.variance(0 * ones, ones)

    def variance(self, level: Floats, slope: Floats, outside: Numbers = 0) -> Floats:
        """Of T estimates, on which a row of a set has the influence level + slope·`influence`.

        With several times T sets, estimate t draws on sets t, T + t and so on, which are disjoint.
        A row in none of them has the influence `outside`.
        """
        sample, count = self.sample, level.shape[1]
        if sample.patient is None:
            size, first, second = self._moments.reshape(3, *level.shape)
            parts = level**2 * size + 2 * level * slope * first + slope**2 * second
            rest = sample.weights @ sample.weights - size.sum(axis=0)
            return np.maximum(parts.sum(axis=0) + outside**2 * rest, 0)
        variances, outside = np.empty(count), np.broadcast_to(outside, count)
        for index in range(count):
            members = self.members[index::count]
            part, inside = members.argmax(axis=0)[self.bins], members.sum(axis=0)[self.bins]
            cells = self.influence[index::count].reshape(len(members), -1)
            values = (level[:, index, None] + slope[:, index, None] * cells)[part, self.cell]
            values = np.where(inside, values, outside[index])
            totals = np.bincount(sample.patient, values * sample.weights)
            variances[index] = totals @ totals * sample.correction
        return variances

    def effective_size(self, totals: Floats) -> Floats:
        """About how many independent, fully followed rows a total weight is worth."""
        sample = self.sample
        return totals / sample.mean(sample.weights) * sample.units / len(sample)


def group_risks(sample: Sample, follow_up: FollowUp, bins: Integers, count: int) -> Estimate:
    """The risk in each bin, with Greenwood's variance; NaN where nobody reached the horizon."""
    table = Timetable(sample, follow_up, bins, np.eye(count, dtype=bool))
    last = np.zeros(count, np.intp)
    np.maximum.at(last, bins, 2 * follow_up.step + follow_up.lost)
    known = (last % 2 == 0) & (table.size > 0)
    followed = np.bincount(bins, sample.weights * ~follow_up.lost, count).astype(float)
    return Estimate(
        np.where(known, table.risk, np.nan),
        table.risk_variance(),
        "proportion",
        table.effective_size(followed),
    )


class Thresholds:
    """The two-by-two tables that full follow-up would have shown, at rising thresholds.

    With q the share flagged and F their risk, the true positives are q·F (Vickers and others).
    """

    def __init__(
        self, sample: Sample, follow_up: FollowUp, prediction: Floats, thresholds: Floats
    ) -> None:
        self.sample, self.follow_up, self.thresholds = sample, follow_up, thresholds
        self.odds = thresholds / np.where(thresholds < 1, 1 - thresholds, np.nan)
        self._bins = np.searchsorted(thresholds, prediction, side="right")
        self._flagged = ~np.tri(len(thresholds), len(thresholds) + 1, dtype=bool)

    def benefit(self, sample: Sample, rough: bool) -> Floats:
        """The model's net benefit, without its variance, as a `sample` weights the same rows."""
        table = Timetable(sample, self.follow_up, self._bins, self._flagged, rough)
        return table.size * self._worth(table.risk) / len(self.sample)

    def _worth(self, risk: Floats) -> Floats:
        """The mean benefit of treating rows of this risk."""
        return risk - (1 - risk) * self.odds

    @cached_property
    def _table(self) -> Timetable:
        return Timetable(
            self.sample, self.follow_up, self._bins, np.vstack([self._flagged, ~self._flagged])
        )

    def _total(self, tp: int = 0, fp: int = 0, fn: int = 0, tn: int = 0) -> "_Linear":
        """The total of the kinds of row that are marked 1."""
        table, shape = self._table, (2, len(self.thresholds))
        worth = np.array([tp, fn, fp, tn], float)[:, None]
        gain, size = worth[:2] - worth[2:], table.size.reshape(shape)
        mean = worth[2:] + gain * table.risk.reshape(shape)
        return _Linear((size * mean).sum(axis=0), np.array([mean, gain * size]))

    def _estimate(self, found: "_Linear") -> tuple[Floats, Floats]:
        return found.value, self._table.variance(*found.gradient)

    def _proportion(self, part: str, rest: str) -> Estimate:
        whole = self._total(**{part: 1, rest: 1})
        size = self._table.effective_size(whole.value) * (1 - self.follow_up.lost.mean())
        return Estimate(*self._estimate(self._total(**{part: 1}) / whole), "proportion", size)

    def counts(self) -> dict[str, Estimate]:
        """The numbers expected with full follow-up, which add up to the number of rows."""
        return {name: Estimate(self._total(**{name: 1}).value) for name in ("tp", "fp", "fn", "tn")}

    def accuracy(self) -> dict[str, Estimate]:
        events, others = self._total(tp=1, fn=1), self._total(fp=1, tn=1)
        positive = (self._total(tp=1) / events) / (self._total(fp=1) / others)
        negative = (self._total(fn=1) / events) / (self._total(tn=1) / others)
        return {
            "sensitivity": self._proportion("tp", "fn"),
            "specificity": self._proportion("tn", "fp"),
            "lr_positive": Estimate(*self._estimate(positive), "log"),
            "lr_negative": Estimate(*self._estimate(negative), "log"),
        }

    def predictive_values(self) -> dict[str, Estimate]:
        return {"ppv": self._proportion("tp", "fp"), "npv": self._proportion("tn", "fn")}

    def net_benefit(self) -> dict[str, Estimate]:
        sample, gain = self.sample, 1 + self.odds
        flagged = Timetable(sample, self.follow_up, self._bins, self._flagged)
        everyone = Timetable(sample, self.follow_up, 0 * self._bins, np.ones((1, 1), bool))
        worth = self._worth(flagged.risk)
        benefit = flagged.size * worth / len(sample)
        variance = flagged.variance((worth - benefit)[None], (flagged.size * gain)[None], -benefit)
        return {
            "net_benefit": Estimate(benefit, variance / len(sample) ** 2),
            "net_benefit_all": Estimate(
                self._worth(everyone.risk), everyone.risk_variance() * gain**2
            ),
        }


class _Linear:
    """T values, with their derivatives by the size and by the risk of each side of the threshold."""

    def __init__(self, value: Floats, gradient: Floats) -> None:
        self.value, self.gradient = value, gradient

    @np.errstate(all="ignore")
    def __truediv__(self, other: "_Linear") -> "_Linear":
        value = self.value / other.value
        value[~np.isfinite(value)] = np.nan
        return _Linear(value, (self.gradient - value * other.gradient) / other.value)
