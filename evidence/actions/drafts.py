"""The three ways to start a submission, and changing one before it is released."""

from collections.abc import Mapping
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction

from accounts import audit
from accounts.access import require_role
from accounts.models import Role, User
from calibrant.analyses import load_result
from calibrant.analyses.disclosure import Bundle, disclose
from calibrant.analyses.disclosure.models import renamed
from calibrant.analyses.pooling.reported import Reported
from calibrant.analyses.pooling.run import population_id
from calibrant.analyses.pooling.tables import StudyRow
from calibrant.equations import parse_model
from calibrant.equations.descriptions import Citation
from calibrant.errors import InputError
from cohorts.models import Analysis
from evidence.access import require_author
from evidence.models import DESCRIPTION, Source, State, Subject, Submission
from registry.models import ModelVersion

MAX_TABLE_ROWS = 200
Description = Mapping[str, Any]


def require_state(submission: Submission, *states: State) -> None:
    """Read the row again, and hold it until the transaction ends."""
    submission.refresh_from_db(from_queryset=Submission.objects.select_for_update())
    submission.forget_figures()
    if submission.state not in states:
        state = submission.get_state_display().lower()  # type: ignore[attr-defined]
        raise InputError(f"Nothing was done, as the submission's state is now “{state}”.")


@transaction.atomic
def draft_from_result(
    *,
    actor: User,
    analysis: Analysis,
    version: ModelVersion | None = None,
    description: Description | None = None,
) -> Submission:
    if not analysis.done:
        raise InputError("The analysis has no result yet.")
    _require_published(analysis.version)
    bundle = disclose(load_result(analysis.result))
    return create_draft(
        actor=actor,
        figures=bundle,
        version=version,
        description=description,
        source=Source.COMPUTED,
        simulated=bool(analysis.cohort.sample),
    )


@transaction.atomic
def create_draft(
    *,
    actor: User,
    figures: Bundle | Reported,
    version: ModelVersion | None = None,
    description: Description | None = None,
    **origin: Any,
) -> Submission:
    submission = Submission(organisation=require_role(actor, Role.ANALYST), created_by=actor)
    _set_figures(submission, figures, version)
    vars(submission).update(origin)
    _describe(submission, description or {})
    submission.save()
    audit.record(
        actor=actor, action="submission.drafted", subject=submission, source=submission.source
    )
    return submission


@transaction.atomic
def draft_from_table(
    *, actor: User, version: ModelVersion, rows: list[StudyRow], description: Description
) -> list[Submission]:
    """One draft for each row. `description` fills in whatever a row does not say."""
    if len(rows) > MAX_TABLE_ROWS:
        raise InputError(f"Submit up to {MAX_TABLE_ROWS} studies at a time.")
    drafts = []
    for figures, about in rows:
        try:
            described = {**description, **_from_row(about)}
            drafts.append(
                create_draft(actor=actor, figures=figures, version=version, description=described)
            )
        except InputError as error:
            raise InputError(f"{about['label'][:80]}: {error}") from None
    return drafts


def _from_row(about: dict[str, Any]) -> dict[str, Any]:
    given = dict(about)
    if "population" in given:
        given["population"] = population_id(given["population"])
    if "kind" in given:
        given["validation_kind"] = given.pop("kind")
    if extra := {"horizon", "weighted", "apart"}.intersection(given):
        raise InputError(
            f"The column '{min(extra)}' cannot be submitted. Remove it, and say so under departures."
        )
    if "independent" in given:
        given["developers"] = not given.pop("independent")
    return given


@transaction.atomic
def edit_draft(
    *,
    actor: User,
    submission: Submission,
    description: Description,
    figures: Bundle | Reported | None = None,
    version: ModelVersion | None = None,
) -> None:
    """It is a private draft again, until someone confirms what will now be public."""
    require_author(actor, submission)
    require_state(submission, State.DRAFT, State.CHANGES)
    before = submission.version, submission.subject
    if figures is not None:
        _set_figures(
            submission, figures, version or (submission.version if _names_none(figures) else None)
        )
    elif version is not None:
        submission.version = _version_for(submission.bundle, version)
    if submission.number > 1 and _topic(*before) != _topic(submission.version, submission.subject):
        raise InputError("A correction is of the same model and kind of study. Submit this anew.")
    _describe(submission, description)
    submission.state, submission.released_by = State.DRAFT, None
    submission.save()
    audit.record(actor=actor, action="submission.edited", subject=submission)


def _topic(version: ModelVersion | None, subject: str) -> tuple[str | None, str]:
    return version.slug if version else None, subject


def _names_none(figures: Bundle | Reported) -> bool:
    return isinstance(figures, Reported) or figures.model is None


@transaction.atomic
def draft_correction(*, actor: User, record: Submission) -> Submission:
    """A published record never changes. Its next version starts as a copy."""
    require_author(actor, record)
    require_state(record, State.PUBLISHED)
    versions = Submission.objects.filter(code=record.code)
    later = versions.filter(number__gt=record.number).exclude(
        state__in=[State.REJECTED, State.WITHDRAWN]
    )
    if later.exists():
        raise InputError("There is already a later version of this record. Work on that one.")
    copied = ("code", "organisation", "version", "subject", "source", "simulated", "content")
    draft = Submission.objects.create(
        number=versions.latest("number").number + 1,
        created_by=actor,
        **{name: getattr(record, name) for name in (*copied, *DESCRIPTION)},
    )
    audit.record(actor=actor, action="submission.drafted", subject=draft, source=draft.source)
    return draft


@transaction.atomic
def delete_draft(*, actor: User, submission: Submission) -> None:
    require_author(actor, submission)
    require_state(submission, State.DRAFT)
    audit.record(actor=actor, action="submission.deleted", subject=submission)
    submission.delete()


def _set_figures(
    submission: Submission, figures: Bundle | Reported, version: ModelVersion | None
) -> None:
    submission.forget_figures()
    if isinstance(figures, Reported):
        submission.version, submission.source = _version_for(None, version), Source.TYPED
        submission.subject = Subject.IMPACT if figures.is_impact_study else Subject.VALIDATION
        submission.content = figures.model_dump_json(exclude_none=True)
        return
    submission.version, submission.source = _version_for(figures, version), Source.IMPORTED
    if figures.model_file and submission.version:
        model = parse_model(figures.model_file)
        published = ModelVersion.objects.published()
        if not all(published.filter(digest=parent.digest).exists() for parent in model.parents):
            raise InputError("The updated model builds on one that is not published here.")
        # Many hospitals' updates start with the same id, so the record's code goes into it.
        slug = f"{submission.version.slug[:60].rstrip('-')}-{submission.code}"
        text = renamed(model, slug, submission.number).text
        figures = figures.model_copy(update={"model_file": text})
    submission.subject, submission.content = figures.analysis, figures.dumps()


def _require_published(version: ModelVersion | None) -> None:
    if version and not version.is_published:
        raise InputError("Evidence is submitted for a published model, and this one is private.")


def _version_for(bundle: Bundle | None, chosen: ModelVersion | None) -> ModelVersion | None:
    """A bundle is of the published version whose file is the very one that it was computed with."""
    _require_published(chosen)
    if bundle is None or (named := bundle.model) is None:
        return chosen
    versions = ModelVersion.objects.published().filter(slug=named.id)
    found = versions.filter(digest=named.digest, version=named.version).first()
    if found is None and (latest := versions.order_by("-version").first()):
        raise InputError(
            f"These figures are of a file that calls itself version {named.version} of {named.id}, "
            f"but it is not one that is published here. Download version {latest.version} from the "
            "model's page, and run the analysis again with that file."
        )
    if found is None:
        raise InputError(f"These figures are of '{named.id}', which is not a published model here.")
    if chosen not in (None, found):
        raise InputError(f"These figures are of {found}, not of {chosen}. Check the file.")
    return found


def _describe(submission: Submission, description: Description) -> None:
    allowed = {*DESCRIPTION, "changes"}
    if unknown := set(description) - allowed:
        raise InputError(f"A submission has no field '{min(unknown)}'. Leave it out.")
    for name, value in description.items():
        setattr(
            submission, name, value if name == "developers" else " ".join((value or "").split())
        )
    submission.doi = submission.doi.removeprefix("https://doi.org/").removeprefix("doi:").strip()
    try:
        submission.clean_fields(exclude={f.name for f in Submission._meta.fields} - allowed)
        Citation(doi=submission.doi)
    except ValidationError as error:
        name, problems = next(iter(error.message_dict.items()))
        raise InputError(f"The {name.replace('_', ' ')} is not valid. {problems[0]}") from None
    except ValueError:
        raise InputError("The DOI is not valid. It starts with 10., as in 10.1000/182.") from None
    if "\0" in "".join(filter(lambda value: isinstance(value, str), description.values())):
        raise InputError("The description holds a character that is not text. Type it again.")
