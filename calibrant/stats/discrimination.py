"""How well predictions rank patients. A higher prediction always means the event."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from calibrant.arrays import Floats, Integers
from calibrant.stats.estimates import Estimate, Numbers
from calibrant.stats.sample import Sample


@dataclass(frozen=True)
class Ranking:
    """Rows in rising order of their prediction. `starts` marks where each run of ties begins."""

    order: Integers
    starts: Integers

    @classmethod
    def of(cls, prediction: Floats) -> Self:
        order = np.argsort(prediction)
        ordered = prediction[order]
        return cls(order, np.flatnonzero(np.concatenate(([True], ordered[1:] != ordered[:-1]))))

    def totals(self, event: Floats, weight: Floats) -> tuple[Floats, Floats]:
        """The weight of events, and of non-events, at each distinct prediction."""
        weight = weight[self.order]
        events = event[self.order] * weight
        if len(self.starts) == len(self.order):
            return events, weight - events
        return np.add.reduceat(events, self.starts), np.add.reduceat(weight - events, self.starts)

    def pairs(self, event: Floats) -> "Pairs":
        had = event[self.order] == 1
        places = np.flatnonzero(had)
        below = at_most = places - np.arange(len(places))
        if len(self.starts) < len(self.order):
            bounds = np.append(self.starts, len(self.order))
            others_before = bounds - np.append(0, had.cumsum())[bounds]
            run = np.searchsorted(self.starts, places, "right") - 1
            below, at_most = others_before[run], others_before[run + 1]
        return Pairs(self.order[places], self.order[~had], below, at_most)

    def spread(self, values: Floats) -> Floats:
        """Give each row the value of its run of ties."""
        result = np.empty(len(self.order))
        result[self.order] = np.repeat(values, np.diff(self.starts, append=len(self.order)))
        return result


@dataclass(frozen=True)
class Pairs:
    """The rows of events and of non-events, each in rising order, from which C follows under any weights.

    For each event, `below` non-events are ranked under it and `at_most` under it or tied with it.
    """

    events: Integers
    others: Integers
    below: Integers
    at_most: Integers

    def area(self, weight: Floats | Integers) -> float:
        """C; NaN if either outcome has no weight. Whole numbers add up several times as fast."""
        own, running = weight.take(self.events), running_total(weight.take(self.others))
        pairs = float(own.sum() * running[-1])
        twice = float(own @ (running.take(self.below) + running.take(self.at_most)))
        return twice / (2 * pairs) if pairs else np.nan


def running_total(values: Numbers) -> Numbers:
    """The sum of the first 0, 1, 2... values."""
    totals = np.zeros(len(values) + 1, values.dtype)
    values.cumsum(out=totals[1:])
    return totals


def placements(sample: Sample, ranking: Ranking) -> Floats:
    """For each row, the share of the other outcome's rows that it is rightly ranked against."""
    events, others = ranking.totals(sample.event, sample.weights)
    below = (others.cumsum() - others / 2) / others.sum()
    above = 1 - (events.cumsum() - events / 2) / events.sum()
    return np.where(sample.event == 1, ranking.spread(below), ranking.spread(above))


def concordance(sample: Sample, ranking: Ranking) -> Estimate:
    """The C statistic: the share of event/non-event pairs ranked rightly, ties counting a half.

    DeLong's variance is var(V1)/n1 + var(V0)/n0, for the placements V of events and non-events.
    With weights or repeated patients the same placements enter the sandwich.
    """
    place, events = placements(sample, ranking), sample.event == 1
    c = ranking.pairs(sample.event).area(sample.weights)
    if min(events.sum(), (~events).sum()) < 2:
        return Estimate(c, scale="logit", note="An interval needs two patients with each outcome.")
    if min(c, 1 - c) < 1e-12:
        return Estimate(round(c), scale="logit", note="No interval: the outcomes do not overlap.")
    if sample.simple:
        variance = sum(place[rows].var(ddof=1) / rows.sum() for rows in (events, ~events))
    else:
        share = np.where(events, sample.prevalence, 1 - sample.prevalence)
        variance = sample.variance((place - c) / share)
    return Estimate(c, variance, "logit")


def discrimination_slope(sample: Sample, risk: Floats) -> Estimate:
    """The mean risk of events minus the mean risk of non-events."""
    to_events = sample.event / sample.prevalence
    to_others = (1 - sample.event) / (1 - sample.prevalence)
    high, low = sample.mean(to_events * risk), sample.mean(to_others * risk)
    return Estimate(
        high - low, sample.variance(to_events * (risk - high) - to_others * (risk - low))
    )


def youden_threshold(sample: Sample, ranking: Ranking, prediction: Floats) -> float:
    """The lowest threshold at which sensitivity + specificity is greatest."""
    events, others = ranking.totals(sample.event, sample.weights)
    index = (others.cumsum() - others) / others.sum() - (events.cumsum() - events) / events.sum()
    best = int(np.argmax(index >= index.max() - 1e-12))
    return float(prediction[ranking.order[ranking.starts[best] :]].min())
