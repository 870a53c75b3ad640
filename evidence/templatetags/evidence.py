"""The panels that the registry's pages include."""

from collections.abc import Iterable
from typing import Any

from django import template
from django.http import HttpRequest

from calibrant.reports.pooling import METHODS, subtitle
from evidence import grid, presenters
from evidence.models import Subject
from evidence.pools import Filters, pooled, records_of, studies_of, validated_models
from registry.models import ModelVersion
from registry.web import filters_of

register = template.Library()
register.filter(presenters.population_name)


@register.filter
def with_external_c(versions: Iterable[ModelVersion]) -> list[tuple[ModelVersion, Any]]:
    """Each model, with the lowest and highest C among its validations, submitted ones included."""
    spans = {model.id: presenters.c_range(model.studies) for model in validated_models()}
    return [
        (v, spans.get(v.slug) if v.is_published else v.overview["external_c"]) for v in versions
    ]


@register.simple_tag
def model_evidence(request: HttpRequest, version: ModelVersion) -> dict[str, Any]:
    studies, filters = studies_of(version), filters_of(request, Filters)
    result = pooled(version.name, studies, filters)
    rest = list(records_of(version, Subject.UPDATE, Subject.IMPACT).select_related("new_model"))
    return {
        "any": bool(studies),
        "filters": filters,
        "filtered": filters != Filters(),
        "selects": presenters.filter_choices(studies, filters, "population", "setting", "country"),
        "subtitle": subtitle(result),
        "synthesis": presenters.synthesis(result) if result.studies else "",
        "rows": presenters.study_rows(result),
        "methods": METHODS,
        "updates": [record for record in rest if record.subject == Subject.UPDATE],
        "impact": [(r, presenters.effects(r)) for r in rest if r.subject == Subject.IMPACT],
    }


@register.simple_tag
def population_evidence(request: HttpRequest, population: str) -> dict[str, Any]:
    filters = filters_of(request, Filters, population=population)
    studies, models = [], list[dict[str, Any]]()
    for model in validated_models():
        if here := [study for study in model.studies if study.population == population]:
            studies += here
            if (result := pooled(model.name, here, filters)).studies:
                cell, body = grid.cell(population, result.studies), presenters.synthesis(result)
                models.append({"model": model, "cell": cell, "synthesis": body})
    return {
        "any": bool(studies),
        "filters": filters,
        "filtered": filters != Filters(population=population),
        "selects": presenters.filter_choices(studies, filters, "setting", "country"),
        "models": sorted(models, key=lambda item: -item["cell"].cohorts),
    }
