import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from calibrant.equations import Predictor, convert, other_units, read_value
from calibrant.errors import InputError


def measured(unit, **more):
    return Predictor(type="number", label="X", unit=unit, **more)


def test_a_boolean_reads_common_words_and_its_own():
    female = Predictor(type="boolean", levels={"yes": ["F"], "no": ["M"]})
    assert [female.code(t) for t in (" f ", "M", "TRUE", "0.0", "2", "")] == [
        1,
        0,
        1,
        0,
        None,
        None,
    ]


def test_levels_that_differ_only_in_a_sign_stay_apart():
    status = Predictor(type="category", levels=["ER-", "ER+", "-1", "1", "part-solid"])
    assert [status.code(t) for t in ("er-", "ER+", "ER", "1.0", "Part solid")] == [0, 1, None, 3, 4]


@pytest.mark.parametrize(
    ("text", "predictor", "expected"),
    [
        ("1.1 cm", measured("mm"), 11),
        ("102.2 F", measured("°C"), 39),
        ("24 months", measured("years"), 2),
        ("35 G/L", measured("g/dL"), 3.5),
        ("21%", measured("fraction"), 0.21),
        ("100 umol/l", measured("mg/dL", conversions={"µmol/L": 0.0113}), 1.13),
        ("0.1 mmol/L", measured("mg/dL", conversions={"µmol/L": 0.0113}), 1.13),
        ("250 10^9/L", measured("10^9/L"), 250),
        ("−3", measured(None), -3),
    ],
)
def test_a_value_is_converted_exactly(text, predictor, expected):
    assert read_value(predictor, text) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("5 mmol/L", "Cannot convert X from 'mmol/L' to mg/dL"),
        ("5 m**9**9**9", "Cannot convert"),
        ("5 furlongz", "Cannot convert"),
        ("1,5", "must be a number"),
        ("1 500", "must be a number"),
        ("nan", "must be a number"),
        ("600", "possible range is 0 to 500"),
    ],
)
def test_a_value_that_cannot_be_read_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        read_value(measured("mg/dL", possible=(0, 500)), text)


def test_every_unit_on_offer_converts():
    for unit in ("mm", "cm", "kg", "year", "hour", "°C", "mmHg", "g/dL", "mg/L", "mL", "%"):
        others = other_units(measured(unit))
        assert others
        assert all(
            convert(np.array([50.0]), other, measured(unit))[0] not in (0, 50) for other in others
        )


@settings(derandomize=True, deadline=None)
@given(st.integers(-100_000, 100_000))
def test_a_round_number_stays_round(tenths):
    assert convert(np.array([tenths / 100]), "cm", measured("mm"))[0] == tenths / 10
