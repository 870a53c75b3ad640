"""Finished analyses whose mappings could fill in a new one."""

from typing import Any

from cohorts.analysis_kinds import AnalysisKind
from cohorts.choosing import ChosenModel
from cohorts.models import Analysis, Cohort
from jobs.models import State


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
