"""Prepare models for display."""

import json
from functools import lru_cache
from typing import Any, NamedTuple

from calibrant.analyses.fingerprint import is_private
from calibrant.equations import Model, other_units, populations, run_example
from calibrant.equations.predictors import plural
from calibrant.reports.models import effects, wording
from calibrant.reports.models.calculator import Calculation, blank_rule, calculate, contributions
from calibrant.reports.models.citations import citation_text
from calibrant.reports.models.overview import PROVENANCE, outcome_phrase, overview
from calibrant.reports.models.reference import as_values, predictions, reference_patient
from calibrant.reports.models.typeset import typeset
from registry.models import ModelVersion

MOST_BARS = 12


def equation(model: Model) -> dict[str, Any]:
    """What both a model's page and the preview of a new one show."""
    contrasts = effects.contrasts(model) if model.runnable else []
    return {
        "model": model,
        "formulas": typeset(model),
        "measure": effects.effect_measure(model),
        "contrasts": [(c, effects.effect_text(model, c.difference)) for c in contrasts],
        "some_vary": any(contrast.varies for contrast in contrasts),
        "examples": [
            {"example": example, "inputs": _inputs(model, example.inputs), "checks": checks}
            for example in model.examples
            for checks in [run_example(model, example)]
        ],
        "example_defaults": _inputs(model, model.example_defaults),
    }


def _inputs(model: Model, entries: dict[str, Any]) -> str:
    labels = {key: predictor.label for key, predictor in model.predictors.items()}
    pairs = ((labels.get(key, key.replace("_", " ")), text) for key, text in entries.items())
    return "; ".join(f"{label}: {text or 'blank'}" for label, text in pairs)


@lru_cache(maxsize=128)
def model_page(model: Model) -> dict[str, Any]:
    charts = effects.effect_charts(model) if model.runnable else []
    return equation(model) | {
        "facts": overview(model),
        "fitted": is_private(model),
        "provenance": PROVENANCE[model.provenance.checked],
        "populations": {key: p for key, p in populations().items() if key in model.populations},
        "predictors": [
            {
                "name": key,
                "predictor": p,
                "possible": p.possible and p.with_unit(p.possible),
                "development": p.development and p.with_unit(p.development),
                "other_units": list(map(plural, other_units(p))),
                "synonyms": [(level, words) for level, words in p.levels.items() if words],
                "blank": blank_rule(model, key),
            }
            for key, p in model.inputs.items()
        ],
        "case_mix": list(model.study.case_mix.items()),
        "charts": [(chart, json.dumps(chart.spec)) for chart in charts],
        "reference": _reference(model) if model.runnable else None,
        "citations": [(citation, citation_text(citation)) for citation in model.citations],
    }


def _reference(model: Model) -> dict[str, str] | None:
    patient = reference_patient(model)
    if patient is None:
        return None
    shown = {key: model.inputs[key].show(value) for key, value in patient.items()}
    prediction = float(predictions(model, as_values([patient]))[0][0])
    return {"patient": _inputs(model, shown), "result": wording.prediction_text(model, prediction)}


class Bar(NamedTuple):
    """A contribution, drawn from the middle of a strip that is 100 wide."""

    label: str
    value: str
    reference: str
    effect: str
    raises: bool
    start: str
    width: str


def result(model: Model, entries: dict[str, str]) -> dict[str, Any]:
    found = calculate(model, entries)
    context: dict[str, Any] = {"calculation": found, "outcome": outcome_phrase(model)}
    if found.prediction is None:
        return context
    context |= {"figure": wording.prediction_text(model, found.prediction)}
    if wording.gives_risk(model):
        frequency = wording.frequency(found.prediction)
        icons = [(i % 20 * 12, i // 20 * 20, i < frequency.affected) for i in range(100)]
        context |= {"frequency": frequency.text, "icons": icons}
    others = {h: calculate(model, entries, h).prediction for h in model.horizons}
    context["horizons"] = [
        (h, wording.percent(risk)) for h, risk in others.items() if risk is not None
    ]
    return context | {"bars": _bars(model, found), "measure": effects.effect_measure(model)}


def _bars(model: Model, found: Calculation) -> list[Bar]:
    parts = contributions(model, found.patient)
    largest = max((abs(part.difference) for part in parts), default=0)
    sign, bars = "× " if wording.gives_risk(model) else "", []
    for label, value, reference, difference in parts:
        width = max(50 * abs(difference) / largest, 1)
        effect = sign + effects.effect_text(model, difference)
        start = 50 if difference > 0 else 50 - width
        bars.append(
            Bar(label, value, reference, effect, difference > 0, f"{start:.1f}", f"{width:.1f}")
        )
    return bars


def prevalence_bars(own: list[ModelVersion], others: list[ModelVersion]) -> list[dict[str, Any]]:
    """How common the outcome was where each model was built, commonest first."""
    bars: list[dict[str, Any]] = []
    for versions in (own, others):
        known = [version for version in versions if version.overview["prevalence"]]
        for version in known[:MOST_BARS]:
            built_for = [
                p.name for key, p in populations().items() if f" {key} " in version.populations
            ]
            bar = {"version": version, "own": versions is own, "built_for": ", ".join(built_for)}
            bars.append(bar | {"prevalence": version.overview["prevalence"]})
    bars.sort(key=lambda bar: -bar["prevalence"])
    return [
        bar | {"width": f"{100 * bar['prevalence'] / bars[0]['prevalence']:.1f}"} for bar in bars
    ]
