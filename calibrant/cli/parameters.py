"""Command-line options made from the settings classes, so that each is described once."""

import inspect
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

import typer

from calibrant.cohorts.mapping import Mapping, ReadOptions
from calibrant.errors import InputError
from calibrant.settings import Settings
from calibrant.spelling import NESTED, spelling

ModelArgument = Annotated[
    str,
    typer.Argument(
        metavar="MODEL",
        help="A catalog id, a model file, column:NAME for risks that the cohort holds, or "
        "score:NAME for a score that only ranks.",
    ),
]
CohortArgument = Annotated[
    Path, typer.Argument(metavar="COHORT", help="A CSV, Excel, SPSS, Stata, SAS or Parquet file.")
]
MappingOption = Annotated[
    Path | None,
    typer.Option(
        help="A saved mapping. Other options add to it.", metavar="FILE", rich_help_panel="Mapping"
    ),
]
PANELS: dict[type[Settings], str] = {Mapping: "Mapping", ReadOptions: "Reading the file"}
RELATED = {"columns": ["derive", "fixed"], "time": ["follow_up"], "competing": ["censored"]}
Command = Callable[..., None]


def with_settings(
    *classes: type[Settings], without: Collection[str] = ()
) -> Callable[[Command], Command]:
    """Give a command an option for each field. It receives those given as `**settings`."""
    options = {
        name: _Option(owner, name)
        for owner in classes
        for name in owner.model_fields
        if name not in without
    }
    added = [option.parameter() for option in options.values()]
    added += [_parameter("mapping", MappingOption, None)] if Mapping in classes else []

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**given: Any) -> None:
            typed = {name: given.pop(name) for name in options}
            settings = {name: options[name].read(value) for name, value in typed.items() if value}
            try:
                command(**given, **settings)
            except InputError as error:
                if option := options.get(getattr(error, "setting", "")):
                    related = [
                        options[name].usage
                        for name in RELATED.get(option.name, [])
                        if name in options
                    ]
                    usage = " or ".join([option.usage, *related])
                    raise InputError(f"{error}\nOn the command line: {usage}") from None
                raise

        own = [p for p in inspect.signature(command).parameters.values() if p.kind != p.VAR_KEYWORD]
        run.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
        run.__annotations__ = {p.name: p.annotation for p in [*own, *added]}
        return run

    return decorate


def _parameter(name: str, annotation: Any, default: Any) -> inspect.Parameter:
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
    )


@dataclass(frozen=True)
class _Option:
    """One field. Its value arrives as text, and the settings class checks it."""

    owner: type[Settings]
    name: str

    @property
    def annotation(self) -> Any:
        return self.owner.model_fields[self.name].annotation

    @property
    def usage(self) -> str:
        return " ".join(filter(None, self._spelling()))

    def _spelling(self) -> tuple[str, str | None]:
        flag, value = spelling(self.name, self.owner)
        for part in (self.annotation, *get_args(self.annotation)):
            if (
                get_origin(part) is Literal
                and len(choices := "|".join(map(str, get_args(part)))) < 24
            ):
                return flag, choices
        return flag, None if self.annotation is bool else value

    def parameter(self) -> inspect.Parameter:
        field, (flag, metavar) = self.owner.model_fields[self.name], self._spelling()
        default = None if field.is_required() or field.default_factory else field.default
        shown = " ".join(map(str, default)) if isinstance(default, tuple) else default
        text = f"{field.description}{f' Default: {shown}.' if shown else ''}"
        option = typer.Option(
            flag, help=text, metavar=metavar, rich_help_panel=PANELS.get(self.owner, "Analysis")
        )
        if self.annotation is bool:
            return _parameter(self.name, Annotated[bool, option], False)
        origin = get_origin(self.annotation)
        kind: Any = (
            list[str] if origin in (list, dict) else tuple[str, str] if origin is tuple else str
        )
        return _parameter(self.name, Annotated[kind | None, option], None)

    def read(self, given: Any) -> Any:
        if get_origin(self.annotation) is not dict:
            return given
        pairs: dict[str, Any] = {}
        for item in given:
            self._add_pair(pairs, item)
        return pairs

    def _add_pair(self, pairs: dict[str, Any], item: str) -> None:
        # A derived column's expression may hold "=", and so may a cell that is being matched.
        key, equals, value = item.rpartition("=") if self.name in NESTED else item.partition("=")
        if self.name in NESTED:
            outer, equals, key = key.partition(":")
            pairs = pairs.setdefault(outer.strip(), {})
        if not (equals and key.strip() and value.strip()):
            raise InputError(f"Write {self.usage}, not '{item}'.")
        if self.name == "missing_in":
            pairs.setdefault(key.strip(), []).append(value)
        elif pairs.setdefault(key.strip(), value) != value:
            raise InputError(
                f"{self._spelling()[0]} gives '{key.strip()}' two values. Keep one of them."
            )
