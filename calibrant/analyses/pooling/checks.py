"""Figures that are possible but doubtful, and cohorts that may have been counted before."""

import math
from collections.abc import Iterator
from itertools import pairwise

from calibrant.analyses.disclosure.bundle import SCALES
from calibrant.analyses.disclosure.rules import STEP
from calibrant.analyses.pooling.reported import counted_variance
from calibrant.analyses.pooling.studies import Study
from calibrant.equations import fold
from calibrant.stats.meta import variance_from_interval

LABELS = {"c_statistic": "C", "oe_ratio": "O/E", "calibration_slope": "the slope"}
FACTOR = 2
"""How far a standard error may lie from what other figures imply before it is doubted."""


def cautions(studies: list[Study]) -> list[str]:
    found = [f"{study.label}: {doubt}" for study in studies for doubt in doubts(study)]
    by_size = sorted(studies, key=lambda study: (study.n or 0, study.events or 0))
    for study, other in pairwise(by_size):
        if study.cohort != other.cohort and (why := resemblance(study, other)):
            found.append(f"{other.label} may repeat {study.label}: {why}. Both were counted.")
    return found


def doubts(study: Study) -> list[str]:
    found = [
        doubt for name in LABELS if name in study.measures for doubt in _precision(study, name)
    ]
    value = {name: measure.estimate or 0 for name, measure in study.measures.items()}
    if value.get("c_statistic", 1) < 0.5:
        found.append(
            "C is below 0.5, which suggests that the outcome was coded the wrong way round."
        )
    if (value.get("c_statistic", 0.5) - 0.5) * value.get("calibration_slope", 0) < -0.02:
        found.append("C and the slope disagree on whether higher predictions mean higher risk.")
    if not 0.1 <= value.get("oe_ratio", 1) <= 10:
        found.append("O/E is more than tenfold from 1. Check the units, and that E is a count.")
    if (study.prevalence or 0) > 1.05 * value.get("oe_ratio", 1):
        found.append("O/E and the observed risk together imply an expected risk above 100%.")
    return found


def _precision(study: Study, name: str) -> Iterator[str]:
    measure = study.measures[name]
    if measure.estimate is None or measure.se is None:
        return
    implied = {}
    if measure.lower is not None and measure.upper is not None:
        limits = measure.lower, measure.upper
        scale = SCALES.get(name, "linear")
        implied["its interval"] = variance_from_interval(measure.estimate, *limits, scale)
    if not study.weighted and (name != "c_statistic" or measure.estimate < 0.95):
        implied["the counts"] = counted_variance(name, measure.estimate, study.n, study.events)
    for source, variance in implied.items():
        if 0 < variance < math.inf and not 1 / FACTOR < measure.se / variance**0.5 < FACTOR:
            yield (
                f"The standard error of {LABELS[name]} is {measure.se:.2g}, where {source} would "
                f"give about {variance**0.5:.2g}."
            )


def resemblance(study: Study, other: Study) -> str | None:
    """Why two studies of one model may share patients."""
    if study.cohort and fold(study.cohort) == fold(other.cohort):
        return "it names the same cohort"
    counts = [(study.n, other.n), (study.events, other.events)]
    gaps = [abs(a - b) for a, b in counts if a is not None and b is not None]
    exact = {study.source, other.source} <= {"typed", "catalog"}
    if len(gaps) == 2 and max(gaps) <= (0 if exact else STEP):
        return "it has the same numbers of patients and events"
    return None
