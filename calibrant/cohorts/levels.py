"""Reading a column as categories: a predictor's levels, the outcome's, or its own."""

import re
from dataclasses import dataclass

import numpy as np

from calibrant.arrays import Floats
from calibrant.cohorts.column import Column
from calibrant.cohorts.errors import SettingError
from calibrant.cohorts.headings import parse_heading
from calibrant.cohorts.profile import tally
from calibrant.cohorts.text import (
    fold,
    is_number,
    listing,
    quote,
    rows_text,
    squash,
    words,
)
from calibrant.equations import Predictor
from calibrant.equations.predictors import YES_OR_NO

MISSING = "missing"
"""Stands in a mapping where a level or a fixed value would."""

_NEGATIONS = {"no", "non", "not", "never", "without", "absent", "free"}
_NEUTRAL = {"race", "ethnicity", "location", "lobe", "site", "side", "type", "margin", "group"}
_NEUTRAL |= {"category", "class", "code", "stage", "grade"}


@dataclass(frozen=True)
class Matches:
    """What each of a column's distinct cells stands for."""

    column: Column
    predictor: Predictor
    codes: list[float | None]
    """The index of the level; NaN if missing; None if not understood."""

    def values(self) -> Floats:
        unknown = np.array([code is None for code in self.codes], bool)
        if unknown.any():
            raise self.column.fault_among(unknown, self._problem(), "levels")
        return np.array(self.codes, float)[self.column.places]

    def explicit(self) -> dict[str, str]:
        """The matches as a mapping's `levels` would state them."""
        pairs = zip(self.column.texts, self.codes, strict=True)
        names = self.predictor.level_names
        known = {
            fold(self.column.shown(text)): names[int(code)]
            for text, code in pairs
            if code is not None and not np.isnan(code)
        }
        return dict(sorted(known.items()))

    def _problem(self) -> str:
        unknown = {
            fold(self.column.shown(text))
            for text, code in zip(self.column.texts, self.codes, strict=True)
            if code is None
        }
        counts = [pair for pair in tally(self.column).most_common() if fold(pair[0]) in unknown]
        found = listing(f"{quote(text)} ({rows_text(rows)})" for text, rows in counts)
        return (
            f"does not say which level of {quote(self.predictor.label)} is meant "
            f"({listing(self.predictor.level_names, 'or')}). Not matched: {found}. "
            "Say which level each stands for, or declare it as a missing code."
        )


def match_levels(
    column: Column, name: str, predictor: Predictor, stated: dict[str, str], shared: bool = False
) -> Matches:
    """The user's word comes first, then the model's levels, and only then markers such as NA."""
    given = _stated_codes(predictor, stated)
    plain = predictor.type == "category" or _yes_means_yes(column.name, name, predictor, shared)
    codes: list[float | None] = []
    guessed_numbers, numbers_differ = [], False
    for at, text in enumerate(column.texts):
        label, spellings = column.shown(text), column.spellings(text)
        code = next((given[key] for key in spellings if key in given), None)
        if code is None and column.is_declared_missing(text):
            code = np.nan
        if code is None or not np.isnan(code):
            own = predictor.code(fold(label)) if plain or fold(label) not in YES_OR_NO else None
            if is_number(label):
                guessed_numbers += [at] if code is None else []
                numbers_differ |= own is None or code not in (None, own)
            code = own if code is None else code
        codes.append(np.nan if code is None and column.is_missing(text) else code)
    if numbers_differ:  # Where there is a 2, the 1 may not mean yes either.
        for at in guessed_numbers:
            codes[at] = None
    return Matches(column, predictor, codes)


def _stated_codes(predictor: Predictor, stated: dict[str, str]) -> dict[str, float]:
    given: dict[str, float] = {}
    for cell, level in stated.items():
        code = predictor.code(level)
        if code is None and fold(level) != MISSING:
            choice = listing([*predictor.level_names, MISSING], "or")
            message = f"{quote(predictor.label)} has no level {quote(level)}. Choose {choice}."
            raise SettingError(message, "levels")
        code = np.nan if code is None else code
        if given.setdefault(fold(cell), code) not in [code]:
            message = f"The value {quote(cell)} is given two levels of {quote(predictor.label)}."
            raise SettingError(f"{message} Keep one.", "levels")
    return given


def _yes_means_yes(heading: str, name: str, predictor: Predictor, shared: bool) -> bool:
    """Whether 1 or yes under this heading says that the predictor holds: not under `sex`."""
    parsed = parse_heading(heading)
    if legend := re.findall(r"(\d) ?[=:] ?([^\W\d]+)", heading[:300]):
        if any(predictor.code(word) != float(digit) for digit, word in legend):
            return False
        if any(fold(word) not in YES_OR_NO for _, word in legend):
            return True
    if parsed.stem in map(squash, predictor.ambiguous_in):
        return False
    if parsed.stem in (squash(name), squash(predictor.label)):
        return True
    parts = words(heading.replace(parsed.remark, "")) or [""]
    own = [word for word in parts if len(word) > 1 and word not in words(name)]
    if shared or _NEGATIONS & set(own) or any(predictor.code(word) == 0 for word in own):
        return False
    if set(words(name)) <= set(parts) or any(predictor.code(word) == 1 for word in own):
        return True
    about_sex = predictor.code("male") is not None or {"sex", "gender"} & set(parts + words(name))
    return not about_sex and parts[-1] not in _NEUTRAL


def own_levels(column: Column) -> tuple[Floats, list[str]]:
    """A column coded by its own values in alphabetical order, or as no and yes."""
    shown = [None if column.is_missing(text) else column.shown(text) for text in column.texts]
    keys = [text and _level_key(text) for text in shown]
    if set(filter(None, keys)) <= set(YES_OR_NO):
        codes, names = YES_OR_NO, ["no", "yes"]
    else:
        pairs = sorted((key, text) for key, text in zip(keys, shown, strict=True) if key and text)
        spelt = dict(pairs)
        codes, names = {key: float(at) for at, key in enumerate(spelt)}, list(spelt.values())
    return np.array([codes[key] if key else np.nan for key in keys])[column.places], names


def _level_key(text: str) -> str:
    return re.sub(r"(?<=[^\W\d])[-_ ]+(?=[^\W\d])", " ", fold(text))


def read_event(column: Column, event: str | None) -> tuple[Floats, str]:
    """1 for the event, 0 for its absence and NaN if unknown; and the value that is the event."""
    codes, names = own_levels(column)
    counts = np.bincount(codes[~np.isnan(codes)].astype(np.intp), minlength=len(names))
    where = f"The outcome column {quote(column.name)}"
    if not counts.any():
        raise SettingError(f"{where} has no values. Choose another column.", "outcome")
    if len(names) > 2:
        found = listing(f"{quote(t)} ({rows_text(n)})" for t, n in tally(column).most_common())
        raise column.fault(
            codes == np.argmin(counts),
            f"is one of {len(names):,} values of the outcome, which must have two: {found}. "
            "Correct the file, declare the others as missing codes, or derive a yes/no outcome. "
            "If they are competing events, name the column of follow-up times.",
        )
    if np.count_nonzero(counts) == 1:
        raise SettingError(
            f"{where} holds only {quote(next(iter(tally(column))))}, and a model cannot be judged "
            "without patients of both kinds. Check the column and any filter. Empty cells count "
            "as unknown, not as no.",
            "outcome",
        )
    choice = listing((f"{quote(t)} ({rows_text(n)})" for t, n in tally(column).items()), "or")
    if event is None and names != ["no", "yes"]:
        raise SettingError(f"{where} needs its event named: is it {choice}?", "event")
    index = 1 if event is None else value_index(column, codes, names, event)
    if index is None:
        raise SettingError(f"{where} has no {quote(event or '')}. The event is {choice}.", "event")
    spelt = (column.shown(text) for text in _texts_of(column, codes == index))
    return codes if index == 1 else 1 - codes, event or min(map(fold, spelt))


def value_index(column: Column, codes: Floats, names: list[str], event: str) -> int | None:
    """Which of a column's own levels the user means."""
    for index in range(len(names)):
        if any(fold(event) in column.spellings(t) for t in _texts_of(column, codes == index)):
            return index
    return (
        int(YES_OR_NO[fold(event)]) if names == ["no", "yes"] and fold(event) in YES_OR_NO else None
    )


def _texts_of(column: Column, rows: np.ndarray) -> list[str]:
    return [column.texts[at] for at in np.flatnonzero(np.bincount(column.places[rows]))]
