"""The base of every class of options, and the forms in which a caller may give a value."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from calibrant.errors import InputError


def _as_text(value: Any) -> Any:
    """Let Python and JSON callers write 1 or True where a cell's text is meant."""
    value = value.item() if hasattr(value, "item") else value
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int | float):
        return repr(value).removesuffix(".0")
    return value.strip() if isinstance(value, str) else value


def as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float) else value


Text = Annotated[str, BeforeValidator(_as_text)]
Texts = Annotated[list[Text], BeforeValidator(as_list)]


class Settings(BaseModel):
    """Choices that cannot be changed once made, and among which a misspelt name is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @classmethod
    def checked(cls, settings: Any) -> Self:
        """Build from a dictionary of the user's settings, raising InputError for a bad one."""
        try:
            return cls.model_validate(settings)
        except ValidationError as error:
            raise InputError(" ".join(cls._explain(fault) for fault in error.errors())) from None

    def replace(self, **changes: Any) -> Self:
        """A checked copy with some settings changed."""
        return self.checked(self.model_dump() | changes)

    @classmethod
    def _explain(cls, fault: Any) -> str:
        where = ".".join(str(part) for part in fault["loc"])
        if fault["type"] == "extra_forbidden":
            return f"There is no setting '{where}'. The settings are {', '.join(cls.model_fields)}."
        message = fault["msg"].removeprefix("Value error, ").rstrip(".")
        return f"The setting '{where}' is not valid. {message}." if where else f"{message}."
