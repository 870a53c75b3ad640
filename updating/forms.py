from typing import Any

from django import forms

from calibrant.analyses.adjustment.options import AdjustmentOptions
from calibrant.equations import Model, Predictor
from cohorts.option_forms import OptionsForm


class AdjustmentForm(OptionsForm):
    """The means are asked for one by one, in the model's own words and units."""

    def __init__(self, model: Model, data: Any = None) -> None:
        super().__init__(AdjustmentOptions, data, without=["means"])
        self.means = forms.Form(data, prefix="mean")
        for name, predictor in model.inputs.items():
            if name in model.equation.scored_inputs:
                for key, label in _means(name, predictor).items():
                    self.means.fields[key] = forms.CharField(label=label, required=False)

    def clean(self) -> None:
        self.means.full_clean()
        self.cleaned_data["means"] = {
            key: text for key, text in self.means.cleaned_data.items() if text
        }
        super().clean()


def _means(name: str, predictor: Predictor) -> dict[str, str]:
    """The key and label of each average that describes a predictor."""
    label = predictor.label
    if predictor.type == "category":
        return {
            f"{name}:{level}": f"{label}: share with {level}" for level in predictor.level_names
        }
    if predictor.type == "boolean":
        return {name: f"{label}: share with yes"}
    return {name: f"{label}: mean ({predictor.unit})" if predictor.unit else f"{label}: mean"}
