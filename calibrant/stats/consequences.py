"""What follows from acting on some patients, for any kind of outcome that is a risk.

Every figure is a ratio of two weighted sums of the same totals: the patients without and with the
event in each of a few disjoint sets. Its variance follows by the delta method.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from calibrant.arrays import Flags, Floats, Integers
from calibrant.stats.cells import Cells
from calibrant.stats.estimates import Estimate, Numbers, Scale
from calibrant.stats.incidence import Timetable
from calibrant.stats.outcomes import Outcome
from calibrant.stats.sample import Sample
from calibrant.stats.survival import TimeToEvent


@dataclass(frozen=True)
class Sorting:
    """Each row's bin, and the bins in each of S disjoint sets for T estimates (S x T x bins)."""

    bins: Integers
    members: Flags

    @classmethod
    def at(cls, risk: Floats, thresholds: Floats) -> "Sorting":
        """Those below, and those at or above, each of some rising thresholds."""
        flagged = np.triu(np.ones((len(thresholds), len(thresholds) + 1), bool), 1)
        return cls(np.searchsorted(thresholds, risk, "right"), np.array([~flagged, flagged]))

    @classmethod
    def among(
        cls, kind: Integers | Flags, kinds: int, group: Numbers = 0, groups: int = 1
    ) -> "Sorting":
        """The rows of each kind within each group. A row whose group is `groups` is in none."""
        sets = np.eye(kinds * groups, kinds * (groups + 1), dtype=bool)
        return cls(group * kinds + kind, sets.reshape(groups, kinds, -1).swapaxes(0, 1))


class Sets(ABC):
    totals: Floats
    """S x T x 2: the shares of the cohort that are in each set, without and with the event."""
    effective_rows: float

    @abstractmethod
    def variance(self, gradient: Floats) -> Floats:
        """Of T estimates that do not depend on the scale of the totals, given their derivatives."""

    @np.errstate(all="ignore")
    def ratio(
        self, part: Numbers, whole: Numbers = 1, scale: Scale = "linear", shift: Numbers = 0
    ) -> Estimate:
        """sum(part·totals)/sum(whole·totals). `shift` moves the estimate but not its variance."""

        def divided(totals: Floats) -> tuple[Floats, Floats]:
            size = (whole * totals).sum(axis=(0, 2))
            return (part * totals).sum(axis=(0, 2)) / size, size

        value, size = divided(self.totals)
        gradient = np.nan_to_num(
            (part - value[:, None] * whole) / size[:, None], posinf=0, neginf=0
        )
        variance = self.variance(np.broadcast_to(gradient, self.totals.shape))
        shifted = divided(self.totals + shift)[0]
        return Estimate(shifted, variance + 0 * value, scale, size * self.effective_rows)


def _effective_rows(sample: Sample) -> float:
    return sample.units / sample.mean(sample.weights)


class _Counted(Sets):
    def __init__(self, sample: Sample, sorting: Sorting) -> None:
        self._members = sorting.members
        self._cells = Cells(sample, sorting.bins, sorting.members.shape[2])
        self.totals = sorting.members @ self._cells.weight / len(sample)
        self.effective_rows = _effective_rows(sample)

    def variance(self, gradient: Floats) -> Floats:
        influence = np.einsum("stb,sto->tbo", self._members, gradient)
        return self._cells.variance(influence) / len(self._cells.sample) ** 2


class _Followed(Sets):
    """Each set has its own Aalen-Johansen risk at the horizon."""

    def __init__(self, sample: Sample, outcome: TimeToEvent, sorting: Sorting) -> None:
        sets, count, bins = sorting.members.shape
        table = Timetable(
            sample, outcome.follow_up, sorting.bins, sorting.members.reshape(-1, bins)
        )
        self._table = table
        self._size, self._risk = table.size.reshape(sets, count), table.risk.reshape(sets, count)
        shares = np.stack([1 - self._risk, self._risk], axis=2)
        self.totals = self._size[..., None] * shares / len(sample)
        self.effective_rows = _effective_rows(sample) * (1 - outcome.follow_up.lost.mean())

    def variance(self, gradient: Floats) -> Floats:
        table, gain = self._table, gradient[..., 1] - gradient[..., 0]
        level, slope = gradient[..., 0] + gain * self._risk, gain * self._size
        return table.variance(level, slope) / len(table.sample) ** 2


def sets_of(outcome: Outcome, sorting: Sorting, counts: Integers | None = None) -> Sets:
    """`counts` says how often a resample drew each row."""
    sample = outcome.sample if counts is None else outcome.sample.counted(counts)
    if isinstance(outcome, TimeToEvent):
        return _Followed(sample, outcome, sorting)
    return _Counted(sample, sorting)


def worth(tn: Numbers = 0, fn: Numbers = 0, fp: Numbers = 0, tp: Numbers = 0) -> Floats:
    """What each kind of patient adds to a figure, laid out like the totals of `Sorting.at`."""
    cells = np.array(np.broadcast_arrays(tn, fn, fp, tp, np.zeros(1))[:4], float)
    return cells.reshape(2, 2, -1).swapaxes(1, 2)


@np.errstate(all="ignore")
def correction(optimism: Floats, totals: Floats) -> Floats:
    """What takes the optimism off the totals, while keeping the number of each outcome.

    Part of it only reflects how many events the resamples happened to hold. That part averages
    zero, and would make flagging everyone catch more events than there are.
    """
    whole = totals.sum(axis=0)
    steady = optimism - np.nan_to_num(totals / whole) * optimism.sum(axis=0)
    moved = np.maximum(totals - steady, 0)
    return np.nan_to_num(moved / moved.sum(axis=0)) * whole - totals


@np.errstate(all="ignore")
def chance_of_gain(risks: Sequence[Estimate], flagged: Floats, at: Floats, harm: float) -> Floats:
    """The probability that a model beats both treating all and treating none.

    It does if the risk of the unflagged is below the threshold and that of the flagged is above it,
    each by enough to pay for the harm of the test. The two groups share no patient, so this is the
    product of two beta probabilities (Jeffreys' prior, at each group's effective size).
    """
    margin, below = harm * (1 - at), []
    for risk, limit in zip(
        risks, (at - margin / (1 - flagged), at + margin / flagged), strict=True
    ):
        share = np.clip(risk.value, 0, 1)
        inside = (risk.variance > 1e-20) & (share > 0) & (share < 1)
        size = np.where(inside, share * (1 - share) / risk.variance, risk.size)
        below.append(
            special.betainc(share * size + 0.5, (1 - share) * size + 0.5, limit.clip(0, 1))
        )
    return np.nan_to_num(below[0] * (1 - below[1]))
