"""Releasing a submission, and what becomes of it."""

from collections.abc import Collection, Mapping
from typing import Any, Literal

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.utils import timezone

from accounts import audit
from accounts.access import require_role
from accounts.models import Membership, Role, User
from calibrant.errors import InputError
from evidence import access, checks
from evidence.actions.drafts import require_state
from evidence.models import DOMAINS, Bias, Comment, Releaser, State, Subject, Submission
from evidence.notices import notify
from evidence.pools import records_of
from registry import actions as registry
from registry.models import ModelVersion
from registry.models import State as ModelState

Step = Literal["release", "comment", "request-changes", "reject", "publish", "withdraw"]
MAX_NOTE = 2000
SEPARATE = "separate"
"""A reviewer's finding that a study shares no patients with any other."""


@transaction.atomic
def choose_releasers(*, actor: User, users: Collection[int]) -> None:
    organisation = require_role(actor, Role.OWNER)
    Releaser.objects.filter(membership__organisation=organisation).delete()
    chosen = Membership.objects.filter(organisation=organisation, role=Role.ANALYST, user__in=users)
    Releaser.objects.bulk_create(Releaser(membership=membership) for membership in chosen)
    ids = " ".join(str(membership.user.pk) for membership in chosen)
    audit.record(actor=actor, action="releasers.chosen", subject=organisation, users=ids)


@transaction.atomic
def release(*, actor: User, submission: Submission, digest: str, note: str = "") -> None:
    """Send it for review. `digest` is that of the content which the actor saw and confirmed."""
    access.require_releaser(actor, submission)
    require_state(submission, State.DRAFT, State.CHANGES)
    if digest != submission.digest:
        raise InputError(
            "The submission has changed since you read it. Read it again, and confirm."
        )
    _require_no_faults(submission)
    submission.released_by = actor
    _move(actor, submission, State.SUBMITTED, _said(note))


@transaction.atomic
def release_all(*, actor: User, digests: Mapping[Submission, str]) -> None:
    """Release every one of them, or none."""
    for submission, digest in digests.items():
        release(actor=actor, submission=submission, digest=digest)


@transaction.atomic
def comment(*, actor: User, submission: Submission, note: str) -> None:
    if not access.may_review(actor, submission):
        access.require_author(actor, submission)
    Comment.objects.create(
        submission=submission, author=actor, text=_said(note, "Write the comment.")
    )
    audit.record(actor=actor, action="submission.commented", subject=submission)
    notify(actor=actor, submission=submission, state="")


@transaction.atomic
def send_back(*, actor: User, submission: Submission, note: str, reject: bool = False) -> None:
    access.require_reviewer(actor, submission)
    require_state(submission, State.SUBMITTED)
    note = _said(note, "Give your reasons, so that the authors can act on them.")
    _move(actor, submission, State.REJECTED if reject else State.CHANGES, note)


@transaction.atomic
def publish(
    *,
    actor: User,
    submission: Submission,
    digest: str,
    bias: Mapping[str, str],
    overlaps: str = "",
    modified: bool = False,
    note: str = "",
) -> None:
    """`overlaps` is the `cohort` of a published study that shares its patients, or `SEPARATE`."""
    access.require_reviewer(actor, submission)
    require_state(submission, State.SUBMITTED)
    if digest != submission.digest:
        raise InputError("The submission has changed since you read it. Read it again.")
    if submission.subject != Subject.IMPACT:
        if any(bias.get(domain) not in Bias.values for domain in DOMAINS):
            raise InputError("Rate the risk of bias in all four domains before you publish.")
        vars(submission).update({domain: bias[domain] for domain in DOMAINS})
    if _require_no_faults(submission).repeats and not overlaps:
        raise InputError(
            "It may repeat a published cohort. Say whether it shares patients with one."
        )
    if overlaps not in ("", SEPARATE, *(study.cohort for study in checks.others(submission))):
        raise InputError("There is no such cohort among this model's published validations.")
    submission.overlaps = "" if overlaps == SEPARATE else overlaps
    submission.modified, submission.published_at = modified, timezone.now()
    submission.new_model = _publish_model(actor, submission)
    earlier = Submission.objects.records().filter(code=submission.code)
    earlier.update(superseded=True, changed_at=submission.published_at)
    _move(actor, submission, State.PUBLISHED, _said(note))


@transaction.atomic
def withdraw(*, actor: User, submission: Submission, note: str) -> None:
    """A published record leaves the pool in all its versions, and its address gives the reason."""
    require_state(submission, State.SUBMITTED, State.CHANGES, State.PUBLISHED)
    if not submission.published_at:
        access.require_author(actor, submission)
    elif not actor.is_curator:
        access.require_releaser(actor, submission)
    note = _said(note, "Say why it is withdrawn.")
    if submission.published_at:
        submission.withdrawal = note
        published = Submission.objects.records().filter(code=submission.code)
        published.update(state=State.WITHDRAWN, withdrawal=note, changed_at=timezone.now())
    _move(actor, submission, State.WITHDRAWN, note)


def take(
    step: str, *, actor: User, submission: Submission, digest: str, note: str, **findings: Any
) -> None:
    """A `Step`, by the name that the page and the API share. `findings` are for publishing."""
    given: dict[str, Any] = {"actor": actor, "submission": submission}
    match step:
        case "release":
            release(**given, digest=digest, note=note)
        case "publish":
            publish(**given, digest=digest, note=note, **findings)
        case "request-changes" | "reject":
            send_back(**given, note=note, reject=step == "reject")
        case _:
            {"comment": comment, "withdraw": withdraw}[step](**given, note=note)


def _said(note: str, if_empty: str = "") -> str:
    text = note.replace("\0", "").strip()
    if len(text) > MAX_NOTE or (if_empty and not text):
        raise InputError(f"Keep it within {MAX_NOTE:,} characters." if text else if_empty)
    return text


def _require_no_faults(submission: Submission) -> checks.Checks:
    found = checks.check(submission)
    if found.faults:
        raise InputError(" ".join(found.faults))
    return found


def _move(actor: User, submission: Submission, state: State, note: str) -> None:
    submission.state = state
    submission.save()
    Comment.objects.create(submission=submission, author=actor, state=state, text=note)
    audit.record(
        actor=actor, action=f"submission.{state}", subject=submission, digest=submission.digest
    )
    notify(actor=actor, submission=submission, state=state)
    if submission.published_at and submission.version:
        counted = records_of(submission.version, Subject.VALIDATION).filter(simulated=False)
        registry.count_validations(slug=submission.version.slug, submitted=counted.count())


def _publish_model(curator: User, submission: Submission) -> ModelVersion | None:
    """An updated model enters the registry as its releaser's, by the registry's own steps."""
    text, releaser = submission.bundle and submission.bundle.model_file, submission.released_by
    if not text or releaser is None:
        return None
    if not access.is_author(releaser, submission):
        raise PermissionDenied(
            "The person who released this has left. Ask for it to be released again."
        )
    version = registry.add_model(actor=releaser, text=text)
    if not version.is_published:
        if version.state == ModelState.PRIVATE:
            registry.submit_model(actor=releaser, version=version)
        registry.publish_model(actor=curator, version=version)
    return version
