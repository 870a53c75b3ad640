import re
from html import unescape

import pytest
from playwright.sync_api import expect

import calibrant
from registry.models import ModelVersion
from tests.engine.development.cohorts import OUTCOMES, PREDICTORS, QUICK, noise, patients
from tests.site.cohorts.screen import Screen
from tests.site.live import accessibility_faults
from tests.site.updating.analyses import run
from updating.kinds.development import STEPS, OptionsAndUnits

JSON = "application/json"
FRAME = patients()


@pytest.fixture
def simulated(upload):
    return upload(FRAME.to_csv(index=False).encode())


def test_every_option_has_one_place_among_the_steps():
    assert sorted(name for step in STEPS.values() for name in step) == sorted(
        OptionsAndUnits.model_fields
    )


def test_the_api_gives_the_numbers_of_python(people, api_for, simulated, run_jobs):
    api, options = api_for(people.analyst), QUICK | {"knots": {"age": "3"}}
    body = {"cohort": str(simulated.pk), "mapping": {"outcome": "event"}, "options": options}
    started = api.post("/api/v1/developments", body, JSON).json()
    run_jobs()
    expected = calibrant.develop(FRAME, outcome="event", **options).model_dump()["measures"]
    assert api.get(f"/api/v1/analyses/{started['id']}/result.json").json()["measures"] == expected


@pytest.mark.parametrize("kind", OUTCOMES)
def test_from_the_cohort_to_an_adopted_model(people, client_for, simulated, run_jobs, kind):
    analyst = client_for(people.analyst)
    assert f"/develop/?cohort={simulated.pk}" in analyst.get(simulated.get_absolute_url()).text
    screen = Screen(analyst, simulated, model="", start="updating:develop")
    for name, value in OUTCOMES[kind].items():
        screen.answer(name, value)
    screen.answer("option-predictors", PREDICTORS).answer("option-bootstraps", "20")
    assert "Before fitting. The model has 5 parameters" in screen.text
    address = screen.press("run", **{"option-predictor_units": "sbp = mmHg"}).url
    run_jobs()
    page = analyst.get(address).text
    assert "per 1 mmHg" in page
    for step in ("develop", "points"):
        adopted = analyst.post(
            re.search(r'action="(/adopt/[^"]+)"', page)[1], {"step": step}, follow=True
        )
        assert "Local model for" in adopted.text
    assert {version.model.outcome.type for version in ModelVersion.objects.all()} == {kind}


def test_a_model_that_is_not_usable_is_not_offered_for_adoption(
    people, client_for, upload, run_jobs
):
    analyst, cohort = client_for(people.analyst), upload(noise().to_csv(index=False).encode())
    screen = Screen(analyst, cohort, model="", start="updating:develop").answer("outcome", "event")
    address = screen.press("run", **{"option-bootstraps": "20"}).url
    run_jobs()
    page = analyst.get(address).text
    assert "This model is not usable" in page
    assert "Adopt" not in page


def test_an_update_leads_to_a_new_model_that_is_compared_with_it(
    people, client_for, cohort, catalog, run_jobs
):
    analyst, updated = client_for(people.analyst), run(people, cohort, catalog, run_jobs)
    link = re.search(r'href="(/develop/[^"]+)"', analyst.get(updated.get_absolute_url()).text)[1]
    screen = Screen(analyst, cohort, model="", start="updating:develop")
    screen.url = unescape(link)
    screen.show(analyst.get(screen.url))
    assert "age" in screen.fields.values["option-predictors"]
    address = screen.press("run").url
    run_jobs()
    assert "Building anew was" in analyst.get(address).text


def test_the_seven_steps_in_a_browser(page):
    page.get_by_role("button", name="Try this sample").first.click()
    page.get_by_role("button", name="Validate").click()
    page.get_by_role("link", name="Update the model").click(timeout=60_000)
    page.get_by_role("button", name="Update").click()
    page.get_by_role("link", name="Develop a new model").click(timeout=60_000)
    page.get_by_role("group", name="Predictors", exact=True).get_by_label(
        "marker", exact=True
    ).check()
    expect(page.locator("#before-fitting")).to_contain_text("Riley's criteria")
    assert accessibility_faults(page) == []
    page.get_by_role("button", name="Develop", exact=True).click()
    expect(page.get_by_role("heading", name="7. Presentation")).to_be_visible(timeout=60_000)
    assert accessibility_faults(page) == []
    page.get_by_role("button", name="Adopt: the new model").click()
    page.get_by_role("link", name="Open the calculator").click()
    expect(page.get_by_text("marker").first).to_be_visible()


def test_a_list_of_one_in_the_address_is_ready_to_run(people, client_for, analysis):
    given = {"from": analysis.pk, "option-against": "mayo-1997", "option-predictors": "age"}
    screen = Screen(client_for(people.analyst), analysis.cohort, "", "updating:develop", **given)
    assert "300 rows to analyse" in screen.text
