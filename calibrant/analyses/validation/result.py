"""The result of a validation."""

from typing import Literal

from calibrant.analyses.characteristics import Characteristic
from calibrant.analyses.curves import DecisionCurve, Errors, FollowedUp, Group, Histogram
from calibrant.analyses.options import ValidationOptions
from calibrant.analyses.results import Curve, Measure, Record, Result, TestResult

Origin = Literal["yours", "published", "example", "youden"]
Judgement = Literal["adequate", "off", "cannot tell yet", "not assessed"]


class ThresholdRow(Record):
    """Classification at one threshold. The counts are averaged over imputations.

    They are of the rows sampled or, for a time to event, those expected with full follow-up.
    """

    threshold: float
    origin: Origin
    tp: float
    fp: float
    fn: float
    tn: float
    measures: dict[str, Measure]


class CompleteCases(Record):
    """The same measures in the rows that needed no imputation."""

    n: int
    events: int
    measures: dict[str, Measure]


class Verdict(Record):
    calibration: Judgement
    summary: str
    rows_needed: int | None = None
    """The size at which these estimates would settle a verdict of "cannot tell yet"."""
    needs_kind: bool = False
    """Whether it is withheld until the user says that the model was fitted on other patients."""


class ValidationResult(Result):
    analysis: Literal["validation"] = "validation"
    options: ValidationOptions
    apparent: bool
    """Whether the model was fitted on many of these patients, so that this is no external validation."""
    verdict: Verdict
    measures: dict[str, Measure]
    perfect: dict[str, float]
    """The calibration errors that a perfect model would show, on average, in a cohort like this."""
    tests: dict[str, TestResult]
    complete_cases: CompleteCases | None
    thresholds: list[ThresholdRow]
    groups: list[Group]
    calibration_curve: Curve | None
    decision_curve: DecisionCurve | None
    roc_curve: Curve | None
    histogram: Histogram | None
    follow_up: FollowedUp | None = None
    """For a time to event."""
    errors: Errors | None = None
    """For a continuous outcome, which has no ROC curve or histogram by outcome."""
    characteristics: list[Characteristic]
