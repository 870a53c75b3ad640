from typing import Any

from django import forms
from django.utils.text import capfirst

from calibrant.equations import populations
from registry.search import EVIDENCE, Filters

LABELS = {
    "area": "Clinical area",
    "population": "Population",
    "outcome": "Outcome",
    "setting": "Setting",
    "kind": "Kind of model",
    "evidence": "Evidence",
}


class FilterForm(forms.Form):
    """Draws the filters. `Filters` reads them."""

    q = forms.CharField(
        label="Search",
        required=False,
        max_length=200,
        widget=forms.SearchInput({"placeholder": "Name, topic or author"}),
    )

    def __init__(self, filters: Filters, facets: dict[str, list[str]], user: Any) -> None:
        super().__init__(initial=filters.model_dump())
        options = {name: {v: capfirst(v) for v in values} for name, values in facets.items()}
        options["population"] = {key: p.name for key, p in populations().items()}
        options["evidence"] = EVIDENCE
        for name, label in LABELS.items():
            chosen, choices = getattr(filters, name), {"": "Any", **options[name]}
            choices.setdefault(chosen, chosen)
            self.fields[name] = forms.ChoiceField(label=label, required=False, choices=choices)
        if getattr(user, "organisation", None):
            self.fields["unpublished"] = forms.BooleanField(
                label="Only our unpublished models", required=False
            )
