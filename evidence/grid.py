"""Where the evidence is good, poor or absent: models by population."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal, NamedTuple

from pydantic import BaseModel

from calibrant.analyses.pooling.result import PoolingResult
from calibrant.analyses.pooling.run import distinct
from calibrant.analyses.pooling.studies import Study
from calibrant.equations import populations
from evidence.pools import Filters, Validated, pooled, validated_models
from registry.models import ModelVersion

COHORTS, EVENTS = 3, 100


class Cell(BaseModel):
    """The grade is of the evidence, not of the model. C and O/E are pooled, or a lone study's."""

    population: str
    grade: Literal["good", "poor", "absent"] = "absent"
    cohorts: int = 0
    c_statistic: float | None = None
    oe_ratio: float | None = None


class Line(BaseModel):
    model: str
    name: str
    url: str
    cells: list[Cell]


class Area(NamedTuple):
    name: str
    populations: dict[str, str]
    lines: list[Line]


def grade(studies: Sequence[Study]) -> Literal["good", "poor", "absent"]:
    """Good evidence is three cohorts not at high risk of bias, with 100 events among them, of which
    one is independent and one reports O/E."""
    counted = [study for study in studies if not study.left_out()]
    sound = [study for study in counted if study.risk_of_bias != "high"]
    cohorts = distinct(sound)
    sizes = [study.n if "rmse" in study.measures else study.events for study in cohorts]
    good = (
        len(cohorts) >= COHORTS
        and sum(filter(None, sizes)) >= EVENTS
        and any(study.independent for study in sound)
        and any("oe_ratio" in study.measures and not study.left_out("oe_ratio") for study in sound)
    )
    return "good" if good else "poor" if counted else "absent"


def cell(population: str, studies: Sequence[Study]) -> Cell:
    if not any(study.population == population for study in studies):
        return Cell(population=population)
    result = pooled("", studies, Filters(population=population))
    return Cell(
        population=population,
        grade=grade(result.studies),
        cohorts=len(distinct(study for study in result.studies if not study.left_out())),
        c_statistic=_best(result, "c_statistic"),
        oe_ratio=_best(result, "oe_ratio"),
    )


def _best(result: PoolingResult, name: str) -> float | None:
    synthesis = result.pools[0].measures[name]
    if synthesis.pooled:
        return synthesis.pooled.measure.estimate
    usable = [result.studies[e.study] for e in synthesis.counted or synthesis.entries]
    usable = [study for study in usable if not study.left_out(name)]
    return usable[0].measures[name].estimate if len(usable) == 1 else None


def areas() -> list[Area]:
    """For each clinical area, the catalog's models and any other that has evidence there."""
    validated = {model.id: model for model in validated_models()}
    members: dict[str, dict[str, Validated]] = defaultdict(dict)
    columns: dict[str, dict[str, str]] = defaultdict(dict)
    for key, population in populations().items():
        columns[population.area][key] = population.name
    catalog = ModelVersion.objects.published().current().filter(organisation=None)
    for v in catalog.only("slug", "name", "populations", "state", "superseded", "version"):
        for key in v.populations.split():
            members[populations()[key].area][v.slug] = validated.get(v.slug) or Validated.of(v, [])
    for model in validated.values():
        for key in {study.population for study in model.studies} & populations().keys():
            members[populations()[key].area][model.id] = model
    return [
        Area(
            area,
            keys,
            [_line(m, keys) for m in sorted(members[area].values(), key=lambda m: m.name)],
        )
        for area, keys in columns.items()
        if members[area]
    ]


def _line(model: Validated, keys: dict[str, str]) -> Line:
    cells = [cell(key, model.studies) for key in keys]
    return Line(model=model.id, name=model.name, url=model.url, cells=cells)
