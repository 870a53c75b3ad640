"""The automatic checks. A fault stops a submission; a doubt is put to its authors and reviewer."""

from dataclasses import dataclass

from calibrant.analyses.phrases import listed
from calibrant.analyses.pooling.checks import doubts, resemblance
from calibrant.analyses.pooling.studies import Study
from calibrant.equations import fold
from evidence.models import DESCRIPTION, Source, State, Subject, Submission
from evidence.pools import studies_of

OPTIONAL = ("departures", "cohort", "doi")


@dataclass(frozen=True)
class Checks:
    faults: list[str]
    doubts: list[str]
    repeats: list[Study]
    """Published studies that may share its patients."""


def required(subject: str) -> list[str]:
    names = [name for name in DESCRIPTION if name not in OPTIONAL]
    return [name for name in names if name != "validation_kind" or subject == Subject.VALIDATION]


def check(submission: Submission) -> Checks:
    study, repeats = submission.study, _repeats(submission)
    found = [*doubts(study), *_doubts(submission)]
    found += [f"It may share patients with “{other.label}”: {why}." for other, why in repeats]
    return Checks(_faults(submission), found, [other for other, _ in repeats])


def _faults(submission: Submission) -> list[str]:
    needed = required(submission.subject) + ["changes"] * (submission.number > 1)
    fields = [Submission.field(name) for name in needed if getattr(submission, name) in ("", None)]
    missing = ["the model"] * (submission.version is None) + [f"“{f.verbose_name}”" for f in fields]
    faults = [f"The description still lacks {listed(missing)}."] if missing else []
    if (
        submission.bundle
        and submission.bundle.case_control
        and submission.design not in ("", "case-control")
    ):
        faults.append(
            "The analysis was of a case-control sample, but the description says otherwise."
        )
    standing = Submission.objects.filter(
        state__in=[State.SUBMITTED, State.PUBLISHED], superseded=False
    )
    copies = standing.filter(version=submission.version, content=submission.content)
    # Two papers can print the same few figures, and another's unpublished work is not ours to reveal.
    if submission.source == Source.TYPED:
        copies = copies.filter(label__iexact=submission.label)
    copies = copies.filter(state=State.PUBLISHED) | copies.filter(
        organisation=submission.organisation
    )
    if copy := copies.exclude(code=submission.code).first():
        faults.append(
            f"These very figures are already {copy.get_state_display().lower()}, as “{copy}”."
        )
    return faults


def _doubts(submission: Submission) -> list[str]:
    version, bundle, found = submission.version, submission.bundle, []
    if version and version.superseded:
        found.append(
            f"It is of version {version.version} of the model, which a later one replaces."
        )
    if submission.simulated:
        found.append("Its patients are simulated, so it will never be pooled.")
    if bundle and bundle.fixed:
        found.append("A predictor was given one value for everyone, so it is of a modified model.")
    if bundle and bundle.apparent:
        found.append(
            "The model was fitted on these patients, or many of them, so it is not pooled."
        )
    if (
        version
        and version.model.ranks_only
        and "oe_ratio" in submission.study.measures
        and submission.subject == Subject.VALIDATION
    ):
        found.append("The model gives no risks, so it cannot have an O/E. Check the model.")
    if version and submission.developers is False:
        own_paper = submission.doi and fold(submission.doi) in [
            fold(c.doi) for c in version.model.citations
        ]
        if own_paper or version.organisation == submission.organisation:
            found.append(
                "It is said to be independent, but seems to come from the model's authors."
            )
    return found


def _repeats(submission: Submission) -> list[tuple[Study, str]]:
    if submission.version is None or submission.subject != Subject.VALIDATION:
        return []
    study, found = submission.study, []
    same_slug = Submission.objects.live().filter(version__slug=submission.version.slug)
    own = same_slug.filter(organisation=submission.organisation).exclude(source=Source.TYPED)
    own_urls = {record.record_url for record in own} if submission.bundle else set()
    for other in others(submission):
        why = resemblance(study, other)
        if not why and study.doi and fold(study.doi) == fold(other.doi):
            why = "it comes from the same paper"
        if not why and other.url in own_urls and other.population == study.population:
            why = "it is from the same organisation and population"
        if why:
            found.append((other, why))
    return found


def others(submission: Submission) -> list[Study]:
    """The model's published validations, less any earlier version of this one."""
    studies = studies_of(submission.version) if submission.version else []
    return [study for study in studies if f"/{submission.code}/" not in study.url]
