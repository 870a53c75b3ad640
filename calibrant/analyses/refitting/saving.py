"""Turn fitted coefficients into a model file."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from calibrant.analyses.fingerprint import fingerprint
from calibrant.analyses.phrases import listed
from calibrant.analyses.refitting.assessment import part
from calibrant.analyses.refitting.result import Assessment
from calibrant.analyses.refitting.setting import Setting
from calibrant.arrays import Floats
from calibrant.equations import Evidence, Horizon, Model, Predictor
from calibrant.equations.derivation import derive_model
from calibrant.equations.yaml_text import plain
from calibrant.stats.calibration import bounded
from calibrant.stats.grids import round_steps
from calibrant.stats.support import smallest_group

SUFFIXES = {
    "original": "unchanged",
    "intercept": "new intercept",
    "recalibrate": "recalibrated",
    "revise": "revised",
    "refit": "refitted",
    "stack": "stacked",
    "extend": "extended",
    "prevalence": "approximate intercept",
}
DESCRIPTIONS = {
    "original": "unchanged",
    "intercept": "with a new intercept from local patients",
    "recalibrate": "with a new intercept and slope from local patients",
    "revise": "with some coefficients revised on local patients",
    "refit": "with all coefficients refitted on local patients, and shrunk",
    "stack": "combined by stacked regression on local patients",
    "extend": "recalibrated and given new predictors on local patients",
}


def slug(name: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", name.lower()))[:60].strip("-")


def identity(parent: Model, method: str, name: str | None) -> dict[str, Any]:
    """The id and name of a new model."""
    suffix = SUFFIXES[method]
    return {
        "id": slug(name or "") or f"{parent.id[:45].rstrip('-')}-{suffix.replace(' ', '-')}",
        "name": name or f"{parent.name[:150]}, {suffix}",
    }


def model_file(
    setting: Setting,
    method: str,
    coefficients: Floats,
    performance: Assessment,
    added_terms: list[str] | None = None,
    added: Mapping[str, tuple[Predictor, Floats]] | None = None,
    shrinkage: float | None = None,
) -> str:
    """`added` holds each new predictor with its recorded values."""
    cohort, parents, added = setting.cohort, setting.parents, added or {}
    texts = [*(setting.design.terms if setting.design else []), *(added_terms or [])]
    split = 1 + len(parents)
    summary = f"{listed([parent.name for parent in parents])}, {DESCRIPTIONS[method]}."

    def derived(fitted_on: dict[str, Any] | None = None, **details: Any) -> Model:
        return derive_model(
            parents,
            **identity(parents[0], method, setting.options.name),
            method=method,
            intercept=coefficients[0],
            weights=coefficients[1:split].tolist(),
            terms=dict(zip(texts, coefficients[split:].tolist(), strict=True)),
            predictors={name: predictor for name, (predictor, _) in added.items()},
            fixed={name: cohort.values[name][0] for name in cohort.mapping.fixed},
            limits=[_limits(setting, index) for index in range(len(parents))],
            cohort=fitted_on,
            shrinkage=shrinkage,
            details={"summary": summary} | details,
            kind=setting.outcome.kind,
            horizon=Horizon.parse(cohort.mapping.horizon) if cohort.mapping.horizon else None,
        )

    draft = derived()
    if method == "original":
        return draft.text
    values = cohort.values | {name: values for name, (_, values) in added.items()}
    fitted_on = {
        **fingerprint(cohort, {name: values[name] for name in draft.inputs}, setting.fitted),
        "smallest_group": _smallest_group(setting, method, coefficients),
    }
    return derived(
        part(setting.fitting).model_dump(exclude_none=True) | fitted_on,
        predictors={
            name: with_range(p, values[name][setting.fitted], method)
            for name, p in draft.predictors.items()
        },
        performance=evidence(performance),
    ).text


def with_range(predictor: Predictor, values: Floats, method: str) -> dict[str, Any]:
    """Beyond a new intercept, the fit is known only over this cohort's values, so others get a warning.

    The ends are rounded outwards, so that neither is one patient's value.
    """
    entry, possible = plain(predictor), predictor.possible
    known = values[~np.isnan(values)]
    known = known[~possible.excludes(known)] if possible else known  # A rule may mark blanks so.
    if predictor.type != "number" or method == "intercept" or not len(known) or not np.ptp(known):
        return entry
    steps = round_steps(known.min(), known.max(), 8)
    low, high = steps[0], steps[np.searchsorted(steps, known.max())]
    for limits in (possible, None if method == "refit" else predictor.development):
        narrowed = np.clip([low, high], *limits) if limits else (low, high)
        low, high = narrowed if narrowed[0] < narrowed[1] else (low, high)
    typical = float(f"{np.median(known):.2g}") if predictor.typical is None else predictor.typical
    return entry | {"development": [float(low), float(high)], "typical": typical}


def evidence(performance: Assessment) -> list[dict[str, Any]]:
    """The figures that a model file has fields for."""
    found = {
        "Corrected for optimism": performance.measures,
        "In held-out rows": performance.held_out,
    }
    return [
        {"label": label, "development": measures is performance.measures}
        | {
            name: [round(value, 4) for value in (measure.estimate, measure.lower, measure.upper)]
            for name, measure in measures.items()
            if name in Evidence.model_fields
            and measure.estimate is not None
            and measure.lower is not None
            and measure.upper is not None
        }
        for label, measures in found.items()
        if measures
    ]


def _smallest_group(setting: Setting, method: str, coefficients: Floats) -> int:
    """The fewest patients that any fitted coefficient rests on, which decides whether it may be published."""
    fitted = np.flatnonzero(coefficients[1:] * (method != "intercept")) + 1
    sample = setting.fitting.outcome.sample
    event = None if setting.outcome.kind == "continuous" else sample.event
    return smallest_group(setting.first[fitted].T, event, sample.patient)


def _limits(setting: Setting, index: int) -> tuple[float, float] | None:
    """Where risks of exactly 0 or 1 were moved in for the fit, the saved model moves them too."""
    own = setting.predictions(next(iter(setting.copies)))[index].linear_predictor
    if np.isfinite(own).all():
        return None
    ends = bounded(np.append(own, [-np.inf, np.inf]))
    return float(ends[-2]), float(ends[-1])
