"""Every write to the registry."""

from typing import Any, NamedTuple

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import ProtectedError
from django.utils import timezone

from accounts import audit
from accounts.access import require_role
from accounts.models import Role, User
from calibrant.analyses.disclosure.models import require_public
from calibrant.equations import Model, catalog_ids, load_model, parse_model, populations
from calibrant.equations.files import catalog_text
from calibrant.equations.model import text_digest
from calibrant.errors import InputError
from calibrant.reports.models.overview import overview, search_text
from registry.access import require_curator, require_holder
from registry.models import UUID, ModelVersion, State

RESERVED_IDS = ("add", "review")


def _row(model: Model, **fields: Any) -> ModelVersion:
    return ModelVersion(
        slug=model.id,
        version=model.version,
        digest=model.digest,
        text=model.text,
        name=model.name,
        area=model.area or "",
        setting=model.setting or "",
        outcome_group=model.outcome.group or "",
        kind=model.kind,
        runnable=model.runnable,
        validations=len(model.validations),
        populations=f" {' '.join(model.populations)} ",
        parents=f" {' '.join(parent.digest or parent.id for parent in model.parents)} ",
        search_text=search_text(model),
        overview=overview(model).model_dump(mode="json"),
        **fields,
    )


@transaction.atomic
def add_model(*, actor: User, text: str) -> ModelVersion:
    """Store a model file, private to the actor's organisation. The same file is stored once."""
    organisation = require_role(actor, Role.ANALYST)
    model = parse_model(text)
    if model.id in RESERVED_IDS or UUID.fullmatch(model.id):
        raise InputError(f"The id '{model.id}' is reserved. Choose another.")
    if unknown := [key for key in model.populations if key not in populations()]:
        known = ", ".join(populations())
        raise InputError(f"There is no population '{unknown[0]}'. Choose from {known}.")
    row = _row(model, organisation=organisation, created_by=actor)
    _require_own_id(row)
    own = ModelVersion.objects.filter(organisation=organisation, slug=model.id)
    if same := own.filter(digest=model.digest).first():
        return same
    latest = own.order_by("-version").first()
    if latest and model.version <= latest.version:
        raise InputError(
            f"Your organisation already has version {latest.version} of '{model.id}', and a "
            f"version never changes. Make this version {latest.version + 1}, or give it another id."
        )
    row.save()
    _mark_superseded(row)
    audit.record(actor=actor, action="model.added", subject=row)
    return row


def unused_id(*, actor: User, wanted: str) -> str:
    """`wanted`, with a number after it if the actor can see a model with that id."""
    stem = wanted[:74].strip("-")
    visible = ModelVersion.objects.visible_to(actor).filter(slug__startswith=stem)
    taken = {*visible.values_list("slug", flat=True), *RESERVED_IDS}
    candidates = (f"{stem}-{count}" if count > 1 else stem for count in range(1, len(taken) + 2))
    return next(candidate for candidate in candidates if candidate not in taken)


def _require_own_id(row: ModelVersion) -> None:
    owners = ModelVersion.objects.published().filter(slug=row.slug)
    if any(owner != row.organisation_id for owner in owners.values_list("organisation", flat=True)):
        raise InputError(
            f"The id '{row.slug}' belongs to a published model. Give this one another id, and "
            "name that model under 'parents' if this builds on it."
        )


def _mark_superseded(row: ModelVersion) -> None:
    """A later published version supersedes any earlier one; an unpublished one, only its like."""
    versions = list(ModelVersion.objects.filter(slug=row.slug, organisation=row.organisation))
    for version in versions:
        rivals = [other for other in versions if other.is_published or not version.is_published]
        superseded = any(other.version > version.version for other in rivals)
        ModelVersion.objects.filter(pk=version.pk).update(superseded=superseded)


def count_validations(*, slug: str, submitted: int) -> None:
    """The catalog sorts and filters by a model's validations: its file's, and those submitted."""
    for version in ModelVersion.objects.published().filter(slug=slug):
        total = version.overview["validations"] + submitted
        ModelVersion.objects.filter(pk=version.pk).update(validations=total)


def _succeed(version: ModelVersion) -> None:
    """A newly published version replaces the earlier ones, and takes over their evidence."""
    _mark_superseded(version)
    published = ModelVersion.objects.published().filter(slug=version.slug)
    submitted = max(one.validations - one.overview["validations"] for one in published)
    count_validations(slug=version.slug, submitted=submitted)


def _move(actor: User, version: ModelVersion, before: State, action: str, **changes: Any) -> None:
    """Change state only from the one expected, so that two people cannot both act on it."""
    if not ModelVersion.objects.filter(pk=version.pk, state=before).update(**changes):
        version.refresh_from_db()
        raise InputError(
            f"This model is {State(version.state).label.lower()}, so nothing was done."
        )
    version.refresh_from_db()
    audit.record(actor=actor, action=action, subject=version)


@transaction.atomic
def submit_model(*, actor: User, version: ModelVersion) -> None:
    """Let curators read the whole file, so that they may publish it."""
    require_holder(actor, version)
    _require_own_id(version)
    require_public(version.model)
    _move(actor, version, State.PRIVATE, "model.submitted", state=State.SUBMITTED, review_note="")


@transaction.atomic
def withdraw_model(*, actor: User, version: ModelVersion) -> None:
    require_holder(actor, version)
    _move(actor, version, State.SUBMITTED, "model.withdrawn", state=State.PRIVATE)


@transaction.atomic
def publish_model(*, actor: User, version: ModelVersion) -> None:
    require_curator(actor)
    if actor.organisation and actor.organisation == version.organisation:
        raise PermissionDenied("A model is published by a curator from another organisation.")
    _require_own_id(version)
    if ModelVersion.objects.published().filter(slug=version.slug, version__gt=version.version):
        raise InputError("A later version is already published. Return this one.")
    now = timezone.now()
    _move(
        actor, version, State.SUBMITTED, "model.published", state=State.PUBLISHED, published_at=now
    )
    _succeed(version)


@transaction.atomic
def return_model(*, actor: User, version: ModelVersion, note: str) -> None:
    require_curator(actor)
    if not note.strip():
        raise InputError("Say what needs to change, so that its authors can act on it.")
    _move(actor, version, State.SUBMITTED, "model.returned", state=State.PRIVATE, review_note=note)


@transaction.atomic
def delete_model(*, actor: User, version: ModelVersion) -> None:
    require_holder(actor, version)
    audit.record(actor=actor, action="model.deleted", subject=version)
    try:
        deleted, _ = ModelVersion.objects.filter(pk=version.pk, state=State.PRIVATE).delete()
    except ProtectedError:
        raise InputError("There are results for this model, so it is kept.") from None
    if not deleted:
        raise InputError("Only a private model can be deleted.")
    _mark_superseded(version)


class CatalogLoad(NamedTuple):
    added: list[str]
    refused: list[str]


def load_catalog() -> CatalogLoad:
    """Publish the catalog files that are new. Only those are parsed, so a second run is quick."""
    known = set(ModelVersion.objects.filter(organisation=None).values_list("digest", flat=True))
    load = CatalogLoad([], [])
    for model_id in catalog_ids():
        if text_digest(catalog_text(model_id)) not in known:
            try:
                publish_catalog_model(model=load_model(model_id))
                load.added.append(model_id)
            except InputError as error:
                load.refused.append(str(error))
    return load


@transaction.atomic
def publish_catalog_model(*, model: Model) -> ModelVersion:
    row = _row(model, state=State.PUBLISHED, published_at=timezone.now())
    _require_own_id(row)
    if ModelVersion.objects.published().filter(slug=model.id, version__gte=model.version):
        raise InputError(
            f"{model.id} differs from its published version, which was kept. "
            "To publish the change, raise 'version' in its file."
        )
    row.save()
    _succeed(row)
    audit.record(actor=None, action="model.published", subject=row)
    return row
