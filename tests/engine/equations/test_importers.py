import json
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from calibrant.equations import score
from calibrant.equations.files import decode
from calibrant.equations.importers import (
    Details,
    PredictorDetails,
    complete,
    read_source,
    source_kind,
)
from calibrant.errors import InputError
from tests.engine.equations.files import SMALLEST, values

TABLE = (
    "term,estimate,SE\nIntercept,-2.5,1.1\nage/10,0.25,0.1\nsex = female,0,\nsex = male,0.5,0.2\n"
)


def imported(text, scale="coefficients", **details):
    return complete(read_source(text, scale), Details(id="m", name="M", outcome="death", **details))


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        TABLE.replace(",", ";").replace(".", ","),
        "\ufeffTable 2. Final model, 2019\n\n" + TABLE.replace(",", "\t").replace("\n", "\r\n\r\n"),
        "SE,Coefficient,Variable\n1,-2.5,(Intercept)\n1,0.25,age/10\n,ref,sex: female\n1,0.5,sex: male",
        "Constant −2·5\nAge per 10 units 0.25 (0.1 to 0.4)\nsex: male .5\nsex: female reference",
        "| term | β | OR |\n|---|---|---|\n| _cons | -2.5 | |\n| age / 10 | 0.25 | 1.28 |\n"
        "| sex: male | 0.5*** | 1.65 |\n| sex: female | 0 | 1 |",
    ],
)
def test_a_table_reads_alike_however_it_is_written(text):
    model = imported(text)
    assert (model.intercept, model.terms) == (
        (-2.5,),
        {"age / 10": (0.25,), 'sex == "male"': (0.5,)},
    )
    assert model.predictors["sex"].level_names == ["female", "male"]


def test_a_short_file_with_a_typographic_minus_is_utf_8():
    text = TABLE.replace("-", "−")
    assert decode(text.encode()) == text


def test_ratios_become_coefficients():
    text = "Term\tOR (95% CI)\nBaseline odds\t0.1\nAge, per decade\t2.0 (1.5-2.6)\nPart-solid\t0.5"
    model = imported(text, "ratios", predictors={"part_solid": PredictorDetails(yes_or_no=True)})
    odds = 0.1 * 2**3 * 0.5
    assert score(model, values(age=30, part_solid=1)).prediction == pytest.approx(
        [odds / (1 + odds)]
    )
    assert (model.inputs["age"].unit, model.inputs["part_solid"].type) == ("year", "boolean")


@pytest.mark.parametrize(
    ("term", "expression"),
    [
        ("log(age)", "ln(age)"),
        ("I(age^2)", "age ^ 2"),
        ("age²", "age ^ 2"),
        ("age * sex = male", 'age * (sex == "male")'),
        ("sex: male × age/10", '(sex == "male") * (age / 10)'),
        ("age:bmi", "age * bmi"),
        ("age >= 65", "age >= 65"),
        ("age * bmi - 3", "age * bmi - 3"),
        ("CA-125", "ca_125"),
        ("(age - 60) * (bmi - 25)", "(age - 60) * (bmi - 25)"),
        ("Weight (kg)", "weight"),
        ("stage: 65-79", 'stage == "65-79"'),
    ],
)
def test_terms(term, expression):
    draft = read_source(f"intercept\t1\nage\t1\nbmi\t1\nsex: male\t1\n{term}\t2", "coefficients")
    assert draft.terms[expression] == 2


@pytest.mark.parametrize(
    ("text", "scale", "message"),
    [
        ("age,0.1\nbmi,0.2", "coefficients", "After line 2: the intercept is missing"),
        ("term,odds ratio\nage,1.1", "coefficients", "Line 1: the column is headed 'odds ratio'"),
        ("term,beta\nage,1.1", "ratios", "Line 1: the column is headed 'beta'"),
        ("term,Crude OR,Adjusted OR\nage,1.1,1.2", "coefficients", "headed"),
        ("term,OR,OR\nage,1.1,1.2", "ratios", "Line 1: both"),
        ("term,HR\nintercept,-1\nage,1.1", "ratios", "for a time-to-event outcome"),
        ("intercept,0.2\nage,1.1", "ratios", "Line 1: .*could be odds or their logarithm"),
        ("intercept,-2\nage,-0.1", "ratios", "Line 2: a ratio is above 0"),
        ("intercept,-2\nage,0.1,0.02", "coefficients", "Line 2: .*more than two columns"),
        ("term,beta\nintercept,-2,5", "coefficients", "Line 2: there are more cells"),
        ("intercept;-2.5\nage;1,500", "coefficients", "Line 2: .*comma where others have a point"),
        ("intercept,-2\nage,O.1", "coefficients", "Line 2: 'O.1' is not a number"),
        ("age,O.1\nintercept,-2\nbmi,1", "coefficients", "Line 1: this is neither"),
        ("intercept,-2\nSmoking\nformer,1", "coefficients", "Line 2: it lacks"),
        ("intercept,-2\nage,1\nAge,2", "coefficients", "Line 3: 'Age' is already on line 2"),
        (
            "intercept,-2\nage,1\nbmi,1\nagee * bmi,2",
            "coefficients",
            "Line 4: .*Did you mean 'age'",
        ),
        ("intercept,-2\nlogg(age + 1),1", "coefficients", "Line 2: There is no function"),
        ("intercept,-2\nlogg(age),1", "coefficients", "Line 2: There is no function"),
        ("intercept,-2\nage per SD,1", "coefficients", "Line 2: write the step as a number"),
        ("intercept,-2\nAge 65-79,1", "coefficients", "Line 2: Cannot read"),
        ("intercept,-2\n" + "age+" * 200 + "1,1", "coefficients", "Line 2: .*deep"),
        ("intercept,-2\n" + "age+" * 400 + "1,1", "coefficients", "Line 2: .*1,000 characters"),
        ("intercept,-2\nsex: male,1", "coefficients", "Name the reference level of Sex"),
        ("intercept,-2\nage,1\nAUC,0.8", "coefficients", "Line 3: .*looks like a summary"),
        ("intercept,-2\nage,1", None, "Say whether"),
        ("Nothing here", "ratios", "No estimates"),
    ],
    ids=lambda text: str(text)[:24],
)
def test_a_doubtful_table_is_refused_with_its_line(text, scale, message):
    with pytest.raises(InputError, match=message):
        imported(text, scale)


def test_a_cox_table_needs_the_unit_of_its_horizon():
    text = "age,0.05\nbaseline survival,0.9\nhorizon,5\ncentre,3"
    with pytest.raises(InputError, match="like '5 years'"):
        imported(text, outcome_type="time-to-event", horizon="10 years")
    model = imported(text, outcome_type="time-to-event", horizon="5 years")
    assert score(model, values(age=60)).prediction == pytest.approx([0.1])


EXPORT = {
    "format": "clinpred-model",
    "formatVersion": 1,
    "family": "binary",
    "predictors": [
        {"name": "SBP", "role": "numeric", "range": [90, 180], "scale": 10},
        {"name": "age", "role": "spline", "knots": [40, 50, 70]},
        {"name": "sex", "role": "factor", "levels": ["female", "male"]},
    ],
    "interactions": [["age", "sex"]],
    "intercept": {"estimate": -5, "se": None},
    "coefficients": [
        {"term": term, "estimate": estimate}
        for term, estimate in {
            "SBP": 0.2, "age": 0.01, "age'": 0.3, "sex: male": 0.4,
            "age × sex: male": -0.02, "age' × sex: male": 0.05,
        }.items()
    ],
}  # fmt: skip


def test_a_clinpred_export_keeps_its_hidden_scale_and_its_splines():
    model = imported(json.dumps(EXPORT), None)
    spline = (20**3 - 10**3 * 30 / 20) / 30**2
    expected = -5 + 0.2 * 12 + 0.01 * 60 + 0.3 * spline + 0.4 - 0.02 * 60 + 0.05 * spline
    assert score(model, values(sbp=120, age=60, sex=1)).linear_predictor == pytest.approx(
        [expected]
    )
    assert model.inputs["sbp"].development == (90, 180)


def test_a_clinpred_cox_baseline_is_at_zero():
    export = EXPORT | {
        "family": "cox",
        "intercept": None,
        "baseline": {"horizon": 5, "survival": 0.99},
    }
    model = imported(json.dumps(export), None, outcome_type="time-to-event", horizon="5 years")
    assert score(model, values(sbp=100, age=0, sex=0)).prediction == pytest.approx(
        [1 - 0.99 ** math.exp(2)]
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (json.dumps(EXPORT | {"coefficients": EXPORT["coefficients"][:-1]}), "do not match"),
        (json.dumps(EXPORT | {"intercept": None}), "intercept is missing"),
        (json.dumps(EXPORT | {"formatVersion": 2}), "formatVersion"),
        (json.dumps(EXPORT, indent=1)[:-9], r"not valid JSON at line \d+"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=range(5),
)
def test_a_damaged_export_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        imported(text, None)


def test_each_kind_of_source_is_recognised():
    assert list(map(source_kind, [SMALLEST, json.dumps(EXPORT, indent=0), TABLE])) == [
        "model file",
        "clinpred",
        "table",
    ]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.integers(0, len(TABLE)), st.integers(0, 9), st.text(',;\t\n"():*^=1a- ', max_size=4))
def test_a_damaged_table_imports_or_gives_an_input_error(start, length, inserted):
    try:
        model = imported(TABLE[:start] + inserted + TABLE[start + length :])
    except InputError:
        return
    assert model.inputs


R_SUMMARY = """
Call:
glm(formula = y ~ age * sex + smoking + old + I(sbp - 120), family = binomial)

Coefficients:
              Estimate Std. Error z value Pr(>|z|)
(Intercept)   -8.50607    1.02723  -8.281  < 2e-16 ***
age            0.03883    0.01188   3.268  0.00108 **
sexmale        3.87512    0.77922   4.973 6.59e-07 ***
smokingformer -0.65922    0.15757  -4.184 2.87e-05 ***
smokingnever  -0.80827    0.14357  -5.630 1.80e-08 ***
oldTRUE        0.31793    0.20923   1.520  0.12863
I(sbp - 120)  1.84e-02   3.89e-03   4.732 2.23e-06 ***
age:sexmale   -0.05533    0.01232  -4.492 7.05e-06 ***
---
Signif. codes:  0 ‘***’ 0.001 ‘**’ 0.01 ‘*’ 0.05 ‘.’ 0.1 ‘ ’ 1

AIC: 1907.1
"""


def test_the_summary_that_r_prints_is_read_with_its_categories():
    draft = read_source(R_SUMMARY, "coefficients", ["smoking"])
    details = {
        "sex": PredictorDetails(reference="female"),
        "smoking": PredictorDetails(reference="current"),
        "age": PredictorDetails(definition="At the scan", least=0, most=120),
    }
    model = complete(draft, Details(id="m", name="M", outcome="death", predictors=details))
    patient = values(age=60, sex=1, smoking=2, old=1, sbp=130)
    expected = -8.50607 + 60 * (0.03883 - 0.05533) + 3.87512 - 0.80827 + 0.31793 + 0.184
    assert score(model, patient).linear_predictor[0] == pytest.approx(expected)
    age = model.predictors["age"]
    assert (age.definition, tuple(age.possible)) == ("At the scan", (0, 120))


def test_levels_that_were_not_split_are_pointed_out_and_a_lost_term_is_refused():
    assert "'smokingformer' and 'smokingnever'" in read_source(R_SUMMARY, "coefficients").notes[-1]
    with pytest.raises(InputError, match="No term starts with the category 'stage'"):
        read_source(R_SUMMARY, "coefficients", ["stage"])
    with pytest.raises(InputError, match="Line 12"):
        read_source(
            R_SUMMARY.replace("0.31793    0.20923   1.520  0.12863", "NA NA NA NA"), "coefficients"
        )
