"""The jobs that read an upload, and that keep it once it is confirmed."""

import secrets
import uuid
from typing import TYPE_CHECKING

from calibrant.cohorts.errors import SheetError
from calibrant.cohorts.mapping import ReadOptions
from calibrant.progress import Progress, within
from cohorts.actions.cohorts import lock, lock_upload, move_on
from cohorts.models import Cohort, Stage
from jobs.kinds import Save

if TYPE_CHECKING:
    from calibrant.cohorts import Table
    from cohorts.contents import Contents


def read(cohort_id: uuid.UUID, progress: Progress) -> Save:
    from calibrant.cohorts import read_cohort
    from cohorts.contents import Contents

    cohort = Cohort.objects.get(pk=cohort_id)
    options = ReadOptions.checked(cohort.read_options)
    try:
        with cohort.files.original() as path:
            table = read_cohort(path, options, within(progress, 0, 0.6))
    except SheetError as error:
        cohort.files.save_sheets(error.sheets)
        raise
    cohort.files.save_sheets(table.reading.sheets)
    progress(0.6, "Profiling the columns")
    contents = Contents.of(table)
    progress(0.9, "Storing the table")
    if cohort.sample:  # Simulated, so there is nothing to check.
        return _stage_kept(cohort, table, contents)
    return cohort.files.stage("upload", table, contents)


def keep(cohort_id: uuid.UUID, progress: Progress) -> Save:
    from calibrant.cohorts.profile import profile_column

    cohort = Cohort.objects.get(pk=cohort_id)
    contents, choices = cohort.files.contents("upload"), cohort.files.choices()
    dropped = contents.to_drop(choices)
    progress(0.1, "Removing identifiers")
    table = cohort.files.table("upload", [c for c in contents.columns if c not in dropped])
    profiles = {profile.name: profile for profile in contents.profile}
    if choices.patient:
        # The key is never stored, so nobody can test a guessed identifier against the hashes.
        table = table.hashed(choices.patient, secrets.token_bytes(32))
        profiles[choices.patient] = profile_column(table.column(choices.patient))
    progress(0.6, "Storing the table")
    changes = {
        "preview": table.preview(),
        "profile": [profiles[name] for name in table.columns],
        "identifiers": {k: v for k, v in contents.identifiers.items() if k in choices.keep},
        "dropped": dropped,
        "patient": choices.patient,
        "repeated_identifier": table.repeated_identifier,
    }
    return _stage_kept(cohort, table, contents.model_copy(update=changes))


def _stage_kept(cohort: Cohort, table: "Table", contents: "Contents") -> Save:
    publish = cohort.files.stage("kept", table, contents)

    def save() -> None:
        lock_upload(cohort)
        publish()
        cohort.rows, cohort.columns = table.rows, len(table.columns)
        move_on(cohort, Stage.READY)

    return save


def refuse(cohort_id: uuid.UUID, message: str) -> None:
    cohort = Cohort.objects.get(pk=cohort_id)
    cohort.files.save_problem(cohort.job, message)


def lock_by_id(cohort_id: uuid.UUID) -> None:
    lock(Cohort(pk=cohort_id))
