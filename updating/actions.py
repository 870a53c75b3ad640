"""Adoption: a result's new model becomes one of the organisation's own."""

from django.db import transaction

from accounts import audit
from accounts.models import User
from calibrant.analyses import load_result
from calibrant.analyses.refitting.result import Adoptable
from calibrant.errors import InputError
from cohorts.models import Analysis
from registry.actions import add_model
from registry.models import ModelVersion


@transaction.atomic
def adopt_model(*, actor: User, analysis: Analysis, step: str | None) -> ModelVersion:
    """Store it as a private model. Adopting the same step again finds the same one."""
    result = load_result(analysis.result) if analysis.done else None
    if not isinstance(result, Adoptable):
        raise InputError("This result holds no new model.")
    # The digest is in it because several steps may share the name that the user gave.
    tag = analysis.pk.hex[:4] + result.new_model(step).digest[:4]
    model = result.new_model(step, cohort=analysis.cohort.name, tag=tag)
    version = add_model(actor=actor, text=model.text)
    audit.record(actor=actor, action="model.adopted", subject=version, analysis=str(analysis.pk))
    return version


def adopt_adjustment(*, actor: User, result: Adoptable) -> ModelVersion:
    tag = result.new_model().digest[:6]
    return add_model(actor=actor, text=result.new_model(tag=tag).text)
