"""Reading how follow-up ended. No value is taken for censoring while another could be."""

from typing import Any

import numpy as np

from calibrant.arrays import Floats
from calibrant.cohorts.column import Column
from calibrant.cohorts.errors import SettingError
from calibrant.cohorts.levels import own_levels, value_index
from calibrant.cohorts.mapping import Mapping
from calibrant.cohorts.profile import MAX_LEVELS, tally
from calibrant.cohorts.text import fold, listing, quote, rows_text, words
from calibrant.equations.predictors import YES_OR_NO

CODES = {"censored": 0.0, "event": 1.0, "competing": 2.0}
_OPPOSITE = {"censor", "censored", "censoring", "cnsr", "cens", "alive", "survived", "free"}


def read_status(column: Column, mapping: Mapping) -> tuple[Floats, dict[str, Any]]:
    """0 if censored, 1 for the event, 2 for a competing one, NaN if unknown; and their values."""
    codes, names = own_levels(column)
    counts = np.bincount(codes[~np.isnan(codes)].astype(np.intp), minlength=len(names))
    where = f"The outcome column {quote(column.name)}"
    if not 0 < np.count_nonzero(counts) <= MAX_LEVELS:
        raise SettingError(
            f"{where} has {'too many different' if counts.any() else 'no'} values. Choose the column that "
            "says how each patient's follow-up ended.",
            "outcome",
        )
    shown = {
        int(at): column.shown(column.texts[column.places[np.argmax(codes == at)]])
        for at in np.flatnonzero(counts)
    }
    found = {at: f"{quote(text)} ({rows_text(counts[at])})" for at, text in shown.items()}
    event = mapping.event or evident_event(column, mapping)
    if event is None:
        choice = listing(found.values(), "or")
        raise SettingError(f"{where} needs its event named: is it {choice}?", "event")
    roles: dict[int, str] = {}
    stated = {"event": [event], "competing": mapping.competing, "censored": mapping.censored}
    for role, text in ((role, text) for role, texts in stated.items() for text in texts):
        if (at := value_index(column, codes, names, text)) not in shown or at is None:
            message = f"{where} has no {quote(text)}. It holds {listing(found.values())}."
            raise SettingError(message, role)
        if roles.setdefault(at, role) != role:
            raise SettingError(f"{where}: {quote(text)} is given two meanings. Keep one.", role)
    rest = [at for at in shown if at not in roles]
    if len(rest) > (0 if mapping.censored else 1):
        raise SettingError(
            f"{where} also holds {listing(found[at] for at in rest)}. Say which values are "
            "competing events, after which the event cannot happen (such as death from another "
            "cause), and which mean only that follow-up ended (censored).",
            "competing",
        )
    table = np.array([CODES[roles.get(at, "censored")] for at in range(len(names))] + [np.nan])
    return table[np.nan_to_num(codes, nan=-1).astype(np.intp)], {"event": event}


def evident_event(column: Column, mapping: Mapping) -> str | None:
    """1, yes or true, unless the column may count from 1 or mark the censored instead."""
    meanings = {YES_OR_NO.get(fold(text)): fold(text) for text in sorted(tally(column), key=fold)}
    plain = set(meanings) <= {0, 1} or 0 in meanings or mapping.competing or mapping.censored
    return meanings.get(1) if plain and not _OPPOSITE & set(words(column.name)) else None
