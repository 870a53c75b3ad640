"""A table seen through a mapping: its derived columns, its filter and its declared codes."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeVar

import numpy as np

from calibrant.arrays import Floats, Integers
from calibrant.cohorts import arrow, formulas
from calibrant.cohorts.column import Column
from calibrant.cohorts.dates import read_dates
from calibrant.cohorts.errors import SettingError
from calibrant.cohorts.headings import find_column
from calibrant.cohorts.levels import own_levels
from calibrant.cohorts.mapping import Mapping
from calibrant.cohorts.numbers import read_numbers
from calibrant.cohorts.profile import kind_of
from calibrant.cohorts.table import Table
from calibrant.cohorts.text import clean, fold, quote, squash
from calibrant.equations import Expression
from calibrant.errors import InputError

Value = TypeVar("Value")
MAX_DERIVED = 100


class Source:
    """Hands out columns for the rows that pass the filter, and remembers which were asked for."""

    def __init__(self, table: Table, mapping: Mapping) -> None:
        if len(mapping.derive) > MAX_DERIVED:
            raise SettingError(f"At most {MAX_DERIVED} columns can be derived.", "derive")
        self.table, self.mapping = table, mapping
        self.derive = {clean(name): text for name, text in mapping.derive.items()}
        replaced = set(map(squash, self.derive))
        self.names = [*self.derive, *(c for c in table.columns if squash(c) not in replaced)]
        self.missing_in = self.by_column(mapping.missing_in, "missing_in")
        self.decimal_marks = self.by_column(mapping.decimal_marks, "decimal_marks")
        self.units = self.by_column(mapping.units, "units")
        self.used: set[str] = set()
        self.dates: set[str] = set()
        self._deriving: list[str] = []
        self._derived: dict[str, Floats] = {}
        self.rows: Integers = np.arange(table.rows)
        self.passes = self._filter(mapping.filter) if mapping.filter else None
        """For each row of the table 1, 0, or NaN where the filter cannot be decided."""

    def find(self, name: str, setting: str) -> str:
        return find_column(name, self.names, setting)

    def by_column(self, settings: dict[str, Value], setting: str) -> dict[str, Value]:
        found = {self.find(name, setting): value for name, value in settings.items()}
        if len(found) < len(settings):
            raise SettingError(f"The setting '{setting}' names a column twice. Keep one.", setting)
        return found

    def column(self, name: str, setting: str = "") -> Column:
        name = self.find(name, setting)
        if name in self.derive and name not in self._deriving[-1:]:
            self.used.add(name)
            cells = arrow.from_numpy(self._derived_values(name))
            codes = frozenset(map(fold, self.missing_in.get(name, [])))
            return Column(name, cells, self.table.row_numbers[self.rows], missing_codes=codes)
        column = self._recorded(name)
        return column.take(self.rows) if len(self.rows) < len(column) else column

    def refuse_idle_settings(self, for_predictions: bool = False) -> None:
        """Call when every column has been read."""
        mapping = self.mapping
        if for_predictions and mapping.outcome:
            return  # The rest of a saved mapping may be there for the outcome's sake.
        settings: dict[str, tuple[Iterable[str], str]] = {
            "derive": (self.derive, "deriving it"),
            "missing_in": (self.missing_in, "its missing codes"),
            "decimal_marks": (self.decimal_marks, "its decimal mark"),
        }
        for setting, (columns, what) in settings.items():
            for column in (column for column in columns if column not in self.used):
                raise SettingError(
                    f"Nothing uses column {quote(column)}, so {what} would have no effect. "
                    "Use the column, or leave that setting out.",
                    setting,
                )
        if mapping.date_order and not self.dates:
            message = "No dates are used, so the date order would have no effect. Leave it out."
            raise SettingError(message, "date_order")

    def _recorded(self, name: str) -> Column:
        self.used.add(name)
        codes = [*self.mapping.missing_codes, *self.missing_in.get(name, [])]
        return replace(
            self.table.column(name),
            missing_codes=frozenset(map(fold, codes)),
            decimal_mark=self.decimal_marks.get(name),
            date_order=self.mapping.date_order,
        )

    def _filter(self, text: str) -> Floats:
        with _about("The filter", "filter"):
            passes = self._evaluate(text)[0]
            if not formulas.are_flags(passes):
                raise InputError("It must be a condition, such as age >= 50.")
            if not (passes == 1).any():
                raise InputError("No row meets it. Check the condition.")
        self.rows = np.flatnonzero(passes == 1)
        self._derived = {name: values[self.rows] for name, values in self._derived.items()}
        return passes

    def _derived_values(self, name: str) -> Floats:
        if name in self._deriving:
            raise SettingError(f"{quote(name)} is derived from itself, in a circle.", "derive")
        if name not in self._derived:
            self._deriving.append(name)
            try:
                with _about(f"The derived column {quote(name)}", "derive"):
                    self._derived[name], is_date = self._evaluate(self.derive[name])
            finally:
                self._deriving.pop()
            if is_date:
                self.dates.add(name)
        return self._derived[name]

    def _evaluate(self, text: str) -> tuple[Floats, bool]:
        """The expression's value in each row, and whether that is a date."""
        tree = Expression.parse(text).tree
        values, levels, dates = {}, {}, set()
        worded = {name for node in tree.walk() if (name := formulas.compared_with_text(node))}
        for name in tree.names:
            column = self._operand(name)
            kind = "category" if name in worded else kind_of(column)
            if kind == "date":
                values[name] = read_dates(column)
                self.dates.add(column.name)
            elif kind in ("number", "empty") or (column.labels and name not in worded):
                values[name] = read_numbers(column)
            else:
                values[name], levels[name] = self._levels(column)
            if column.name in self.dates:
                dates.add(name)
        is_date = formulas.check_dates(tree, dates)
        formulas.check_conditions(tree, values)
        tree = tree.rewrite(lambda node: formulas.plain_yes_or_no(node, levels))
        result = Expression(text, tree).evaluate(values, levels)
        return np.broadcast_to(result, len(self.rows)), is_date

    def _operand(self, name: str) -> Column:
        try:
            name = self.find(name, "")
        except InputError as error:
            raise InputError(
                f'{error} Put text in quotes, as in "surgical", and a heading with spaces in '
                "backticks, as in `Height (cm)`."
            ) from None
        return self.column(name)

    def _levels(self, column: Column) -> tuple[Floats, list[str]]:
        """A level that the filter has removed can still be named."""
        if column.name in self.derive:
            return own_levels(column)
        codes, names = own_levels(self._recorded(column.name))
        return codes[self.rows], names


@contextmanager
def _about(subject: str, setting: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise SettingError(f"{subject}: {error}", getattr(error, "setting", setting)) from None
