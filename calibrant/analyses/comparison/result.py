"""The result of a comparison."""

from typing import Literal

from calibrant.analyses.characteristics import Characteristic
from calibrant.analyses.comparison.options import ComparisonOptions
from calibrant.analyses.results import Curve, Measure, ModelRecord, Record, Result


class Box(Record):
    """A measure over the resamples: its 2.5th, 25th, 50th, 75th and 97.5th percentiles."""

    percentiles: list[float]
    best: float
    """The share of resamples in which this model did best. Those that tie share it."""


class Entry(Record):
    """One model on the shared patients."""

    model: ModelRecord
    measures: dict[str, Measure]
    withheld: str | None
    """Why its calibration and net benefit are not given, if they are not."""
    net_benefit: list[Measure]
    boxes: dict[str, Box]
    calibration_curve: Curve | None
    roc_curve: Curve | None
    decision_curve: Curve | None


class Difference(Record):
    """The first model's figure minus the second's, on the same patients."""

    measure: str
    threshold: float | None
    first: str
    second: str
    difference: Measure
    p: float | None
    adjusted_p: float | None
    """By Holm's method, over every pair of models for this measure."""

    @property
    def clear(self) -> bool:
        return self.adjusted_p is not None and self.adjusted_p < 0.05


class Standing(Record):
    """Who leads on one measure, and whom the data cannot separate from it."""

    measure: str
    leader: str
    level: list[str]
    rows_needed: int | None
    """The size at which the present gap to the nearest of those would become clear."""


class LeftOut(Record):
    id: str
    name: str
    reason: str


class ComparisonResult(Result):
    """`model` and `measures` are those of the first entry, which leads on the main measure."""

    analysis: Literal["comparison"] = "comparison"
    options: ComparisonOptions
    summary: str
    measures: dict[str, Measure]
    entries: list[Entry]
    standings: list[Standing]
    differences: list[Difference]
    thresholds: list[float]
    treat_all: Curve | None
    resamples: int
    resampled_rows: int
    """Fewer than `n` in a large cohort, where the spread of a random part is scaled to the whole."""
    left_out: list[LeftOut]
    flattered: list[str] = []
    """The models that were fitted on many of these patients. Their differences are not tested."""
    characteristics: list[Characteristic]

    @property
    def models(self) -> list[ModelRecord]:
        return [entry.model for entry in self.entries]

    def entry(self, model: str) -> Entry:
        return next(entry for entry in self.entries if entry.model.id == model)

    def difference(self, first: str, second: str, measure: str) -> Difference:
        """The two models' difference in a measure, in the order of their ranks."""
        wanted = {first, second}
        return next(
            one
            for one in self.differences
            if one.measure == measure and {one.first, one.second} == wanted
        )
