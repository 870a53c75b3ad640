import json
import math
import random
from io import BytesIO
from xml.etree import ElementTree

import openpyxl
import pytest

from calibrant.cohorts import predict_rows, read_cohort
from calibrant.equations import Expression, catalog, load_model, parse_model, read_patient
from calibrant.reports.models.calculator import calculate, contributions
from calibrant.reports.models.citations import bibtex, citation_text, ris
from calibrant.reports.models.effects import contrasts, effect_charts, effect_text
from calibrant.reports.models.excel import INCOMPLETE, excel_calculator
from calibrant.reports.models.template import cohort_template
from calibrant.reports.models.typeset import typeset, typeset_expression
from calibrant.reports.models.wording import frequency, percent
from tests.engine.equations.files import SMALLEST, model_with
from tests.spreadsheets import opened_in_libreoffice, recompute

MAYO = load_model("mayo-1997")
NODULE = {"age": "74", "ever_smoker": "former", "cancer_history": "no", "diameter": "0.7 cm"}
NODULE |= {"spiculated": "no", "upper_lobe": "yes"}
HOSTILE = '=HYPERLINK("x")&<b>'


def text_of(markup):
    return "".join(ElementTree.fromstring(f"<p>{markup}</p>").itertext())


def test_odds_ratios_are_those_of_the_coefficients():
    found = {
        c.label: (c.comparison, effect_text(MAYO, c.difference), c.varies) for c in contrasts(MAYO)
    }
    assert found["Age"] == ("per 10 years", f"{math.exp(0.391):.2f}", False)
    assert found["Spiculated edge"] == ("yes against no", f"{math.exp(1.0407):.2f}", False)


def test_a_ratio_that_depends_on_other_values_says_so():
    model = model_with("intercept: 0\nterms: {age: 0.1, age * female: 0.1, grade == 1: 1}")
    assert {c.label: c.varies for c in contrasts(model)} == {
        "Age": True,
        "Female": True,
        "Grade": False,
    }


def test_no_ratio_or_curve_is_shown_for_patients_whom_the_model_is_not_for():
    model = model_with(
        "intercept: 0\nterms: {age: 0.1, grade == 1: 1}\nnot_for: {High grade: grade == 2}\n"
        "outside_study: {Elderly: age > 70}"
    )
    assert [c.comparison for c in contrasts(model) if c.label == "Grade"] == ["1 against 3"]
    ages = [row["x"] for row in effect_charts(model)[0].spec["layer"][0]["data"]["values"]]
    assert (min(ages), round(max(ages))) == (40, 70)


def test_without_usual_values_no_reference_patient_is_invented():
    model = parse_model(SMALLEST)
    assert effect_charts(model) == []
    assert {c.label for c in contrasts(model)} == {"Age", "Smoker", "Site"}


def test_contributions_add_up_to_the_distance_from_the_reference_patient():
    result = calculate(MAYO, NODULE)
    assert result.prediction == pytest.approx(0.187, abs=5e-4)
    total = sum(part.difference for part in contributions(MAYO, result.patient))
    assert total == pytest.approx(result.linear_predictor - (-6.8272 + 0.0391 * 60 + 0.1274 * 12))


def test_the_calculator_withholds_a_risk_that_it_cannot_stand_behind():
    assert calculate(MAYO, NODULE | {"age": ""}).needed == ["Age"]
    assert "development range" in calculate(MAYO, NODULE | {"diameter": "45"}).warnings[0]
    model = model_with("intercept: 0\nterms: {ln(quit): 1}\nnot_for: {A child: age < 18}")
    assert "A child" in calculate(model, {"age": "9"}).reason
    assert "undefined" in calculate(model, {"age": "50", "female": "yes"}).reason


def test_a_risk_is_never_worded_as_certain_or_impossible():
    assert [frequency(r).text for r in (0.004, 0.265, 0.996)] == [
        "Fewer than 1 in 100",
        "27 in 100",
        "More than 99 in 100",
    ]
    assert [percent(r) for r in (1e-6, 0.0042, 0.27, 0.9999)] == [
        "under 0.01%",
        "0.42%",
        "27.0%",
        "over 99.9%",
    ]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("(a - b) * c", "(a−b)×c"),
        ("a - (b - c)", "a−(b−c)"),
        ("(a > 1) * b", "[a>1]×b"),
        ("(-a) ^ 2", "(−a)2"),
        ("(a / 10) ^ -0.5", "(a10)−0.5"),
        ('a == "<b>"', "a=<b>"),
    ],
)
def test_typesetting_keeps_the_brackets_that_matter(text, shown):
    assert text_of(typeset_expression(text)) == shown


def test_the_typeset_sum_has_every_coefficient_with_its_sign():
    pieces = typeset(parse_model(SMALLEST))[1].pieces
    assert list(map(text_of, pieces)) == [
        "−2.1",
        "+0.78×age10",
        "−0.077×min(sysbp,100)",
        "+0.4×smoker",
        "+0.58×[site=anterior]",
    ]


@pytest.mark.parametrize("model", [m for m in catalog() if m.runnable], ids=lambda m: m.id)
def test_every_catalog_model_has_an_equation_ratios_and_charts(model):
    for formula in typeset(model):
        assert all(
            map(text_of, [formula.left, *formula.pieces, *(c for r in formula.rows for c in r)])
        )
    assert contrasts(model)
    assert json.dumps([chart.spec for chart in effect_charts(model)], allow_nan=False) != "[]"


def test_citations():
    model = parse_model(
        SMALLEST + "citations:\n- {authors: [Van Calster B, IOTA group, et al.], title: 5% of "
        "$x, journal: BMJ, year: 2014, volume: 3, issue: 2, pages: 10-19, doi: 10.1000/a_b}"
    )
    assert (
        citation_text(model.citations[0])
        == "Van Calster B, IOTA group, et al. 5% of $x. BMJ 2014;3(2):10-19."
    )
    assert "author = {Van Calster, B. and {IOTA group} and others}" in bibtex(model)
    assert r"title = {5\% of \$x}" in bibtex(model)
    assert ris(model).startswith("TY  - JOUR\r\nAU  - Van Calster, B.\r\n")
    assert ris(model).endswith("SP  - 10\r\nEP  - 19\r\nDO  - 10.1000/a_b\r\nER  - \r\n")


@pytest.mark.parametrize("export", [excel_calculator, cohort_template])
def test_a_models_text_never_becomes_a_formula(export):
    text = SMALLEST.replace("Example model", f"'{HOSTILE}'").replace("inferior", f"'{HOSTILE}'")
    model = parse_model(
        text.replace("unit: year", f"label: '{HOSTILE}'") + f"not_for: {{'{HOSTILE}': age < 1}}"
    )
    book = openpyxl.load_workbook(BytesIO(export(model)))
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert {cell.data_type for cell in cells if "HYPERLINK" in str(cell.value)} == {"s"}


@pytest.mark.parametrize("export", [excel_calculator, cohort_template])
def test_a_models_text_is_never_copied_into_a_workbook_as_xml(export):
    markup = "<r><unclosed></r>"
    book = openpyxl.load_workbook(
        BytesIO(export(parse_model(SMALLEST.replace("Example model", markup))))
    )
    assert markup in [str(sheet["A1"].value).strip() for sheet in book]


def test_a_filled_template_is_predicted_without_any_mapping(tmp_path):
    book = openpyxl.load_workbook(BytesIO(cohort_template(MAYO)))
    assert [cell.value for cell in book["Cohort"][1]] == [*MAYO.inputs, "outcome"]
    book["Cohort"].append([74, "yes", "no", 7, "no", "yes", "no"])
    book.save(tmp_path / "cohort.xlsx")
    predicted = predict_rows(MAYO, read_cohort(tmp_path / "cohort.xlsx"))
    assert predicted["prediction"].to_pylist() == pytest.approx([0.187], abs=5e-4)


def test_the_spreadsheet_gives_no_number_for_a_bad_entry(tmp_path):
    model = model_with(
        "terms: {ln(age): 0.1, grade == 1: 0.5, quit: 0.01}\nnot_for: {A child: 0 < age < 18}\n"
        "baseline_survival: {1 year: 0.99, 5 years: 0.9}",
        "{type: time-to-event, name: death, horizon: 5 years}",
    )
    cases = {
        (50, "YES ", 1, None): 1 - 0.9 ** math.exp(0.1 * math.log(50) + 0.5),
        (50, "yes", "3", 0, "1 year"): 1 - 0.99 ** math.exp(0.1 * math.log(50)),
        (50, "no", "1", None): INCOMPLETE,
        (None, "no", "1", 5): INCOMPLETE,
        (50, "yes", "*", 5): "Correct the entries",
        (50, "yes", "1", "five"): "Correct the entries",
        (500, "yes", "1", 5): "Correct the entries",
        (9, "yes", "1", 5): "Not for this patient: A child",
        (0, "yes", "1", 5): "undefined",
    }
    patients = [[(value, None) for value in entries] for entries in cases]
    (results,) = recompute([(model, patients)], tmp_path)
    for (result, message), expected in zip(results, cases.values(), strict=True):
        if isinstance(expected, str):
            assert not result
            assert expected in message
        else:
            assert (result, message) == (pytest.approx(expected), "")


def test_the_spreadsheet_is_computed_on_opening_before_any_cell_is_touched(tmp_path):
    model = model_with("intercept: -1\nterms:\n  missing(marker): 1")
    (tmp_path / "as-downloaded.xlsx").write_bytes(excel_calculator(model))
    (book,) = opened_in_libreoffice(tmp_path, ["as-downloaded.xlsx"])
    assert (book["Calculator"]["B4"].value, book["Calculator"]["A5"].value or "") == (0.5, "")


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(n, marks=pytest.mark.verify) for n in (1, 2, 3))]
)
def test_the_spreadsheet_computes_every_operation_as_the_library_does(tmp_path, seed):
    chance = random.Random(seed)
    forms = [f"({{}} {op} {{}})" for op in [*"+-*/<>", "<=", ">=", "==", "!=", "and", "or"]]
    forms += [f"{f}({{}})" for f in ("abs", "floor", "round", "sqrt", "ln", "log2", "log10", "-")]
    forms += ["(not {})", "min({}, {})", "max({}, {})", "sum({}, {})", "clamp({}, 1, 5)"]
    forms += ["({} if {} else {})", "cases({}, {}, {}, {})", "({} in [0, 2])", "(-({}) ^ 2)"]
    forms += ["round({} / 7, 2)", "rcs(age, [1, 2, 9])", "exp(min({}, 3))", "probability({})"]
    forms += ["logit(logistic(clamp({}, -3, 3)))", "cloglog(inv_cloglog(clamp({}, -3, 1)))"]

    def expression(form, depth):
        leaves = ["age", "quit", "2", "0", "(-1.5)", "(grade == 1)"]
        below = (
            expression(chance.choice(forms), depth - 1) if depth else chance.choice(leaves)
            for _ in range(form.count("{}"))
        )
        return form.format(*below)

    texts = [expression(form, 1) for form in forms]
    lines = "".join(f"  d{index}: {text}\n" for index, text in enumerate(texts))
    terms = "".join(f"  d{index}: 1\n" for index in range(len(texts)))
    model = model_with(f"gives: score\nderived:\n{lines}terms:\n{terms}  grade == 2: 1\n")
    patients = [(7, "no", "1", 0), (2.5, "no", "3", 2), (0, "yes", "2", 33)]
    recompute([(model, [[(value, None) for value in row] for row in patients])], tmp_path)
    book = openpyxl.load_workbook(tmp_path / "done" / "0.xlsx", data_only=True)
    for index, row in enumerate(patients):
        values = read_patient(model, dict(zip(model.inputs, map(str, row), strict=True)))
        shown = dict(book[f"Working_{index}"].values)
        for number, text in enumerate(texts):
            expected = Expression.parse(text).evaluate(values, model.equation.levels)[0]
            got = shown[f"d{number}"]
            got = math.nan if isinstance(got, str) else got
            assert got == pytest.approx(expected, nan_ok=True, abs=1e-9), text
