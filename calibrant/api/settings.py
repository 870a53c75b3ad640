"""Sort a caller's keyword settings into those of reading, mapping and the analysis."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from calibrant import cohorts
from calibrant.cohorts.mapping import Mapping, ReadOptions
from calibrant.errors import InputError
from calibrant.progress import Progress, silent, within
from calibrant.settings import Settings

Options = TypeVar("Options", bound=Settings)


@dataclass(frozen=True)
class Sorted(Generic[Options]):
    reading: ReadOptions
    mapping: Mapping
    options: Options

    def read(self, cohort: Any, progress: Progress = silent) -> "cohorts.Table":
        """Read a file or data frame, as the first fifth of the work."""
        table = cohorts.read_cohort(cohort, self.reading, within(progress, 0, 0.2))
        for note in table.reading.notes:
            logging.getLogger("calibrant").warning(note)
        return table


def sort_settings(kind: type[Options], settings: dict[str, Any]) -> Sorted[Options]:
    """`mapping` is a saved mapping or its file. Other settings add to it, and win over it."""
    settings = {name: value for name, value in settings.items() if value is not None}
    saved = _saved(settings.pop("mapping", Mapping()))
    classes: list[type[Settings]] = [ReadOptions, Mapping, kind]
    known = [name for owner in classes for name in owner.model_fields]
    if unknown := [name for name in settings if name not in known]:
        raise InputError(
            f"There is no setting '{unknown[0]}'. The settings are {', '.join(sorted(known))}."
        )
    reading, mapping, options = (
        {name: value for name, value in settings.items() if name in owner.model_fields}
        for owner in classes
    )
    for name, value in mapping.items():
        if isinstance(value, dict) and isinstance(getattr(saved, name), dict):
            mapping[name] = getattr(saved, name) | value
    return Sorted(ReadOptions.checked(reading), saved.replace(**mapping), kind.checked(options))


def _saved(mapping: Mapping | str | Path | dict[str, Any]) -> Mapping:
    return Mapping.load(mapping) if isinstance(mapping, str | Path) else Mapping.checked(mapping)
