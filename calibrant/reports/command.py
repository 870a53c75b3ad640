"""The command that reproduces a result, written from the settings that the result records."""

import json
import re
import shlex
from collections.abc import Iterator, Sequence
from typing import Any

from calibrant.analyses.results import Analysed, ModelRecord
from calibrant.cohorts.mapping import Mapping
from calibrant.equations import Model, load_model
from calibrant.equations.files import catalog_ids
from calibrant.reports.record import models_of, recodings, settings_of
from calibrant.reports.structure import Block, Section, Text
from calibrant.settings import Settings
from calibrant.spelling import NESTED, spelling

TITLE = "Reproducing this result"
COHORT, FILES, MAPPING_FILE = "COHORT", "FILES", "mapping.json"
VERBS = {
    "validation": "validate",
    "comparison": "compare",
    "transport": "explain",
    "extension": "extend",
    "adjustment": "adjust",
    "development": "develop",
    "pooling": "pool",
}
"""Where the command is not simply the analysis's name."""
_LINE = 84
_POSITIONAL = "purpose"
"""The one setting that is an argument, not an option."""


def reproduction(result: Analysed, arguments: Sequence[str] | None = None) -> Section:
    """`arguments` are the words between the verb and the settings, if not MODEL COHORT."""
    verb = VERBS.get(result.analysis, result.analysis.replace("_", "-"))
    arguments = _arguments(result) if arguments is None else arguments
    groups, saved = [["calibrant", verb], *([word] for word in arguments)], []
    for settings in settings_of(result):
        if isinstance(settings, Mapping) and not _can_be_typed(_chosen(settings)):
            groups.append(["--mapping", MAPPING_FILE])
            saved = [
                Text(f"First save this as {MAPPING_FILE}:"),
                Text(json.dumps(_chosen(settings), indent=1), "code"),
            ]
        else:
            groups += _flags(settings)
    blocks: list[Block] = [Text(_instructions(result, arguments)), Text(_lines(groups), "code")]
    return Section(TITLE, [*blocks, *saved], folded=True)


def model_argument(record: ModelRecord) -> str:
    """What names this very model on the command line: a catalog id, a column, or else a file."""
    if catalog_model(record):
        return record.id
    if supplied := re.fullmatch(r"(Predictions|Score) in column '(.+)'", record.name, re.DOTALL):
        reference = f"{'score' if supplied[1] == 'Score' else 'column'}:{supplied[2]}"
        if load_model(reference).id == record.id:
            return reference
    return f"{record.id}.yaml"


def catalog_model(record: ModelRecord) -> Model | None:
    """The catalog's model, if it is the same file that was analysed."""
    model = load_model(record.id) if record.id in catalog_ids() else None
    return model if model and model.digest == record.digest else None


def _arguments(result: Analysed) -> list[str]:
    return [*map(model_argument, models_of(result)), *[COHORT] * hasattr(result, "mapping")]


def _instructions(result: Analysed, arguments: Sequence[str]) -> str:
    sentences = [f"This command gives the same figures in Calibrant {result.software}."]
    if COHORT in arguments:
        sentences.append(f"Put the name of the cohort's file in place of {COHORT}.")
    if FILES in arguments:
        sentences.append(f"Put the names of the bundles or tables in place of {FILES}.")
    if others := [word for word in arguments if word.startswith("DEVELOPMENT_")]:
        sentences.append(f"Name the development rows' files in place of {' and '.join(others)}.")
    if files := [word for word in arguments if word.endswith(".yaml")]:
        sentences.append(f"Keep the model's file beside it, as {' and '.join(files)}.")
    return " ".join(sentences)


def _chosen(settings: Settings) -> dict[str, Any]:
    """What differs from the defaults, less the matches that go without saying, and the seed."""
    chosen = settings.model_dump(mode="json", exclude_defaults=True)
    if isinstance(settings, Mapping):
        chosen["columns"] = {
            name: column for name, column in settings.columns.items() if name != column
        }
        chosen["levels"] = recodings(settings)
    chosen |= settings.model_dump(include={"seed"}) | {_POSITIONAL: None}
    return {name: value for name, value in chosen.items() if value not in (None, {}, [])}


def _flags(settings: Settings) -> Iterator[list[str]]:
    for name, value in _chosen(settings).items():
        flag = spelling(name, type(settings))[0]
        if value is True:
            yield [flag]
        elif isinstance(getattr(settings, name), tuple):
            yield [flag, *map(_word, value)]
        elif isinstance(value, dict):
            yield from ([flag, f"{key}={_word(item)}"] for key, item in _pairs(value))
        else:
            yield from ([flag, _word(item)] for item in _listed(value))


def _pairs(entries: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in entries.items():
        if isinstance(value, dict):
            yield from ((f"{key}:{inner}", item) for inner, item in value.items())
        else:
            yield from ((key, item) for item in _listed(value))


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _word(value: Any) -> str:
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _can_be_typed(chosen: dict[str, Any]) -> bool:
    """Whether every word prints as it is, and each KEY=VALUE would be split where it was joined."""
    for name, value in chosen.items():
        pairs = list(_pairs(value if isinstance(value, dict) else {name: value}))
        for key, item in ((key, _word(item)) for key, item in pairs):
            ambiguous = "=" in (item if name in NESTED else key) or key.endswith(":")
            if ambiguous or not item or not f"{key}{item}".isprintable():
                return False
    return True


def _lines(groups: Sequence[Sequence[str]]) -> str:
    """Quoted for a POSIX shell, and continued over lines that fit a page."""
    lines: list[str] = []
    for words in map(shlex.join, groups):
        if lines and len(lines[-1]) + len(words) < _LINE:
            lines[-1] += f" {words}"
        else:
            lines.append(words)
    return " \\\n  ".join(lines)
