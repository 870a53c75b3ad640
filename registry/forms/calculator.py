import re
from contextlib import suppress
from typing import Any

from django import forms
from django.utils.text import capfirst

from calibrant.equations import Model, Predictor, other_units, read_value
from calibrant.equations.predictors import plural
from calibrant.errors import InputError
from calibrant.reports.models.calculator import blank_rule

# Many phones offer only a comma. `1,500` could be either, so it is left to be refused.
DECIMAL_COMMA = re.compile(r"[-−]?(\d+,\d{1,2}|0,\d+)")


class CalculatorForm(forms.Form):
    """A field for each of a model's inputs. Nothing is answered in advance."""

    def __init__(self, model: Model, data: Any = None) -> None:
        super().__init__(data)
        self.model = model
        self.entries: dict[str, str] = {}
        for key, predictor in model.inputs.items():
            help_text = f"{predictor.definition} {blank_rule(model, key)}".strip()
            common = {"label": predictor.label, "required": False, "help_text": help_text}
            self.fields[f"value-{key}"] = _field(predictor, common)
            if others := other_units(predictor):
                self.fields[f"unit-{key}"] = forms.ChoiceField(
                    label=f"Unit of {predictor.label}",
                    choices=[(unit, plural(unit)) for unit in (predictor.unit or "", *others)],
                    required=False,
                    widget=forms.Select({"aria-label": f"Unit of {predictor.label}"}),
                )

    def rows(self) -> list[tuple[Predictor, Any, Any, bool]]:
        """Each predictor, its field, its choice of units if any, and whether they need a line."""
        units = {name: self[name] for name in self.fields if name.startswith("unit-")}
        inputs = self.model.inputs.items()
        return [
            (p, self[f"value-{key}"], units.get(f"unit-{key}"), _is_long(p)) for key, p in inputs
        ]

    def unit_doubts(self) -> list[str]:
        """Numbers that lie outside the study's range as entered, but inside it in another unit."""
        doubts = []
        for key, predictor in self.model.inputs.items():
            entry, studied = self.entries.get(key), predictor.development
            if entry and studied and studied.excludes(read_value(predictor, entry)):
                number = entry.split()[0]
                for unit in (predictor.unit or "", *other_units(predictor)):
                    with suppress(InputError):
                        if not studied.excludes(read_value(predictor, f"{number} {unit}")):
                            doubts.append(
                                f"{predictor.label}: did you mean {number} {plural(unit)}?"
                            )
        return doubts

    def clean(self) -> None:
        for key, predictor in self.model.inputs.items():
            text, unit = (self.cleaned_data.get(f"{part}-{key}") for part in ("value", "unit"))
            try:
                self.entries[key] = _entry(predictor, text or "", unit)
            except InputError as error:
                self.add_error(f"value-{key}", str(error))


def _is_long(predictor: Predictor) -> bool:
    units = [predictor.unit or "", *other_units(predictor)]
    return predictor.type == "category" or max(map(len, units)) > 7


def _field(predictor: Predictor, common: dict[str, Any]) -> forms.Field:
    if predictor.type == "number":
        limits = predictor.possible
        unsigned = limits and limits.low is not None and limits.low >= 0
        widget = forms.TextInput({"inputmode": "decimal"} if unsigned else {})
        return forms.CharField(max_length=30, widget=widget, **common)
    choices = [(level, capfirst(level)) for level in predictor.level_names]
    if predictor.type == "boolean":
        unknown = [("", "Unknown")] if predictor.if_missing else []
        return forms.ChoiceField(choices=choices + unknown, widget=forms.RadioSelect, **common)
    return forms.ChoiceField(choices=[("", "Choose"), *choices], **common)


def _entry(predictor: Predictor, text: str, unit: str | None) -> str:
    if text and predictor.type == "number":
        text = text.replace(",", ".") if DECIMAL_COMMA.fullmatch(text) else text
        if predictor.code(text) is None:
            raise InputError(f"{predictor.label} must be a number, like 12.5 or 1500.")
        text += f" {unit}" if unit and unit != predictor.unit else ""
    read_value(predictor, text)
    return text
