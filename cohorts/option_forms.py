"""A form made from a pydantic class, which stays the one source of defaults, help and checks."""

import re
from collections.abc import Iterable, Sequence
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from django import forms
from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from calibrant.errors import InputError

Choices = Sequence[tuple[Any, str]]


class OptionsForm(forms.Form):
    """An empty field means the default. After `is_valid`, `options` holds the checked object."""

    options: Any = None
    use_required_attribute = False

    def __init__(
        self,
        schema: type[BaseModel],
        data: Any = None,
        *,
        initial: dict[str, Any] | None = None,
        choices: dict[str, Choices] | None = None,
        unfolded: Iterable[str] = (),
        without: Iterable[str] = (),
        prefix: str | None = None,
    ) -> None:
        """`choices` limits some text options, or lists of text, to the values given."""
        super().__init__(data, prefix=prefix)
        self.schema, self.unfolded, initial = schema, set(unfolded), initial or {}
        for name, info in schema.model_fields.items():
            if name in without:
                continue
            field = self.make_field(name, info, (choices or {}).get(name))
            field.label = info.title or name.replace("_", " ").capitalize()
            field.help_text, field.required = info.description or "", info.is_required()
            field.error_messages["required"] = "This is needed."
            field.initial = initial.get(name, field.initial)
            if isinstance(field, forms.MultipleChoiceField) and isinstance(field.initial, str):
                field.initial = [
                    field.initial
                ]  # An address cannot say that it means a list of one.
            self.fields[name] = field

    def make_field(self, name: str, info: FieldInfo, choices: Choices | None) -> forms.Field:
        kind, default = _bare(info.annotation), _default(info)
        many = get_origin(kind) in (list, tuple)
        item = _bare(get_args(kind)[0]) if many else kind
        if kind is bool and default is not None:
            return forms.BooleanField(initial=default)
        if kind is bool:
            choices = [("yes", "Yes"), ("no", "No")]
        if choices is None and get_origin(item) is Literal:
            choices = [
                (value, str(value).replace("_", " ").capitalize()) for value in get_args(item)
            ]
        if choices is None:
            return Pairs() if get_origin(kind) is dict else Typed(many=many, default=default)
        if many:
            widget = forms.CheckboxSelectMultiple({"class": "ticks"})
            return forms.MultipleChoiceField(choices=choices, initial=default, widget=widget)
        blank = [("", "Choose…" if info.is_required() else "Not stated")] * (default is None)
        values = {str(value): value for value, _ in choices}
        return Chosen(choices=[*blank, *choices], initial=default, coerce=values.get)

    def submit_initial(self) -> None:
        """Check the initial values as if they had been sent."""
        self.data = {field.html_name: field.value() for field in self}
        self.is_bound = True

    @property
    def prominent(self) -> list[forms.BoundField]:
        return [field for field in self if field.field.required or field.name in self.unfolded]

    @property
    def folded(self) -> list[forms.BoundField]:
        return [field for field in self if field not in self.prominent]

    @property
    def unfold(self) -> bool:
        return any(field.errors or self._is_given(field.name) for field in self.folded)

    def _is_given(self, name: str) -> bool:
        value = getattr(self, "cleaned_data", {}).get(name)
        return value not in (None, "", [], {}, _default(self.schema.model_fields[name]))

    def clean(self) -> None:
        if self.errors:
            return
        given = {name: value for name, value in self.cleaned_data.items() if self._is_given(name)}
        try:
            self.options = self.schema.model_validate(given)
        except ValidationError as error:
            for fault in error.errors():
                name = str(fault["loc"][0]) if fault["loc"] else ""
                message = fault["msg"].removeprefix("Value error, ").rstrip(".") + "."
                message = message.replace("Input should", "This should")
                self.add_error(name if name in self.fields else None, message)


class Chosen(forms.TypedChoiceField):
    def prepare_value(self, value: Any) -> Any:
        return ("yes" if value else "no") if isinstance(value, bool) else value


class Typed(forms.CharField):
    """One value, or several with commas between."""

    def __init__(self, *, many: bool, default: Any) -> None:
        super().__init__(widget=forms.TextInput({"placeholder": self.prepare_value(default)}))
        self.many = many

    def prepare_value(self, value: Any) -> str:
        if isinstance(value, list | tuple):
            return ", ".join(map(str, value))
        return "" if value is None else str(value)

    def clean(self, value: Any) -> Any:
        text = super().clean(value)
        if not self.many:
            return text
        # 2,5% stays whole and is refused, where splitting would read it as 2 and 5%.
        parts = re.split(r";|(?<!\d),|,(?!\d+(?![\d.]))", text)
        return [part.strip() for part in parts if part.strip()]


class Pairs(forms.CharField):
    """A dictionary, typed as one `name = value` to a line."""

    widget = forms.Textarea({"rows": 3, "placeholder": "name = value"})

    def prepare_value(self, value: Any) -> Any:
        return as_lines(value) if isinstance(value, dict) else value

    def clean(self, value: Any) -> dict[str, str]:
        try:
            return read_lines(super().clean(value), "name = value")
        except InputError as error:
            raise forms.ValidationError(str(error)) from None


def as_lines(pairs: dict[str, Any]) -> str:
    return "\n".join(f"{name} = {' '.join(str(text).splitlines())}" for name, text in pairs.items())


def read_lines(text: str, example: str) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for line in filter(str.strip, text.splitlines()):
        name, _, value = line.partition(" = " if " = " in line else "=")
        name, value = name.strip().strip("`"), value.strip()
        if not name or not value:
            raise InputError(f"“{line.strip()}” is not understood. Write each line like {example}.")
        if name in pairs:
            raise InputError(f"'{name}' is given twice. Keep one line for it.")
        pairs[name] = value
    return pairs


def _default(info: FieldInfo) -> Any:
    return None if info.is_required() else info.get_default(call_default_factory=True)


def _bare(kind: Any) -> Any:
    """A type without its constraints, and without `| None`."""
    while get_origin(kind) in (Annotated, Union, UnionType):
        kind = next(part for part in get_args(kind) if part is not NoneType)
    return kind
