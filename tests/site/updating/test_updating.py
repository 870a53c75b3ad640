import html
import re

import pandas as pd
import pytest
from playwright.sync_api import expect

import calibrant
from registry.models import ModelVersion
from tests.site.cohorts import data
from tests.site.cohorts.screen import Screen
from tests.site.live import accessibility_faults
from tests.site.updating.analyses import run

JSON = "application/json"


@pytest.fixture
def updated(people, cohort, catalog, run_jobs):
    return run(people, cohort, catalog, run_jobs)


@pytest.mark.parametrize(
    ("path", "verb", "options"),
    [
        ("updates", calibrant.update, {"revise": ["age"]}),
        ("updates", calibrant.update, {"stack_with": ["score:diameter"]}),
        ("extensions", calibrant.extend, {"splines": ["age"]}),
    ],
)
def test_the_api_gives_the_numbers_of_python(
    people, api_for, cohort, catalog, run_jobs, path, verb, options
):
    api, options = api_for(people.analyst), options | {"bootstraps": 20}
    body = {
        "model": "mayo-1997",
        "cohort": str(cohort.pk),
        "mapping": {"outcome": "cancer"},
        "options": options,
    }
    started = api.post(f"/api/v1/{path}", body, JSON).json()
    run_jobs()
    expected = verb("mayo-1997", pd.DataFrame(data.patients()), outcome="cancer", **options)
    assert (
        api.get(f"/api/v1/analyses/{started['id']}/result.json").json()["measures"]
        == expected.model_dump()["measures"]
    )


def test_an_adopted_model_is_private_names_its_origin_and_is_stored_once(
    people, client_for, updated, validate
):
    analyst = client_for(people.analyst)
    first, again = (
        analyst.post(f"/adopt/{updated.pk}/", {"step": "recalibrate"}).url for _ in range(2)
    )
    version = ModelVersion.objects.get(organisation=people.analyst.organisation)
    assert first == again == version.get_absolute_url()
    assert (version.model.parents[0].id, version.model.update.method) == (
        "mayo-1997",
        "recalibrate",
    )
    assert version.model.update.cohort.name == updated.cohort.name
    for user, sees in ((people.viewer, True), (people.outsider, False), (None, False)):
        assert (client_for(user).get(first).status_code == 200) == sees
        assert (first in client_for(user).get("/models/mayo-1997/").text) == sees
    assert (
        "not an external validation"
        in analyst.get(validate(updated.cohort, version.reference).get_absolute_url()).text
    )


def test_an_adopted_model_s_verdict_waits_for_the_kind_of_validation(
    people, client_for, updated, upload, validate
):
    analyst = client_for(people.analyst)
    analyst.post(f"/adopt/{updated.pk}/", {"step": "recalibrate"})
    version = ModelVersion.objects.get(organisation=people.analyst.organisation)
    part = upload({name: cells[:100] for name, cells in data.patients().items()})
    page = analyst.get(validate(part, version.reference).get_absolute_url()).text
    assert "Calibration was not assessed" in page
    again = html.unescape(re.search(r'href="([^"]*option-kind[^"]*)"', page)[1])
    assert 'value="temporal" selected' in analyst.get(again).text
    assert page.index("Repeat as a temporal") < page.index("Change the settings")


def test_the_kind_of_validation_is_not_carried_to_another_cohort_or_model(
    people, client_for, api_for, cohort, catalog, upload
):
    body = {"model": "mayo-1997", "cohort": str(cohort.pk), "mapping": {"outcome": "cancer"}}
    body["options"] = {"kind": "temporal", "seed": 4711}
    earlier = api_for(people.analyst).post("/api/v1/validations", body, JSON).json()["id"]

    def carried(model, to):
        query = {"model": model, "cohort": to.pk, "from": earlier}
        page = client_for(people.analyst).get("/validate/", query).text
        return 'value="temporal" selected' in page, 'value="4711"' in page

    assert carried("mayo-1997", cohort) == (True, True)
    assert carried("mayo-1997", upload(data.patients(200))) == (False, True)
    assert carried("column:risk", cohort) == (False, True)


def test_an_adopted_model_starts_from_its_mapping_and_offers_no_refused_submission(
    people, client_for, updated, upload
):
    analyst = client_for(people.analyst)
    assert '<a href="#adopt">What next</a>' in analyst.get(updated.get_absolute_url()).text
    page = analyst.post(f"/adopt/{updated.pk}/", follow=True).text
    assert "Submit for review" not in page
    assert "Prepare a submission" in page
    ours = ModelVersion.objects.get(organisation=people.analyst.organisation).reference
    assert Screen(analyst, updated.cohort, ours, "validation:impact").value("outcome") == "cancer"
    assert Screen(analyst, upload(data.patients(200)), ours).value("outcome") == ""


def test_only_a_step_of_a_result_with_new_models_can_be_adopted(people, api_for, updated, analysis):
    api = api_for(people.analyst)
    assert (
        api.post(
            "/api/v1/adoptions", {"analysis": str(updated.pk), "step": "intercept"}, JSON
        ).status_code
        == 201
    )
    assert api.post("/api/v1/adoptions", {"analysis": str(updated.pk)}, JSON).status_code == 201
    assert (
        "no model 'stack'"
        in api.post("/api/v1/adoptions", {"analysis": str(updated.pk), "step": "stack"}, JSON).text
    )
    assert (
        "no new model" in api.post("/api/v1/adoptions", {"analysis": str(analysis.pk)}, JSON).text
    )


def test_a_prevalence_corrects_a_model_without_a_cohort(people, client_for, api_for, catalog):
    analyst, address = client_for(people.analyst), "/adjust/?model=mayo-1997"
    expected = calibrant.adjust("mayo-1997", prevalence=0.6)
    assert f"add {expected.shift:.2f}" in analyst.post(address, {"prevalence": "60%"}).text
    assert "Still needed" in analyst.post(address, {"prevalence": "60%", "mean-age": "64"}).text
    assert (
        "Approximate" in analyst.post(address, {"prevalence": "60%", "adopt": ""}, follow=True).text
    )
    body = {"model": "mayo-1997", "options": {"prevalence": 0.6}}
    assert (
        api_for(people.analyst).post("/api/v1/adjustments", body, JSON).json()["shift"]
        == expected.shift
    )


def test_from_a_validation_to_the_calculator_of_an_extended_model(page):
    page.get_by_role("button", name="Try this sample").first.click()
    page.get_by_role("button", name="Validate").click()
    page.get_by_role("link", name="Update the model").click()
    page.get_by_role("button", name="Update").click()
    expect(page.get_by_role("heading", name="Every step", exact=True)).to_be_visible(timeout=60_000)
    assert accessibility_faults(page) == []
    page.get_by_role("link", name="Add a predictor").click()
    page.get_by_role("group", name="Predictors to add").get_by_label("marker", exact=True).check()
    page.get_by_role("button", name="Test", exact=True).click()
    page.get_by_role("button", name="Adopt: the extended model").click()
    page.get_by_role("link", name="Open the calculator").click()
    expect(page.get_by_text("marker").first).to_be_visible()
