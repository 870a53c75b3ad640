"""Follow-up to a horizon, and the weights that make up for those who were lost before it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from calibrant.arrays import Flags, Floats, Integers

CENSORED, EVENT, COMPETING = 0, 1, 2
TIMES = np.linspace(0, 1, 61)
"""The shares of the horizon at which curves over time are kept."""
UNREACHED = "Nobody here was followed to the horizon, so the risk by then is unknown."


@dataclass(frozen=True, eq=False)
class FollowUp:
    """When and how each row's follow-up ended, cut off at the horizon.

    A row's time is `times[step]`, and the last of `times` is the horizon. An event that is tied
    with a censoring comes first, so a row censored at the horizon is known to be free of events.
    """

    times: Floats
    step: Integers
    status: Integers

    @classmethod
    def of(cls, time: Floats, status: Integers, horizon: float) -> Self:
        times, step = np.unique(np.append(np.minimum(time, horizon), horizon), return_inverse=True)
        return cls(times, step[:-1], np.where(time > horizon, CENSORED, status).astype(np.intp))

    @property
    def time(self) -> Floats:
        return self.times[self.step]

    @property
    def horizon(self) -> float:
        return float(self.times[-1])

    @cached_property
    def event(self) -> Flags:
        return self.status == EVENT

    @cached_property
    def competing(self) -> Flags:
        return self.status == COMPETING

    @cached_property
    def lost(self) -> Flags:
        """Censored before the horizon."""
        return (self.status == CENSORED) & (self.step < len(self.times) - 1)

    @property
    def at_horizon(self) -> Flags:
        """Followed to the horizon, and free of events."""
        return (self.status == CENSORED) & ~self.lost

    @cached_property
    def reaches_horizon(self) -> bool:
        """Whether the risk at the horizon is known without extrapolating."""
        return self.reached_by(np.ones(len(self.step), bool))

    def reached_by(self, rows: Flags) -> bool:
        """The same, from some of the rows."""
        last = rows & (self.step == (self.step * rows).max(initial=0))
        return bool(last.any() and not (last & self.lost).any())

    def take(self, rows: Integers | Flags) -> Self:
        """A small part keeps only its own times, so that work on it does not grow with the whole."""
        times, step = self.times, self.step[rows]
        if 4 * len(step) < len(times):
            kept, step = np.unique(np.append(step, len(times) - 1), return_inverse=True)
            times, step = times[kept], step[:-1]
        return replace(self, times=times, step=step, status=self.status[rows])

    def tally(self, values: Floats | Flags) -> Floats:
        """The total of a row value at each time."""
        return np.bincount(self.step, values, len(self.times)).astype(float, copy=False)

    def slots(self, marked: Flags) -> tuple[Integers, int]:
        """How many of the marked rows' distinct times each row has reached, and their number."""
        reached = np.cumsum(self.tally(marked) > 0, dtype=np.intp)
        return reached[self.step], int(reached[-1])

    def cumulative_hazard(self, marked: Flags) -> Floats:
        """The Nelson-Aalen estimate sum(d/Y) for the marked events, at each row's own time."""
        at_risk = onwards(self.tally(np.ones(len(marked))))
        return share(self.tally(marked), at_risk).cumsum()[self.step]


def onwards(values: Floats) -> Floats:
    """The total from each place to the end, along the last axis."""
    return values[..., ::-1].cumsum(axis=-1)[..., ::-1]


def later(values: Floats) -> Floats:
    """The total after each place, along the last axis."""
    totals = np.zeros(values.shape)
    totals[..., :-1] = onwards(values[..., 1:])
    return totals


def share(part: Floats, whole: Floats) -> Floats:
    """part/whole, or 0 where there is no whole."""
    return part / np.where(whole > 0, whole, np.inf)


class Censoring:
    """Inverse probability of censoring weights, from the Kaplan-Meier curve G of being followed.

    A row whose outcome is known has weight 1/G(t-), and a lost one 0. The weighted share of events
    is then the Aalen-Johansen risk, or without competing events 1 - Kaplan-Meier.
    """

    def __init__(self, follow_up: FollowUp, weights: Floats) -> None:
        self.follow_up, self.sampling = follow_up, weights
        lost = follow_up.tally(weights * follow_up.lost)
        self._beyond = later(follow_up.tally(weights))
        self._hazard = share(lost, lost + self._beyond)
        self.curve = np.append(1, np.cumprod(1 - self._hazard[:-1]))
        """G just before each time."""
        self.inverse = share(np.ones(len(self.curve)), self.curve)[follow_up.step]
        self.weights = np.where(follow_up.lost, 0, self.inverse)

    def mean(self, values: Floats | Flags) -> float:
        return float((self.sampling * self.weights) @ values / self.sampling.sum())

    def influence(self, values: Floats | Flags) -> Floats:
        """Of `mean(values)`, allowing for G being estimated: W·v - mean + ∫ m(t) dM(t).

        M is the row's censoring martingale, and m(t) the mean of W·v in rows followed beyond t.
        """
        follow_up, weighted = self.follow_up, self.weights * values
        expected = share(later(follow_up.tally(self.sampling * weighted)), self._beyond)
        lost = expected * self._hazard
        passed = (lost.cumsum() - lost)[follow_up.step]
        gained = (expected - lost)[follow_up.step] * follow_up.lost
        return weighted - self.mean(values) + gained - passed

    def incidence(self) -> Floats:
        """The risk of the event by each of the times."""
        events = self.follow_up.tally(self.sampling * self.weights * self.follow_up.event)
        return events.cumsum() / self.sampling.sum()
