import tempfile
from pathlib import Path
from typing import Any

from django import forms

from calibrant.analyses.disclosure import Bundle, read_bundle
from calibrant.analyses.disclosure.bundle import EFFECTS
from calibrant.analyses.disclosure.reading import MAX_BUNDLE_BYTES
from calibrant.analyses.pooling.reported import NAMES, Reported
from calibrant.analyses.pooling.studies import Study
from calibrant.analyses.pooling.tables import StudyTable, read_studies
from calibrant.cohorts import read_cohort
from calibrant.errors import InputError
from cohorts.option_forms import OptionsForm
from evidence import checks
from evidence.actions.review import MAX_NOTE, SEPARATE
from evidence.models import DESCRIPTION, DOMAINS, Bias, Subject, Submission
from registry.models import ModelVersion

MAX_TABLE_BYTES = 1_000_000


class ModelField(forms.ModelChoiceField):
    def __init__(self) -> None:
        versions = ModelVersion.objects.published().only(
            "name", "version", "state", "superseded", "slug"
        )
        super().__init__(versions, label="Model", empty_label="Choose")

    def label_from_instance(self, version: Any) -> str:
        return f"{version.name}, version {version.version}"


class BundleField(forms.FileField):
    def clean(self, data: Any, initial: Any = None) -> Bundle | None:
        file = super().clean(data, initial)
        try:
            return read_bundle(file.read(MAX_BUNDLE_BYTES + 1)) if file else None
        except InputError as error:
            raise forms.ValidationError(str(error)) from None


class BundleForm(forms.Form):
    bundle = BundleField(label="The bundle")


class DescriptionForm(forms.Form):
    """Made from the fields of `Submission`, which describe themselves."""

    names: tuple[str, ...] = DESCRIPTION

    def __init__(self, *args: Any, subject: str = Subject.VALIDATION, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        needed = checks.required(subject)
        for name in self.names:
            if name in needed or name in checks.OPTIONAL:
                self.add(name, required=name in needed)

    def add(self, name: str, *, required: bool) -> None:
        source = Submission.field(name)
        field = source.formfield(required=required)
        if name == "developers":
            choices = [("", "Choose"), ("False", "No"), ("True", "Yes")]
            field = forms.TypedChoiceField(
                label=field.label,
                choices=choices,
                coerce=lambda v: v == "True",
                empty_value=None,
                required=required,
            )
        elif source.choices:
            field.choices = [("", "Choose"), *source.choices]
        elif source.max_length > 200:
            field.widget = forms.Textarea({"rows": 2})
        field.label += " (optional)" if name in checks.OPTIONAL else ""
        self.fields[name] = field

    @property
    def description(self) -> dict[str, Any]:
        return {k: v for k, v in self.cleaned_data.items() if k in (*DESCRIPTION, "changes")}

    @property
    def short(self) -> list[forms.BoundField]:
        return [field for field in self._added if field not in self.long]

    @property
    def long(self) -> list[forms.BoundField]:
        wide = ("textarea", "clearablefile")
        return [field for field in self._added if field.widget_type in wide]

    @property
    def _added(self) -> list[forms.BoundField]:
        """A page lays out for itself the fields that a subclass declares."""
        return [field for field in self if field.name not in self.base_fields]


class EditForm(DescriptionForm):
    def __init__(self, *args: Any, submission: Submission, **kwargs: Any) -> None:
        initial = submission.description | {
            "changes": submission.changes,
            "version": submission.version,
        }
        super().__init__(*args, subject=submission.subject, initial=initial, **kwargs)
        bundle = submission.bundle if submission.content else None
        if bundle is None or bundle.model is None:
            self.fields = {"version": ModelField(), **self.fields}
        if submission.number > 1:
            self.add("changes", required=True)
        if bundle and (submission.number > 1 or submission.comments.exists()):
            self.fields["bundle"] = BundleField(
                label="A new bundle, to replace the figures (optional)", required=False
            )


class TableForm(DescriptionForm):
    names = tuple(name for name in DESCRIPTION if name not in ("label", "cohort", "doi"))
    version = ModelField()
    table = forms.FileField(label="The table", help_text="CSV or Excel, up to 1 MB.")

    def add(self, name: str, *, required: bool) -> None:
        super().add(name, required=False)

    def clean_table(self) -> StudyTable:
        file = self.cleaned_data["table"]
        if file.size > MAX_TABLE_BYTES:
            raise forms.ValidationError(
                "The file is over 1 MB. It should list studies, not patients."
            )
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder) / "table").write_bytes(file.read())
            try:
                return read_studies(read_cohort(path))
            except InputError as error:
                raise forms.ValidationError(str(error)) from None


class FiguresForm(OptionsForm):
    def __init__(self, data: Any, submission: Submission) -> None:
        figures = submission.figures if submission.content else None
        initial = figures.model_dump(exclude_none=True) if figures else None
        super().__init__(Reported, data, initial=initial, prefix="figures")
        way: Any = self.fields["ratio_is"]
        way.choices = [
            ("", "Choose"),
            ("O/E", "Observed / expected"),
            ("E/O", "Expected / observed"),
        ]
        self.impact = submission.subject == Subject.IMPACT

    def lines(self) -> dict[str, list[forms.BoundField]]:
        """The counts, and then each estimate with what belongs to it."""
        found = {
            "counts": [self[name] for name in ("n", "observed", "expected")[: 3 - self.impact]]
        }
        for stem in (name for name in NAMES if (name in EFFECTS) == self.impact):
            names = [stem + end for end in ("", "_lower", "_upper", "_se", "_is")]
            found[stem] = [self[name] for name in names if name in self.fields]
        return found


class ReviewForm(forms.Form):
    overlaps = forms.ChoiceField(
        label="Does it share patients with a published study?", required=False
    )
    modified = forms.BooleanField(
        label="Its departures make it a modified model, to be kept apart", required=False
    )
    note = forms.CharField(
        label="Note to the authors",
        required=False,
        max_length=MAX_NOTE,
        widget=forms.Textarea({"rows": 3}),
    )

    def __init__(self, data: Any, submission: Submission, repeats: list[Study]) -> None:
        super().__init__(data)
        studies = {
            s.cohort: f"Yes: {s.label}" for s in reversed([*repeats, *checks.others(submission)])
        }
        overlaps: Any = self.fields["overlaps"]
        overlaps.choices = [("", "Choose")] * bool(repeats) + [
            (SEPARATE, "No"),
            *reversed(studies.items()),
        ]
        if submission.subject != Subject.VALIDATION:
            del self.fields["overlaps"], self.fields["modified"]
        for domain in DOMAINS if submission.subject != Subject.IMPACT else ():
            label = Submission.field(domain).verbose_name
            choices = [("", "Choose"), *Bias.choices]
            self.fields[domain] = forms.ChoiceField(label=label, choices=choices, required=False)

    @property
    def domains(self) -> list[forms.BoundField]:
        return [field for field in self if field.name in DOMAINS]

    @property
    def rest(self) -> list[forms.BoundField]:
        return [field for field in self if field.name not in DOMAINS]
