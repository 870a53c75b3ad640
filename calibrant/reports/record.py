"""The record of what was run, from which a result can be reproduced."""

from typing import Any

from calibrant.analyses.results import Analysed, ModelRecord, Result
from calibrant.cohorts.mapping import Mapping
from calibrant.reports.formatting import exact_percentage
from calibrant.reports.structure import Section, Table, Text
from calibrant.settings import Settings

METHODS = "Methods and settings"
_PLAIN_CODES = {"1": "yes", "0": "no"}


def record(result: Analysed, methods: str) -> Section:
    """The methods in a paragraph, and every setting."""
    rows = []
    for model in models_of(result):
        rows += [
            ["Model", f"{model.id}, version {model.version}"],
            ["Model file hash", model.digest[:16]],
        ]
    if digest := getattr(result, "cohort_digest", None):
        rows.append(["Cohort hash", digest[:16]])
    rows.append(["Software", f"Calibrant {result.software}"])
    for settings in settings_of(result):
        shorter = {"levels": recodings(settings)} if isinstance(settings, Mapping) else {}
        # Without a prepared cohort, a mapping's defaults (impute, for one) were never used.
        unused = isinstance(settings, Mapping) and not isinstance(result, Result)
        values = settings.model_dump(exclude_defaults=unused, exclude={"model"}) | shorter
        rows += [
            [name.replace("_", " ").capitalize(), _plain(value)]
            for name, value in values.items()
            if _plain(value)
        ]
    paragraph = f"{methods} The analysis was run in Calibrant {result.software}."
    return Section(
        METHODS,
        [Text(paragraph), Table("What was run", ["Setting", "Value"], rows, prose=1)],
        folded=True,
    )


def models_of(result: Analysed) -> list[ModelRecord]:
    """The result's `models`, each a record or holding one, or else its `model`, if it has either."""
    entries = getattr(result, "models", None) or [getattr(result, "model", None)]
    records = [getattr(entry, "model", entry) for entry in entries]
    return [record for record in records if isinstance(record, ModelRecord)]


def settings_of(result: Analysed) -> list[Settings]:
    """Whichever of the reading options, mapping and analysis options the result has."""
    found = [getattr(result, name, None) for name in ("reading", "mapping", "options")]
    return [settings for settings in found if isinstance(settings, Settings)]


def recodings(mapping: Mapping) -> dict[str, dict[str, str]]:
    """The matched levels, less the predictors whose values all speak for themselves."""
    return {
        name: levels
        for name, levels in mapping.levels.items()
        if any(level not in (cell, _PLAIN_CODES.get(cell)) for cell, level in levels.items())
    }


def sampling(result: Result) -> list[str]:
    """Sentences on weights, repeated patients and imputation, where they apply."""
    sentences = []
    if (prevalence := result.mapping.prevalence) is not None:
        sentences.append(
            f"Cases and controls were weighted to a prevalence of {exact_percentage(prevalence)}, taken as known."
        )
    elif result.weighted:
        sentences.append("Every estimate was weighted by the sampling weights.")
    if result.patients is not None:
        sentences.append("Intervals and tests used sandwich variances clustered by patient.")
    elif result.weighted:
        sentences.append("Intervals and tests used sandwich variances.")
    if result.imputations:
        timed = " (its indicator and Nelson-Aalen hazard)" * (
            result.outcome_type == "time-to-event"
        )
        sentences.append(
            f"Missing predictors were imputed {result.imputations} times by chained equations, with "
            f"predictive mean matching (a multinomial model for categories) and the outcome{timed} in the "
            "imputation model. Results were pooled by Rubin's rules."
        )
    return sentences


def _plain(value: Any) -> str:
    if isinstance(value, dict):
        return "; ".join(
            f"{key} ({_plain(item)})" if isinstance(item, dict) else f"{key} = {_plain(item)}"
            for key, item in value.items()
        )
    if isinstance(value, list | tuple):
        return ", ".join(map(_plain, value))
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return "" if value is None or value is False else "yes" if value is True else str(value)
