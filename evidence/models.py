import hashlib
import json
import secrets
import uuid
from functools import cached_property
from typing import Any, ClassVar, get_args

from django.db import models
from django.db.models import Q
from django.urls import reverse

from accounts.models import Organisation, User
from calibrant.analyses.disclosure import Bundle
from calibrant.analyses.pooling.reported import Reported
from calibrant.analyses.pooling.studies import Design, Study
from calibrant.equations import populations
from registry.models import ModelVersion

OTHER_POPULATION = "other"
DESCRIPTION = (
    *("label", "population", "setting", "country", "years", "design", "validation_kind"),
    *("developers", "outcome_definition", "departures", "cohort", "doi"),
)
DOMAINS = ("bias_participants", "bias_predictors", "bias_outcome", "bias_analysis")


class State(models.TextChoices):
    DRAFT = "draft", "Draft"
    SUBMITTED = "submitted", "Submitted"
    CHANGES = "changes", "Changes requested"
    PUBLISHED = "published", "Published"
    REJECTED = "rejected", "Rejected"
    WITHDRAWN = "withdrawn", "Withdrawn"


class Source(models.TextChoices):
    COMPUTED = "computed", "Computed on this site"
    IMPORTED = "imported", "Imported from a bundle"
    TYPED = "typed", "Typed in from a paper"


class Subject(models.TextChoices):
    VALIDATION = "validation", "Validation"
    UPDATE = "update", "Updated model"
    IMPACT = "impact_study", "Impact study"


class Kind(models.TextChoices):
    EXTERNAL = "external", "External: another place than the model was built in"
    TEMPORAL = "temporal", "Temporal: later patients from the same place"
    SPLIT = "split-sample", "Split sample: part of the development data"


class Bias(models.TextChoices):
    LOW = "low", "Low"
    UNCLEAR = "unclear", "Unclear"
    HIGH = "high", "High"


def population_choices() -> list[tuple[str, str]]:
    known = [(key, population.name) for key, population in populations().items()]
    return [*known, (OTHER_POPULATION, "None of these")]


def new_code() -> str:
    return "".join(secrets.choice("23456789bcdfghjkmnpqrstvwxz") for _ in range(8))


def _text(title: str, length: int, explanation: str = "", **options: Any) -> Any:
    return models.CharField(title, max_length=length, blank=True, help_text=explanation, **options)


class SubmissionQuerySet(models.QuerySet):
    def visible_to(self, user: Any) -> "SubmissionQuerySet":
        """An organisation's own. A curator sees only what has been confirmed for release."""
        visible = Q(organisation=getattr(user, "organisation", None))
        if getattr(user, "is_curator", False):
            visible |= Q(released_by__isnull=False)
        return self.filter(visible).select_related("organisation", "version")

    def records(self) -> "SubmissionQuerySet":
        """Whatever has been published, and so has a permanent address."""
        return self.filter(published_at__isnull=False).select_related("organisation")

    def live(self) -> "SubmissionQuerySet":
        return self.filter(state=State.PUBLISHED, superseded=False)


class Submission(models.Model):
    """One version of a public record. It holds a copy of its figures, and no link to a result."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    code = models.CharField(max_length=8, default=new_code, help_text="Shared by its corrections.")
    number = models.PositiveIntegerField(default=1)
    state = models.CharField(max_length=10, choices=State, default=State.DRAFT, db_index=True)
    superseded = models.BooleanField(default=False)
    organisation = models.ForeignKey(Organisation, models.PROTECT, related_name="+")
    version = models.ForeignKey(ModelVersion, models.PROTECT, null=True, related_name="+")
    subject = models.CharField(max_length=12, choices=Subject)
    source = models.CharField(max_length=10, choices=Source)
    simulated = models.BooleanField(default=False, help_text="Computed on a sample cohort.")
    content = models.TextField(help_text="A bundle, or a paper's figures, as JSON.")

    label = _text("Short name", 80, "As a forest plot should show it, such as the place and year.")
    population = _text("Population", 80, choices=population_choices)
    setting = _text("Setting", 80, "Such as outpatient clinic, or intensive care.")
    country = _text("Country", 80)
    years = _text("Years", 40, "When the patients were seen, such as 2018-2023.")
    design = _text("Design", 30, choices=[(d, d.capitalize()) for d in get_args(Design)])
    validation_kind = _text("Kind of validation", 20, choices=Kind)
    developers = models.BooleanField(
        "Did any of the study's authors develop the model?", null=True, blank=True
    )
    outcome_definition = _text("Outcome definition", 2000, "How the outcome was established.")
    departures = _text(
        "Departures from the model's coding", 2000, "Any predictor defined or measured otherwise."
    )
    cohort = _text("Named cohort", 200, "If others may use the same patients, as in a biobank.")
    doi = _text("DOI", 200, "Of the paper, if there is one. It starts with 10.")
    changes = _text("What this version corrects", 2000)

    bias_participants = _text("Participants", 10, choices=Bias)
    bias_predictors = _text("Predictors", 10, choices=Bias)
    bias_outcome = _text("Outcome", 10, choices=Bias)
    bias_analysis = _text("Analysis", 10, choices=Bias)
    overlaps = _text("Shares patients with", 200)
    modified = models.BooleanField(default=False, help_text="Its departures change the model.")
    new_model = models.ForeignKey(ModelVersion, models.PROTECT, null=True, related_name="+")

    created_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    released_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    changed_at = models.DateTimeField(auto_now=True)
    published_at = models.DateTimeField(null=True)
    withdrawal = _text("Why it was withdrawn", 2000)

    objects: ClassVar[Any] = SubmissionQuerySet.as_manager()
    comments: Any
    version_id: uuid.UUID | None

    class Meta:
        ordering = ["-changed_at"]
        constraints = [
            models.UniqueConstraint(fields=["code", "number"], name="one_record_version")
        ]

    def __str__(self) -> str:
        return self.label or "Unnamed study"

    def get_absolute_url(self) -> str:
        return reverse("evidence:submission", args=[self.pk])

    @classmethod
    def field(cls, name: str) -> Any:
        return cls._meta.get_field(name)

    @property
    def record_url(self) -> str:
        return reverse("evidence:record", args=[self.code, self.number])

    @property
    def editable(self) -> bool:
        return self.state in (State.DRAFT, State.CHANGES)

    @cached_property
    def bundle(self) -> Bundle | None:
        return None if self.source == Source.TYPED else Bundle.model_validate_json(self.content)

    @cached_property
    def figures(self) -> Reported | None:
        return Reported.model_validate_json(self.content) if self.source == Source.TYPED else None

    def forget_figures(self) -> None:
        """For when `content` changes."""
        for parsed in ("bundle", "figures"):
            vars(self).pop(parsed, None)

    @property
    def description(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in DESCRIPTION}

    @property
    def digest(self) -> str:
        """A hash of all that would be public, so that a confirmation is of what was seen."""
        public = [
            self.content,
            self.description,
            self.changes,
            str(self.version and self.version.pk),
        ]
        return hashlib.sha256(json.dumps(public).encode()).hexdigest()

    @property
    def risk_of_bias(self) -> str | None:
        """PROBAST's overall rating: that of the worst domain."""
        ratings = [getattr(self, domain) for domain in DOMAINS]
        return max(ratings, key=Bias.values.index) if all(ratings) else None

    @property
    def study(self) -> Study:
        about: dict[str, Any] = {
            "label": str(self),
            "population": "" if self.population == OTHER_POPULATION else self.population,
            "design": self.design or None,
            "kind": self.validation_kind or Kind.EXTERNAL.value,
            "independent": None if self.developers is None else not self.developers,
            "risk_of_bias": self.risk_of_bias,
            "cohort": self.overlaps or self.cohort or f"record {self.code}",
            "apart": "simulated patients" if self.simulated else "a modified model" * self.modified,
            "url": self.record_url,
        }
        about |= {name: getattr(self, name) for name in ("setting", "country", "years", "doi")}
        if self.bundle:
            return Study.of_bundle(self.bundle, source=self.source, **about)
        return Study.of_paper(Reported.model_validate_json(self.content), **about)


class Comment(models.Model):
    """A step in a submission's history, with what was said. Never public."""

    submission = models.ForeignKey(Submission, models.CASCADE, related_name="comments")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    state = models.CharField(max_length=10, choices=State, blank=True, help_text="The new state.")
    text = models.TextField(blank=True)
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.author} on {self.submission}"


class Releaser(models.Model):
    """An analyst whom an owner allows to release the organisation's figures, as owners may."""

    membership = models.OneToOneField("accounts.Membership", models.CASCADE, related_name="+")

    def __str__(self) -> str:
        return str(self.membership)
