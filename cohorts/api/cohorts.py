from datetime import datetime
from typing import Any
from uuid import UUID

from django.http import Http404, HttpRequest
from ninja import Field, File, Form, Router, Schema, Status, UploadedFile
from ninja.pagination import paginate
from pydantic import BaseModel, ConfigDict

from accounts import audit
from accounts.access import load, require_role, signed_in
from accounts.api import analyst_token
from accounts.models import Role
from calibrant.cohorts import Mapping, ReadOptions, Suggestions, suggest
from calibrant.errors import InputError
from cohorts import presenters
from cohorts.actions import cohorts as actions
from cohorts.actions.analyses import require_ready
from cohorts.choosing import choose_model
from cohorts.contents import Choices, Contents
from cohorts.fits import Fit, model_fits
from cohorts.models import Cohort, Stage
from jobs.api import JobOut

router = Router(tags=["cohorts"])


class WithJob(Schema):
    id: UUID
    created_at: datetime
    job: JobOut
    problem: str | None = Field(description="Why the job was refused. Only analysts are told.")

    @staticmethod
    def resolve_problem(subject: Any, context: dict[str, Any]) -> str | None:
        return presenters.problem_for(context["request"].user, subject)


class CohortOut(WithJob):
    name: str
    stage: Stage
    rows: int | None
    columns: int | None
    expires_at: datetime | None = Field(
        description="When it is deleted, as unconfirmed or past retention."
    )


class FitOut(Schema):
    model: str
    name: str
    lacks: list[str]
    does_without: list[str] = Field(description="Also absent, but the model has a rule for that.")


class WithMapping(BaseModel):
    model_config = ConfigDict(extra="forbid")

    mapping: Mapping = Mapping()


class ModelAndMapping(WithMapping):
    model: str = Field(description="A model's id, or column:NAME or score:NAME.")


@router.get("/cohorts", response=list[CohortOut])
@paginate
def list_cohorts(request: HttpRequest) -> Any:
    require_role(request.user)
    return Cohort.objects.visible_to(request.user)


@router.post("/cohorts", response={202: CohortOut}, auth=analyst_token)
def upload_cohort(
    request: HttpRequest,
    file: File[UploadedFile],
    name: Form[str] = "",
    catalog: File[UploadedFile | None] = None,
) -> Status:
    """Start reading a file. When its job is done, look at its contents and confirm it.

    A SAS file's value labels come from its format `catalog`.
    """
    actor = signed_in(request)
    return Status(202, actions.upload_cohort(actor=actor, file=file, name=name, catalog=catalog))


@router.post("/cohorts/samples/{slug:sample_id}", response={202: CohortOut})
def add_sample(request: HttpRequest, sample_id: str) -> Status:
    """Add a simulated cohort, which needs no confirming."""
    require_role(request.user, Role.ANALYST)
    if (sample := presenters.sample_named(sample_id)) is None:
        raise Http404
    return Status(202, actions.add_sample(actor=signed_in(request), sample=sample))


@router.get("/cohorts/{uuid:pk}", response=CohortOut)
def get_cohort(request: HttpRequest, pk: UUID) -> Cohort:
    return load(Cohort, request.user, pk)


@router.delete("/cohorts/{uuid:pk}", response={204: None})
def delete_cohort(request: HttpRequest, pk: UUID) -> Status:
    """Destroy its rows. Finished results stay."""
    cohort = load(Cohort, request.user, pk, Role.ANALYST)
    actions.delete_cohort(actor=signed_in(request), cohort=cohort)
    return Status(204, None)


@router.get("/cohorts/{uuid:pk}/contents", response=Contents)
def get_cohort_contents(request: HttpRequest, pk: UUID) -> Contents:
    """What was understood: the first rows, a profile of each column, and likely identifiers."""
    cohort = load(Cohort, request.user, pk, Role.ANALYST)
    if not cohort.ready and not actions.is_read(cohort):
        raise InputError(f"The file has not been read: its job is {cohort.job.state}.")
    audit.record(actor=signed_in(request), action="cohort.previewed", subject=cohort)
    return cohort.files.contents("kept" if cohort.ready else "upload")


@router.post("/cohorts/{uuid:pk}/reread", response={202: CohortOut})
def reread_cohort(request: HttpRequest, pk: UUID, options: ReadOptions) -> Status:
    """Read the file again with another sheet, separator, encoding or heading row."""
    cohort = load(Cohort, request.user, pk, Role.ANALYST)
    actions.reread_cohort(actor=signed_in(request), cohort=cohort, options=options)
    return Status(202, cohort)


@router.post("/cohorts/{uuid:pk}/confirm", response={202: CohortOut})
def confirm_cohort(request: HttpRequest, pk: UUID, choices: Choices) -> Status:
    """Drop likely identifiers, keep the rest, and delete the original file."""
    cohort = load(Cohort, request.user, pk, Role.ANALYST)
    actions.confirm_cohort(actor=signed_in(request), cohort=cohort, choices=choices)
    return Status(202, cohort)


@router.get("/cohorts/{uuid:pk}/models", response=list[FitOut])
def list_cohort_models(request: HttpRequest, pk: UUID) -> list[Fit]:
    """Each model, with the predictors that no column heading names."""
    cohort = load(Cohort, request.user, pk, Role.ANALYST)
    require_ready(cohort)
    return model_fits(request.user, cohort.files.contents().columns)


@router.post("/cohorts/{uuid:pk}/suggestions", response=Suggestions)
def suggest_mapping(request: HttpRequest, pk: UUID, body: ModelAndMapping) -> Suggestions:
    """What each predictor would be read from under this mapping, and what is unresolved."""
    cohort = load(Cohort, request.user, pk, Role.ANALYST)
    require_ready(cohort)
    audit.record(actor=signed_in(request), action="cohort.previewed", subject=cohort)
    return suggest(choose_model(request.user, body.model).model, cohort.files.table(), body.mapping)
