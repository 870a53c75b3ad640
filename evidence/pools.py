"""The published evidence on a model, worked out afresh from its records and its catalog entry."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from django.db.models import Count, Max, Q
from pydantic import BaseModel, Field

from calibrant.analyses.pooling.options import PoolingOptions
from calibrant.analyses.pooling.result import PoolingResult
from calibrant.analyses.pooling.run import pool
from calibrant.analyses.pooling.studies import Study, catalog_studies
from calibrant.equations import Model, fold
from evidence.models import Subject, Submission
from registry.models import ModelVersion

EQUATION = (
    "gives",
    "strata",
    "derived",
    "intercept",
    "terms",
    "centre",
    "baseline_survival",
    "risk",
)


class Filters(BaseModel):
    population: str = Field("", description="A population's id.")
    setting: str = ""
    country: str = ""
    bias: Literal["", "low", "not high"] = Field("", description="PROBAST's overall risk of bias.")
    independent: bool = Field(False, description="Only studies known to be by other authors.")
    across_populations: bool = Field(False, description="Pool the populations together.")

    def admits(self, study: Study) -> bool:
        places = ("population", "setting", "country")
        refused = {"": (), "not high": ("high",), "low": ("high", "unclear", None)}[self.bias]
        return (
            all(fold(getattr(self, name)) in ("", fold(getattr(study, name))) for name in places)
            and study.risk_of_bias not in refused
            and bool(study.independent or not self.independent)
        )


def records_of(version: ModelVersion, *subjects: Subject) -> Any:
    live = Submission.objects.live().filter(version__slug=version.slug, subject__in=subjects)
    return live.order_by("published_at")


def studies_of(version: ModelVersion, records: Iterable[Submission] | None = None) -> list[Study]:
    """A validation of another version counts only if that has the same equation."""
    studies, alike = catalog_studies(version.model), {version.pk: True}
    for record in records_of(version, Subject.VALIDATION) if records is None else records:
        key = record.version_id
        if key not in alike and record.version:
            alike[key] = _equation(record.version.model) == _equation(version.model)
        apart = {} if alike[key] else {"apart": "another version of the equation"}
        studies.append(record.study.model_copy(update=apart))
    horizon = version.model.outcome.horizon
    default = {"horizon": str(horizon)} if horizon else {}
    return [study if study.horizon else study.model_copy(update=default) for study in studies]


def _equation(model: Model) -> list[Any]:
    coding = {name: (p.type, p.unit, p.level_names) for name, p in model.predictors.items()}
    return [coding, *(getattr(model, field) for field in EQUATION)]


def pooled(name: str, studies: Sequence[Study], filters: Filters) -> PoolingResult:
    options = PoolingOptions(across_populations=filters.across_populations)
    return pool(list(filter(filters.admits, studies)), options, model=name, pool_unstated=False)


class Validated(NamedTuple):
    id: str
    name: str
    url: str
    studies: list[Study]

    @classmethod
    def of(cls, version: ModelVersion, studies: list[Study]) -> "Validated":
        return cls(version.slug, version.name, version.get_absolute_url(), studies)


def validated_models() -> list[Validated]:
    """Every model that has evidence. It is kept until a record or a model is published or withdrawn."""
    records = Submission.objects.records().aggregate(Max("changed_at"), Count("pk"))
    versions = ModelVersion.objects.published().aggregate(Max("published_at"), Count("pk"))
    return _validated_models((*records.values(), *versions.values()))


@lru_cache(maxsize=1)
def _validated_models(stamp: tuple[Any, ...]) -> list[Validated]:
    live = Submission.objects.live().filter(subject=Subject.VALIDATION)
    slugs = dict(live.order_by().values_list("version", "version__slug").distinct())
    records = defaultdict(list)
    for record in live.order_by("published_at"):
        records[slugs.get(record.version_id)].append(record)
    evidenced = Q(validations__gt=0) | Q(slug__in=live.values("version__slug"))
    return [
        Validated.of(v, studies_of(v, records[v.slug]))
        for v in ModelVersion.objects.published().current().filter(evidenced)
    ]
