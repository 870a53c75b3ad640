"""Numbers and dates as people write them."""

import datetime
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from calibrant.cohorts import arrow
from calibrant.cohorts.column import Column
from calibrant.cohorts.dates import read_dates
from calibrant.cohorts.numbers import read_numbers, read_quantities
from calibrant.errors import InputError

NAN = np.nan


def column(*texts, **settings):
    return Column("x", arrow.from_texts(texts), np.arange(len(texts)) + 2, **settings)


@pytest.mark.parametrize(
    ("texts", "numbers"),
    [
        (["1,5", "2", "1,500"], [1.5, 2, 1.5]),
        (["1,5", "2.5"], [1.5, 2.5]),
        (["0,125", "1,125"], [0.125, 1.125]),
        (["1.500", "2.250"], [1.5, 2.25]),
        (["1,234.5", "1,500", "2.125"], [1234.5, 1500, 2.125]),
        (["1.234,5", "1.500", "2,125"], [1234.5, 1500, 2.125]),
        (["1,234,567", "1,001"], [1234567, 1001]),
        (["1 234,5", "1'234.5"], [1234.5, 1234.5]),
        ([" 1e-3 ", "+2", "−3", "４.５", ".5", "5.", "7\xa0"], [0.001, 2, -3, 4.5, 0.5, 5, 7]),
        (["1", "", "NA", "#NULL!", ".", "n/a", "NaN", " ", "-"], [1, *[NAN] * 8]),
    ],
)
def test_numbers(texts, numbers):
    np.testing.assert_array_equal(read_numbers(column(*texts)), numbers)


@pytest.mark.parametrize(
    "cells",
    [column("900", "1,500"), column("2,5", "1.500"), column("900", "1.500", continental=True)],
)
def test_a_mark_that_could_be_either_is_asked_about(cells):
    with pytest.raises(InputError, match=r"Column 'x', row 3: '1.500' could have a decimal mark"):
        read_numbers(cells)
    readings = {read_numbers(replace(cells, decimal_mark=m))[1] for m in ("point", "comma")}
    assert readings == {1.5, 1500}


@pytest.mark.parametrize(
    "text", ["<5", "about 7", "None", "#DIV/0!", "1,2,3", "1_000", "inf", "1e999", "10²", "5 mm"]
)
def test_text_among_numbers_is_named(text):
    with pytest.raises(InputError, match=r"Column 'x', row 4 \(the first of 2 .* missing code"):
        read_quantities(column("1", "2", text, text))


def test_declared_codes_are_missing_however_they_are_written():
    cells = column("-99", "-99.0", "-99,00", "Not done", "5")
    codes = frozenset(["-99", "not done"])
    np.testing.assert_array_equal(
        read_numbers(replace(cells, missing_codes=codes)), [NAN] * 4 + [5]
    )


def test_a_code_labelled_unknown_is_not_a_measurement():
    cells = column("60", "99", "90", labels={"99": "Unknown", "90": "90 or over"})
    np.testing.assert_array_equal(read_numbers(cells), [60, NAN, 90])


def test_a_unit_on_every_number_is_kept():
    values, unit = read_quantities(column("12%", "3,5 %", ""))
    assert (values[:2].tolist(), unit) == ([12, 3.5], "percent")
    with pytest.raises(InputError, match="not a number"):
        read_quantities(column("12 mm", "1.2 cm"))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=8))
def test_every_digit_survives_either_decimal_mark(numbers):
    for mark in ".,":
        texts = [repr(number).replace(".", mark) for number in [*numbers, 0.5]]
        assert read_numbers(column(*texts)).tolist() == [*numbers, 0.5]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(st.dates(datetime.date(1900, 1, 1), datetime.date(2100, 1, 1)), max_size=5),
    st.sampled_from(
        [
            *["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%b-%Y", "%d%b%Y"],
            *["%B %d, %Y", "%A %d %B %Y", "%Y-%m-%dT23:59:00Z", "%m/%d/%Y 2:30 PM"],
        ]
    ),
)
def test_dates_in_any_spelling(dates, form):
    dates = [*dates, datetime.date(2019, 1, 31)]
    days = read_dates(column(*(date.strftime(form) for date in dates)))
    assert days.tolist() == [(date - datetime.date(1970, 1, 1)).days for date in dates]


def test_a_date_that_could_be_either_is_asked_about():
    cells = column("01/01/1970", "01/02/1970")
    with pytest.raises(InputError, match="row 3: '01/02/1970' could be day-first or month-first"):
        read_dates(cells)
    assert read_dates(replace(cells, date_order="day-first"))[1] == 31
    assert read_dates(replace(cells, date_order="month-first"))[1] == 1


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (column("31/01/2019", "01/31/2019"), "other dates in the column"),
        (column("31/01/2019", date_order="month-first"), "not a date when read month-first"),
        (column("2019-02-30"), "not a date"),
        (column("2019-02-01", "soon"), "row 3: 'soon' is not a date"),
        (column("31/01/45"), "century"),
    ],
)
def test_bad_dates_are_named(cells, message):
    with pytest.raises(InputError, match=message):
        read_dates(cells)


def test_a_time_of_day_is_dropped_but_can_still_be_named():
    cells = column("1970-01-02 23:59:59", "1970-01-02T00:00:00.5+01:00", "1900-01-01 00:00:00")
    declared = replace(cells, missing_codes=frozenset(["1900-01-01 00:00:00"]))
    np.testing.assert_array_equal(read_dates(cells), [1, 1, -25567])
    np.testing.assert_array_equal(read_dates(declared), [1, 1, NAN])
    with pytest.raises(InputError, match="'2019-02-30 10:15' is not a date"):
        read_dates(column("2019-02-30 10:15"))
