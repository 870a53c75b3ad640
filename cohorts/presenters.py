"""Lists made ready for the pages."""

from dataclasses import dataclass
from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpRequest

from accounts import audit
from accounts.models import User
from calibrant.cohorts import Sample, lacks, samples
from calibrant.cohorts.matching import match_columns
from cohorts.analysis_kinds import AnalysisKind
from cohorts.choosing import ChosenModel
from cohorts.models import Analysis, Cohort
from jobs.models import State
from registry.models import ModelVersion


def page_of(request: HttpRequest, items: QuerySet) -> Page:
    return Paginator(items, 50).get_page(request.GET.get("page"))


def sample_named(sample_id: str) -> Sample | None:
    return next((sample for sample in samples() if sample.id == sample_id), None)


def samples_for(reference: str) -> list[Sample]:
    return [sample for sample in samples() if sample.model == reference]


def models_to_choose(user: Any) -> list[ModelVersion]:
    versions = ModelVersion.objects.visible_to(user).current()
    return list(versions.order_by("area", "name").defer("search_text"))


@dataclass(frozen=True)
class Fit:
    model: str
    name: str
    outcome: str
    runnable: bool
    found: int
    lacks: list[str]
    """The labels of the predictors that it needs and that no column heading names."""
    does_without: list[str]
    """The same, of those that the model has its own rule for."""

    @property
    def share(self) -> float:
        return self.found / (self.found + len(self.lacks) + len(self.does_without) or 1)

    @property
    def near(self) -> bool:
        return self.share > 0.7 or (self.share >= 0.5 and self.found > 2)


def model_fits(user: Any, columns: list[str]) -> list[Fit]:
    """How near a cohort comes to having what each model needs, the nearest first."""
    fits = [_fit(version, columns) for version in models_to_choose(user)]
    return sorted(fits, key=lambda fit: (-fit.share, -fit.found, fit.name))


def _fit(version: ModelVersion, columns: list[str]) -> Fit:
    model = version.model
    matches, needed = match_columns(model, model.inputs, columns), lacks(model, columns)
    absent = {name: model.inputs[name].label for name, one in matches.items() if not one.columns}
    return Fit(
        model=version.reference,
        name=model.name,
        outcome=model.outcome.name,
        runnable=model.runnable,
        found=len(matches) - len(absent),
        lacks=[label for name, label in absent.items() if name in needed],
        does_without=[label for name, label in absent.items() if name not in needed],
    )


def saved_mappings(
    user: Any, kind: AnalysisKind, chosen: ChosenModel | None, cohort: Cohort
) -> list[Analysis]:
    """The latest finished analysis of this model, or else kind, on each of the last few cohorts.

    Failing one on this cohort, its latest of any model still knows the outcome and the codes.
    """
    earlier = finished = Analysis.objects.visible_to(user).filter(job__state=State.DONE)
    if chosen is None:
        earlier = earlier.filter(kind=kind.name)
    elif chosen.version:
        earlier = earlier.filter(version__slug=chosen.version.slug)
    else:
        earlier = earlier.filter(reference=chosen.reference)
    latest: dict[Any, Analysis] = {}
    for analysis in [*earlier[:50], *finished.filter(cohort=cohort).exclude(reference="")[:1]]:
        latest.setdefault(analysis.cohort_id, analysis)
    return list(latest.values())[:5]


def parent_analysis(user: Any, chosen: ChosenModel | None, cohort: Cohort) -> Analysis | None:
    """For an adopted model, the latest fit of its parent to this cohort, whose mapping suits it."""
    if not (chosen and chosen.model.update):
        return None
    parents = [parent.digest for parent in chosen.model.parents]
    finished = Analysis.objects.visible_to(user).filter(cohort=cohort, job__state=State.DONE)
    return finished.filter(kind__in=("update", "extension"), version__digest__in=parents).first()


def problem_for(user: User, subject: Cohort | Analysis) -> str | None:
    """Why its job was refused. That may quote a cell, so it is for analysts and is audited."""
    problem = subject.problem if user.is_analyst else None
    if problem:
        audit.record_read(actor=user, action="problem.viewed", subject=subject)
    return problem
