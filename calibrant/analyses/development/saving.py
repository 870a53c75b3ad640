"""The new model as a file. Nothing in it is one patient's value."""

from typing import Any

import numpy as np

from calibrant.analyses.development.preparing import model_of
from calibrant.analyses.development.setting import Development
from calibrant.analyses.development.specification import Variable
from calibrant.analyses.fingerprint import fingerprint
from calibrant.analyses.refitting.assessment import part
from calibrant.analyses.refitting.saving import slug, with_range
from calibrant.arrays import Floats
from calibrant.equations import Expression, Model
from calibrant.equations.yaml_text import plain
from calibrant.stats.support import smallest_group


def new_model(
    setting: Development,
    intercept: float,
    terms: dict[str, float],
    columns: Floats,
    *,
    points: dict[str, Any] | None = None,
    **details: Any,
) -> Model:
    """`columns` are those that were fitted. With `points`, the terms are of that derived total."""
    cohort, options, sample = setting.cohort, setting.study.options, setting.fitting.outcome.sample
    used = {
        name
        for text in (points["terms"] if points else terms)
        for name in Expression.parse(text).names
    }
    variables = [one for one in setting.specification.variables if one.key in used]
    name = options.name or f"Local model for {cohort.model.outcome.name}"
    size = part(setting.fitting).model_dump(exclude_none=True)
    event = None if cohort.kind == "continuous" else sample.event
    fitted_on = size | {
        **fingerprint(cohort, {one.key: one.recorded for one in variables}, setting.fitted),
        "smallest_group": smallest_group(columns.T, event, sample.patient),
    }
    study = size | {
        "included": options.population or "",
        "case_control": cohort.mapping.design == "case-control",
        "predictors": {one.key: _spread(setting, one) for one in variables},
    }
    if cohort.weight is not None and cohort.kind == "binary":
        study["prevalence"] = float(f"{sample.prevalence:.3g}")
    details |= {"derived": {"points": points}} if points else {}
    details |= {"thresholds": options.thresholds} if options.thresholds else {}
    return model_of(
        plain(cohort.model.outcome),
        {
            one.key: with_range(one.predictor, one.recorded[setting.fitted], "refit")
            for one in variables
        },
        float(intercept),
        terms,
        id=(slug(name) or "local-model") + "-points" * bool(points),
        name=name + ", points score" * bool(points),
        study=study,
        update={"method": "development", "cohort": fitted_on},
        **details,
    )


def _spread(setting: Development, one: Variable) -> dict[str, Any]:
    values, sample = setting.values[one.key], setting.fitting.outcome.sample
    if one.predictor.type != "number":
        shares = np.bincount(values.astype(np.intp), sample.weights, len(one.predictor.level_names))
        rounded = (shares / len(values)).round(3).tolist()
        return {"shares": dict(zip(one.predictor.level_names, rounded, strict=True))}
    mean = sample.mean(values)
    return {
        "mean": float(f"{mean:.4g}"),
        "sd": float(f"{sample.mean((values - mean) ** 2) ** 0.5:.3g}"),
    }
