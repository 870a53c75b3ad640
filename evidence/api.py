import json
from datetime import datetime
from typing import Any
from uuid import UUID

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema, Status
from ninja.pagination import paginate
from pydantic import BaseModel, ConfigDict, create_model

from accounts.access import load, require_role, signed_in
from accounts.api import optional_token
from accounts.models import Role
from calibrant.analyses.disclosure import Bundle, read_bundle
from calibrant.analyses.pooling.reported import Reported
from calibrant.analyses.pooling.result import PoolingResult
from calibrant.errors import InputError
from cohorts.models import Analysis
from evidence import access, checks, grid
from evidence.actions import drafts, review
from evidence.models import DESCRIPTION, DOMAINS, Bias, Source, State, Subject, Submission
from evidence.pools import Filters, pooled, records_of, studies_of
from registry.access import load_published
from registry.models import ModelVersion

router = Router(tags=["evidence"])


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


def _described(name: str) -> tuple[Any, Any]:
    field = Submission.field(name)
    choices = f" One of: {', '.join(key for key, _ in field.choices)}." if field.choices else ""
    text = f"{field.verbose_name}. {field.help_text}".strip() + choices
    return (bool if name == "developers" else str) | None, Field(None, description=text)


Description: Any = create_model(
    "Description",
    __base__=Strict,
    **{name: _described(name) for name in (*DESCRIPTION, "changes")},  # type: ignore[call-overload]
)


class DraftIn(Strict):
    model: str | None = Field(None, description="A published model, as ID or ID@VERSION.")
    bundle: dict[str, Any] | None = Field(None, description="The content of a bundle's file.")
    figures: Reported | None = Field(None, description="A paper's figures.")
    description: Description = Description()


class NewDraftIn(DraftIn):
    analysis: UUID | None = Field(None, description="A finished analysis on this site.")


class StepIn(Strict):
    step: review.Step
    digest: str = Field(
        "", description="To release or publish: that of the submission as you read it."
    )
    note: str = ""
    bias: dict[str, Bias] = Field({}, description=f"To publish: {', '.join(DOMAINS)}.")
    overlaps: str = Field("", description="To publish: another study's `cohort`, or `separate`.")
    modified: bool = False


class RecordOut(Schema):
    code: str
    number: int
    state: State
    subject: Subject
    source: Source
    superseded: bool
    organisation: str = Field(alias="organisation.name")
    model: str | None
    description: dict[str, Any] | None
    figures: dict[str, Any] | None = Field(description="The bundle, or the paper's figures.")
    bias: dict[str, str]
    published_at: datetime | None
    withdrawal: str

    @staticmethod
    def resolve_model(record: Submission) -> str | None:
        return str(record.version) if record.version else None

    @staticmethod
    def resolve_description(record: Submission) -> dict[str, Any] | None:
        return None if record.withdrawal else record.description | {"changes": record.changes}

    @staticmethod
    def resolve_figures(record: Submission) -> dict[str, Any] | None:
        return None if record.withdrawal else json.loads(record.content)

    @staticmethod
    def resolve_bias(record: Submission) -> dict[str, str]:
        return {domain: getattr(record, domain) for domain in DOMAINS if record.risk_of_bias}


class CommentOut(Schema):
    author: str = Field(alias="author.email")
    at: datetime
    state: str
    text: str


class SubmissionOut(RecordOut):
    id: UUID
    digest: str


class CheckedOut(SubmissionOut):
    checks: dict[str, list[str]] = Field(description="`faults` stop a release; `doubts` do not.")
    comments: list[CommentOut]

    @staticmethod
    def resolve_checks(submission: Submission) -> dict[str, list[str]]:
        found = checks.check(submission)
        return {"faults": found.faults, "doubts": found.doubts}


@router.get("/evidence", response=list[grid.Line], auth=optional_token)
def get_evidence_grid(request: HttpRequest) -> Any:
    """How good the evidence is for each model in each population of its area."""
    return [line for area in grid.areas() for line in area.lines]


@router.get("/evidence/models/{reference}", response=PoolingResult, auth=optional_token)
def get_pooled_evidence(request: HttpRequest, reference: str, filters: Query[Filters]) -> Any:
    """A model's validations, and what they pool to."""
    version = load_published(reference)
    return pooled(version.name, studies_of(version), filters)


@router.get("/evidence/models/{reference}/records", response=list[RecordOut], auth=optional_token)
@paginate
def list_records(request: HttpRequest, reference: str) -> Any:
    """A model's published validations, updates and impact studies."""
    return records_of(load_published(reference), *Subject).select_related("organisation", "version")


@router.get("/evidence/records/{slug:code}/{int:number}", response=RecordOut, auth=optional_token)
def get_record(request: HttpRequest, code: str, number: int) -> Submission:
    return get_object_or_404(Submission.objects.records(), code=code, number=number)


@router.get("/submissions", response=list[SubmissionOut])
@paginate
def list_submissions(request: HttpRequest) -> Any:
    return Submission.objects.visible_to(request.user)


def _given(body: DraftIn) -> dict[str, Any]:
    if body.bundle is not None and body.figures:
        raise InputError("Give a bundle or a paper's figures, not both.")
    figures: Bundle | Reported | None = body.figures
    if body.bundle is not None:
        figures = read_bundle(json.dumps(body.bundle))
    version = ModelVersion.objects.published().find(body.model) if body.model else None
    if body.model and version is None:
        raise InputError("There is no such published model.")
    description = body.description.model_dump(exclude_unset=True)
    return {"figures": figures, "version": version, "description": description}


@router.post("/submissions", response={201: CheckedOut})
def draft_submission(request: HttpRequest, body: NewDraftIn) -> Status:
    """Make a private draft from one of `analysis`, `bundle` and `figures`. It shows what would be public."""
    require_role(request.user, Role.ANALYST)
    actor, given = signed_in(request), _given(body)
    if (body.analysis is None) == (given["figures"] is None):
        raise InputError("Give one of analysis, bundle and figures.")
    if body.analysis is None:
        return Status(201, drafts.create_draft(actor=actor, **given))
    del given["figures"]
    analysis = load(Analysis, actor, body.analysis, Role.ANALYST)
    return Status(201, drafts.draft_from_result(actor=actor, analysis=analysis, **given))


@router.get("/submissions/{uuid:pk}", response=CheckedOut)
def get_submission(request: HttpRequest, pk: UUID) -> Submission:
    return access.load(request.user, pk)


@router.patch("/submissions/{uuid:pk}", response=CheckedOut)
def edit_submission(request: HttpRequest, pk: UUID, body: DraftIn) -> Submission:
    submission = access.load(request.user, pk)
    drafts.edit_draft(actor=signed_in(request), submission=submission, **_given(body))
    return submission


@router.delete("/submissions/{uuid:pk}", response={204: None})
def delete_submission(request: HttpRequest, pk: UUID) -> Status:
    drafts.delete_draft(actor=signed_in(request), submission=access.load(request.user, pk))
    return Status(204, None)


@router.post("/submissions/{uuid:pk}/corrections", response={201: CheckedOut})
def correct_record(request: HttpRequest, pk: UUID) -> Status:
    """Start the next version of a published record, as a draft."""
    record = access.load(request.user, pk)
    return Status(201, drafts.draft_correction(actor=signed_in(request), record=record))


@router.post("/submissions/{uuid:pk}/steps", response=CheckedOut)
def take_submission_step(request: HttpRequest, pk: UUID, body: StepIn) -> Submission:
    submission = access.load(request.user, pk)
    review.take(
        body.step,
        actor=signed_in(request),
        submission=submission,
        **body.model_dump(exclude={"step"}),
    )
    return submission
