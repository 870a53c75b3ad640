"""The parts that every result is made of. A result holds no patient rows."""

import math
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict

from calibrant import __version__
from calibrant.arrays import Floats
from calibrant.cohorts.flow import PatientFlow
from calibrant.cohorts.mapping import Mapping, ReadOptions
from calibrant.cohorts.prepared import PreparedCohort
from calibrant.display import Displayed
from calibrant.equations import Model
from calibrant.stats.estimates import Estimate
from calibrant.stats.hypotheses import Test
from calibrant.stats.support import smallest_group

FORMAT = 1


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class Measure(Record):
    """An estimate with its 95% interval. Where either is null, `note` says why."""

    estimate: float | None
    lower: float | None = None
    upper: float | None = None
    se: float | None = None
    note: str | None = None

    @classmethod
    def of(cls, estimate: Estimate) -> Self:
        return cls.each(estimate)[0]

    @classmethod
    def each(cls, estimate: Estimate, undefined: str = "Not defined in this cohort.") -> list[Self]:
        """One measure for each value of an estimate."""
        rows = np.broadcast(estimate.value, *estimate.interval(), np.sqrt(estimate.variance))
        measures = []
        for value, lower, upper, se in rows:
            if not math.isfinite(value):
                measures.append(cls(estimate=None, note=estimate.note or undefined))
            elif all(map(math.isfinite, (lower, upper, se))):
                measures.append(cls(estimate=value, lower=lower, upper=upper, se=se))
            else:
                note = estimate.note or "No interval can be formed at this value."
                measures.append(cls(estimate=value, note=note))
        return measures

    @classmethod
    def absent(cls, reason: str) -> Self:
        return cls(estimate=None, note=reason)

    def excludes(self, value: float) -> bool:
        """Whether there is an interval, and `value` lies outside it."""
        return (
            self.lower is not None
            and self.upper is not None
            and not self.lower <= value <= self.upper
        )


class TestResult(Record):
    """A test, or why there is none. `statistic` is on the chi-squared scale unless `df` is null."""

    statistic: float | None = None
    df: int | None = None
    p: float | None = None
    method: str | None = None
    note: str | None = None

    @classmethod
    def of(cls, test: Test) -> Self:
        return cls(statistic=test.statistic, df=test.df, p=test.p, method=test.method)


class Curve(Record):
    """Points of a curve, with the limits of its pointwise 95% band if it has one."""

    x: list[float]
    y: list[float]
    lower: list[float] | None = None
    upper: list[float] | None = None

    @classmethod
    def of(cls, x: Floats, estimate: Estimate, low: float = -np.inf, high: float = np.inf) -> Self:
        band = np.clip(estimate.interval(), low, high)
        lower, upper = band.tolist() if np.isfinite(band).all() else (None, None)
        return cls(x=x.tolist(), y=estimate.value.tolist(), lower=lower, upper=upper)


class ModelRecord(Record):
    """Which model was analysed. It is `modified` if a predictor was given a fixed value."""

    id: str
    version: str
    name: str
    digest: str
    outcome: str
    horizon: str | None
    ranks_only: bool
    modified: bool

    @classmethod
    def of(cls, model: Model, mapping: Mapping) -> Self:
        return cls(
            id=model.id,
            version=str(model.version),
            name=model.name,
            digest=model.digest,
            outcome=model.outcome.name,
            horizon=str(model.outcome.horizon) if model.outcome.horizon else None,
            ranks_only=model.ranks_only,
            modified=bool(mapping.fixed),
        )


class Analysed(Displayed, Record):
    """The result of any analysis."""

    format: Literal[1] = 1
    analysis: str
    software: str = __version__

    def save_report(self, path: str | Path) -> None:
        """Write the report in the format that the extension names: docx, pdf, xlsx, html or zip."""
        from calibrant.reports import build_report, write_report

        write_report(build_report(self), path)


class Result(Analysed):
    """What every analysis of a model on a cohort records, so that it can be reproduced."""

    model: ModelRecord
    outcome_type: Literal["binary", "time-to-event", "continuous"] = "binary"
    """As the cohort recorded it. For a time to event, `mapping.horizon` is the horizon."""
    outcome_unit: str | None = None
    n: int
    events: int
    """Those seen by the horizon, if there is one; 0 for a continuous outcome."""
    patients: int | None
    """The number of patients, where some have more than one row."""
    fewest_patients: int | None = None
    """In that case, the number of patients with the rarer outcome."""
    weighted: bool
    imputations: int
    """The number of imputed copies that were pooled; 0 if nothing was imputed."""
    cohort_digest: str
    reading: ReadOptions = ReadOptions()
    """The corrections that the user made to how the file was read."""
    mapping: Mapping
    flow: PatientFlow
    cautions: list[str]
    """What a reader must know before trusting the figures."""


def provenance(cohort: PreparedCohort, imputations: int) -> dict[str, Any]:
    """The fields of `Result` that the cohort decides."""
    return {
        "model": ModelRecord.of(cohort.model, cohort.mapping),
        "outcome_type": cohort.kind,
        "outcome_unit": cohort.model.outcome.unit,
        "n": cohort.n,
        "events": cohort.events,
        "patients": None if cohort.patient is None else int(cohort.patient.max()) + 1,
        "fewest_patients": _fewest_patients(cohort),
        "weighted": cohort.weight is not None,
        "imputations": imputations,
        "cohort_digest": cohort.digest,
        "reading": cohort.reading,
        "mapping": cohort.mapping,
        "flow": cohort.flow,
    }


def _fewest_patients(cohort: PreparedCohort) -> int | None:
    if cohort.patient is None:
        return None
    event = None if cohort.kind == "continuous" else cohort.event
    return smallest_group(np.empty((cohort.n, 0)), event, cohort.patient)
