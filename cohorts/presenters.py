"""What both the pages and the API look up."""

from accounts import audit
from accounts.models import User
from calibrant.cohorts import Sample, samples
from cohorts.models import Analysis, Cohort


def sample_named(sample_id: str) -> Sample | None:
    return next((sample for sample in samples() if sample.id == sample_id), None)


def samples_for(reference: str) -> list[Sample]:
    return [sample for sample in samples() if sample.model == reference]


def problem_for(user: User, subject: Cohort | Analysis) -> str | None:
    """Why its job was refused. That may quote a cell, so it is for analysts and is audited."""
    problem = subject.problem if user.is_analyst else None
    if problem:
        audit.record_read(actor=user, action="problem.viewed", subject=subject)
    return problem
