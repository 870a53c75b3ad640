"""A cohort's life: uploaded, read, confirmed, deleted."""

import uuid
from pathlib import PurePath
from typing import TYPE_CHECKING

from django.conf import settings
from django.core.files import File
from django.db import transaction
from django.db.models import Sum
from django.utils import timezone

from accounts import audit
from accounts.access import require_role
from accounts.models import Organisation, Role, User
from calibrant.cohorts.mapping import ReadOptions
from calibrant.errors import InputError
from cohorts.files import CohortFiles
from cohorts.models import LARGE_BYTES, UNCONFIRMED_LIFE, Analysis, Cohort, Stage
from jobs.actions import cancel_job, submit_job
from jobs.models import State
from jobs.quotas import QuotaError

if TYPE_CHECKING:
    from calibrant.cohorts import Sample
    from cohorts.contents import Choices

READ, KEEP = "cohort.read", "cohort.keep"
TOO_LARGE = "The file is over 2 GiB. Export only the rows and columns that you need."
MAX_CATALOG_BYTES = 100 * 2**20


def upload_cohort(
    *,
    actor: User,
    file: File,
    name: str = "",
    options: ReadOptions | None = None,
    sample: str = "",
    catalog: File | None = None,
) -> Cohort:
    """Store the file and start the job that reads it. A `catalog` has SAS's value labels."""
    organisation, pk = require_role(actor, Role.ANALYST), uuid.uuid4()
    if file.size > settings.MAX_UPLOAD_BYTES:
        raise InputError(TOO_LARGE)
    _require_room(organisation, file.size)
    if catalog:
        _check_catalog(file, catalog)
    try:
        # Outside the transaction, since a large file takes a while.
        CohortFiles(pk).receive(file, catalog)
        with transaction.atomic():
            cohort = Cohort.objects.create(
                pk=pk,
                organisation=organisation,
                created_by=actor,
                name=(name.strip() or PurePath(file.name or "Cohort").stem)[:200],
                read_options=options.model_dump(exclude_none=True) if options else {},
                sample=sample,
                size=file.size,
                job=submit_job(actor=actor, kind=READ, subject_id=pk, long=file.size > LARGE_BYTES),
            )
            audit.record(actor=actor, action="cohort.uploaded", subject=cohort, bytes=file.size)
    except BaseException:
        CohortFiles(pk).remove()
        raise
    return cohort


def _require_room(organisation: Organisation, size: int) -> None:
    held = Cohort.objects.filter(organisation=organisation).exclude(stage=Stage.DELETED)
    if held.aggregate(size=Sum("size", default=0))["size"] + size > settings.MAX_STORED_BYTES:
        raise QuotaError(
            "This would take your organisation's cohorts past their limit of "
            f"{settings.MAX_STORED_BYTES // 2**20:,} MiB. Delete one that you no longer need."
        )


def _check_catalog(file: File, catalog: File) -> None:
    from calibrant.cohorts.reading import format_of

    if not format_of(file.read(64)).startswith("SAS"):
        raise InputError("A format catalog goes with a SAS data file, and this is not one.")
    if catalog.size > MAX_CATALOG_BYTES:
        raise InputError("The catalog is over 100 MiB. Export only the formats that the data use.")


def add_sample(*, actor: User, sample: "Sample") -> Cohort:
    """The organisation's copy of a simulated cohort, made on first use."""
    found = Cohort.objects.visible_to(actor).filter(sample=sample.id).first()
    if found and (found.ready or found.job.active):
        return found
    with sample.path.open("rb") as file:
        return upload_cohort(actor=actor, file=File(file), name=sample.name, sample=sample.id)


@transaction.atomic
def reread_cohort(*, actor: User, cohort: Cohort, options: ReadOptions) -> None:
    lock_upload(cohort)
    cancel_job(actor=actor, job=cohort.job)
    cohort.read_options = options.model_dump(exclude_none=True)
    cohort.job = submit_job(actor=actor, kind=READ, subject_id=cohort.pk, long=cohort.large)
    cohort.save()
    audit.record(actor=actor, action="cohort.reread", subject=cohort)


@transaction.atomic
def confirm_cohort(*, actor: User, cohort: Cohort, choices: "Choices") -> None:
    """Start the job that drops the identifiers, keeps the rest and deletes the original."""
    lock_upload(cohort)
    if not is_read(cohort):
        raise InputError("The file has not been read yet, so there is nothing to confirm.")
    contents = cohort.files.contents("upload")
    if (
        "patient" not in choices.model_fields_set
        and contents.repeated_identifier not in choices.drop + choices.keep
    ):
        choices = choices.model_copy(update={"patient": contents.repeated_identifier})
    for name in [*choices.keep, *choices.drop, *filter(None, [choices.patient])]:
        if name not in contents.columns:
            raise InputError(f"There is no column '{name}'. Give its heading exactly.")
    dropped = contents.to_drop(choices)
    if len(dropped) == len(contents.columns):
        raise InputError("That would drop every column. Keep the outcome and the predictors.")
    cohort.files.save_choices(choices)
    cohort.job = submit_job(actor=actor, kind=KEEP, subject_id=cohort.pk, long=cohort.large)
    cohort.save()
    kept = len(set(contents.identifiers) - set(dropped) - {choices.patient})
    audit.record(actor=actor, action="cohort.confirmed", subject=cohort, identifiers_kept=kept)


def is_read(cohort: Cohort) -> bool:
    """Whether there is a reading to check and confirm."""
    job = cohort.job
    settled = job.state == State.DONE if job.kind == READ else not job.active
    return cohort.stage == Stage.UPLOADED and settled


def lock(cohort: Cohort) -> None:
    """Hold the row to the end of the transaction, and see it as it now is."""
    cohort.refresh_from_db(from_queryset=Cohort.objects.select_for_update())


def lock_upload(cohort: Cohort) -> None:
    lock(cohort)
    if cohort.stage != Stage.UPLOADED:
        raise InputError("This cohort is already confirmed and its original file is deleted.")


@transaction.atomic
def delete_cohort(*, actor: User | None, cohort: Cohort) -> None:
    """Destroy its files and unfinished analyses. Finished results, which hold no rows, stay."""
    lock(cohort)
    unfinished = Analysis.objects.filter(cohort=cohort).exclude(job__state=State.DONE)
    for job in [cohort.job, *(analysis.job for analysis in unfinished)]:
        cancel_job(actor=actor, job=job)
    unfinished.delete()
    cohort.read_options = {}
    move_on(cohort, Stage.DELETED)
    audit.record(actor=actor, action="cohort.deleted", subject=cohort)


def move_on(cohort: Cohort, stage: Stage) -> None:
    """Files go only after the commit. The flag lets the sweep finish if the process dies."""
    cohort.stage, cohort.needs_tidying = stage, True
    cohort.save()
    transaction.on_commit(lambda: tidy(cohort), robust=True)


def tidy(cohort: Cohort) -> None:
    if cohort.stage == Stage.DELETED:
        cohort.files.remove()
    else:
        cohort.files.remove_upload()
    Cohort.objects.filter(pk=cohort.pk, stage=cohort.stage).update(needs_tidying=False)


def upkeep() -> None:
    before = timezone.now() - UNCONFIRMED_LIFE
    for cohort in Cohort.objects.filter(stage=Stage.UPLOADED, created_at__lt=before):
        delete_cohort(actor=None, cohort=cohort)
    for cohort in Cohort.objects.filter(needs_tidying=True):
        tidy(cohort)
