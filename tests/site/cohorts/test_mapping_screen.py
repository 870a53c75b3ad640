import json

import pytest
from django.core.files.base import ContentFile
from django.urls import reverse

from calibrant.cohorts import Mapping
from calibrant.equations import load_model
from cohorts.mapping.answers import Answers
from cohorts.models import Analysis
from tests.site.cohorts import data
from tests.site.cohorts.screen import Screen

EVENTS = sum(data.patients()["cancer"])
READY = f"300 rows to analyse, {EVENTS} with the outcome"


@pytest.fixture
def site(people, client_for, catalog):
    return client_for(people.analyst)


@pytest.fixture
def screen_for(site, upload):
    def make(model="mayo-1997", **columns):
        return Screen(site, upload(data.patients() | columns), model).answer("outcome", "cancer")

    return make


def run(screen, run_jobs):
    assert screen.press("run").status_code == 302, screen.text
    run_jobs()
    analysis = Analysis.objects.first()
    assert analysis.done, analysis.problem or analysis.job.error
    return analysis


def test_the_outcome_is_never_chosen_for_the_user_and_events_are_counted_first(site, cohort):
    screen = Screen(site, cohort)
    assert screen.press("run").status_code == 200
    assert "Still to settle: Outcome" in screen.text
    assert READY in screen.answer("outcome", "cancer").text
    assert f"{300 - EVENTS} with the outcome" in screen.answer("event", "cancer", "0").text


def test_numeric_codes_are_asked_about_and_lapse_with_their_column(screen_for):
    codes = [1, 2] * 150
    screen = screen_for(ever_smoker=codes, other=codes)
    assert "Codes are never guessed" in screen.text
    screen.answer("level", "ever_smoker", "ever_smoker", "1", "no")
    assert READY in screen.answer("level", "ever_smoker", "ever_smoker", "2", "yes").text
    assert "Codes are never guessed" in screen.answer("source", "ever_smoker", "chosen:other").text


def test_centimetres_stop_the_run_until_the_unit_is_stated(screen_for, run_jobs):
    screen = screen_for(diameter=[mm / 10 for mm in data.patients()["diameter"]])
    assert screen.press("run").status_code == 200
    assert "far better in cm" in screen.text
    assert run(screen.answer("unit", "diameter", "cm"), run_jobs).mapping["units"] == {
        "diameter": "cm"
    }


def test_a_unit_lapses_with_its_column(screen_for, run_jobs):
    screen = screen_for(size=data.patients()["diameter"]).answer("unit", "diameter", "cm")
    assert "units" not in run(screen.answer("source", "diameter", "chosen:size"), run_jobs).mapping


def test_an_error_keeps_everything_typed(screen_for):
    screen = screen_for().answer("source", "age", "formula")
    typed = {
        ("formula", "age"): "age +",
        ("filter",): "diameter >",
        ("derive",): "big = diameter > 20\nnonsense",
        ("missing_codes",): "-99; 9,9",
        ("missing_in",): "nowhere = 1",
        ("option-thresholds",): "ten",
        ("design",): "case-control",
        ("prevalence",): "five",
        ("level", "spiculated", "spiculated", "0"): "missing",
    }
    for path, value in typed.items():
        screen.answer(*path, value)
    assert screen.press("run").status_code == 200
    assert {path: screen.value(*path) for path in typed} == typed
    assert not Analysis.objects.exists()


def test_formulas_filters_fixed_values_and_options_reach_the_analysis(screen_for, run_jobs):
    screen = screen_for(born=["03/04/1960"] * 150 + ["05/06/1950"] * 150, seen=["2020-01-01"] * 300)
    screen.answer("source", "age", "formula").answer("formula", "age", "years_between(born, seen)")
    assert "Go to that setting" in screen.text
    screen.answer("date_order", "day-first")
    screen.answer("derive", "big = diameter >= 10").answer("filter", "big")
    screen.answer("source", "cancer_history", "fixed").answer("fixed", "cancer_history", "no")
    screen.answer("design", "case-control").answer("prevalence", "5%")
    analysis = run(screen.answer("option-thresholds", "5%, 0.2"), run_jobs)
    assert analysis.n == sum(mm >= 10 for mm in data.patients()["diameter"])
    assert analysis.options == {"thresholds": [0.05, 0.2]}
    assert analysis.mapping["prevalence"] == 0.05
    assert analysis.mapping["fixed"] == {"cancer_history": "no"}


@pytest.mark.parametrize("typed", ["2,5%", "0,1", "0", "100%", "ten"])
def test_a_doubtful_threshold_never_gives_a_result(screen_for, run_jobs, typed):
    screen_for().answer("option-thresholds", typed).press("run")
    run_jobs()
    assert not any(analysis.done for analysis in Analysis.objects.all())


def test_an_ambiguous_decimal_mark_is_asked_about(screen_for):
    screen = screen_for(diameter=[f"{mm},500" for mm in data.patients()["diameter"]])
    assert "Go to that setting" in screen.text
    assert READY in screen.answer("mark", "diameter", "comma").text


def test_the_hashed_identifier_is_taken_as_the_patient(site, upload):
    assert Screen(site, upload(data.identified(), patient="MRN")).value("patient") == "MRN"


def test_a_mapping_is_reused_on_next_years_export(site, upload, validate, run_jobs):
    coded = data.patients() | {"ever_smoker": [1, 2] * 150}
    first = validate(upload(coded), levels={"ever_smoker": {"1": "no", "2": "yes"}})
    later = upload(coded)
    assert f"from={first.pk}" in Screen(site, later).html
    second = run(Screen(site, later, **{"from": first.pk}), run_jobs)
    assert json.loads(second.result)["measures"] == json.loads(first.result)["measures"]


def test_a_column_that_next_years_export_lacks_is_asked_about(site, upload, analysis):
    renamed = {name.replace("age", "years"): cells for name, cells in data.patients().items()}
    screen = Screen(site, upload(renamed), **{"from": analysis.pk})
    assert "This cohort has no column “age”" in screen.text
    assert READY in screen.answer("source", "age", "chosen:years").text


def test_a_downloaded_mapping_can_be_loaded(site, analysis):
    saved = site.get(reverse("results:download", args=[analysis.pk, "mapping.json"])).content
    screen = Screen(site, analysis.cohort).answer("filter", "age > 0")
    for content, message in ((b"{", "not valid JSON"), (b'{"fixed": {"x": 1}}', "another model")):
        screen.press("load", file=ContentFile(content, "mapping.json"))
        assert message in screen.text
        assert screen.value("filter") == "age > 0"
    screen.press("load", file=ContentFile(saved, "mapping.json"))
    assert READY in screen.text


def test_every_setting_of_a_mapping_survives_the_screen():
    mapping = Mapping(
        outcome="y",
        event="dead",
        columns={"diameter": "size | cm", "ever_smoker": "smoking"},
        fixed={"cancer_history": "no"},
        units={"size | cm": "cm"},
        levels={"ever_smoker": {"2": "yes", "": "no"}},
        derive={"age": "months / 12", "big": "`size | cm` >= 2"},
        filter="big",
        missing_codes=["-99", "9,9"],
        missing_in={"months": ["0", "999"]},
        decimal_marks={"months": "comma"},
        date_order="day-first",
        patient="id",
        design="case-control",
        prevalence=0.00001,
        auxiliary=["marker"],
        follow_up="2 years",
        include_ineligible=True,
    )
    timed = {"time": "left", "start": "seen", "horizon": "2 years", "competing": 2, "censored": 0}
    other = Mapping(outcome="y", weight="w", missing="drop", **timed)
    assert mapping.model_fields_set | other.model_fields_set == set(Mapping.model_fields)
    model = load_model("mayo-1997")
    for given in (mapping, other):
        settings, faults = Answers.of(given, model.inputs, []).settings(model.inputs)
        assert (Mapping.checked(settings), faults) == (given, {})


def test_headings_and_cells_stay_text(screen_for):
    markup = '"><img src=x>'
    screen = screen_for(**{"ever_smoker": [markup, "no"] * 150, markup: [0, 1] * 150})
    screen.answer("filter", markup).answer("derive", f"</textarea>{markup}")
    assert "<img src=x" not in screen.html
    assert screen.value("filter") == markup


def test_only_a_code_is_shown_examples_of_its_level(screen_for):
    assert "Yes (current" not in screen_for(ever_smoker=["ex", "never"] * 150).text
    assert "Yes (current, former)" in screen_for(ever_smoker=[1, 2] * 150).text


def test_a_lacking_option_is_asked_for_beside_the_options(site, cohort):
    html = Screen(site, cohort, start="validation:impact").html
    assert "Give the threshold" in html.partition("<h2>The outcome")[0]
    assert 'href="#option-problems"' in html
