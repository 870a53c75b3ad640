import pytest
from django.urls import reverse

import calibrant
from calibrant.equations import parse_model
from evidence import grid
from evidence.actions import drafts, review
from evidence.pools import Filters, pooled, studies_of
from registry.actions import publish_catalog_model
from tests.site.evidence.studies import DESCRIPTION, LOW, draft, mayo, publish

HERE = {"population": "incidental-nodules"}


@pytest.fixture
def three(people, catalog):
    return [
        publish(people, draft(people.analyst, label="A")),
        publish(
            people,
            draft(
                people.analyst,
                {"n": 900, "observed": 120, "expected": 140, "c": 0.74},
                label="B",
                country="Peru",
                developers=True,
            ),
        ),
        publish(
            people,
            draft(
                people.outsider,
                {"n": 300, "observed": 90, "expected": 60, "c": 0.86},
                label="=C <b>",
                setting="Ward",
            ),
            bias=LOW | {"bias_outcome": "unclear"},
        ),
    ]


def labels(**filters):
    return [s.label[:2] for s in pooled("", studies_of(mayo()), Filters(**HERE | filters)).studies]


def grade():
    area = next(area for area in grid.areas() if "incidental-nodules" in area.populations)
    line = next(line for line in area.lines if line.model == "mayo-1997")
    return {cell.population: cell.grade for cell in line.cells}


def test_each_filter_narrows_the_pool(three):
    assert labels() == ["A", "B", "=C"]
    assert labels(country="peru") == ["B"]
    assert labels(setting="Ward") == ["=C"]
    assert labels(bias="low") == ["A", "B"]
    assert labels(bias="not high") == ["A", "B", "=C"]
    assert labels(independent=True) == ["A", "=C"]


def test_the_pages_show_the_pool_and_follow_a_withdrawal(three, people, client_for):
    visitor, pages = (
        client_for(None),
        [mayo().get_absolute_url(), "/populations/incidental-nodules/"],
    )
    for url in pages:
        page = visitor.get(url).text
        assert "over 3 studies" in page
        assert "The next hospital can expect" in page
        assert "<b>" not in page.partition("=C ")[2][:3]
        assert "over 2 studies" in visitor.get(url, {"independent": "true"}).text
        assert visitor.get(url, {"bias": "lowish"}).status_code == 400
    assert "Herder 2005" in visitor.get(pages[0]).text
    assert grade() == {
        "incidental-nodules": "good",
        "screen-detected-nodules": "absent",
        "nodules-referred-for-pet": "poor",
        "surgical-referral": "poor",
    }
    review.withdraw(actor=people.curator, submission=three[1], note="Retracted.")
    for url in pages:
        assert "over 2 studies" in visitor.get(url).text
        assert "The next hospital can expect" not in visitor.get(url).text
    assert grade()["incidental-nodules"] == "poor"


def test_the_download_pools_offline_to_the_site_s_figures(
    three, people, client_for, api_for, tmp_path
):
    publish(
        people, draft(people.analyst, {"n": 700}, label="Split", validation_kind="split-sample")
    )
    publish(people, draft(people.analyst, {"n": 800}, label="Altered"), modified=True)
    publish(people, draft(people.analyst, {"n": 850}, label="Sampled", design="case-control"))
    content = client_for(None).get(reverse("evidence:csv"), {"model": "mayo-1997"}).content
    assert b"'=C <b>" in content
    (path := tmp_path / "evidence.csv").write_bytes(content)
    site = api_for(None).get("/api/v1/evidence/models/mayo-1997").json()["pools"][0]["measures"]
    offline = calibrant.pool(path).pools[0].measures
    for name, studies in {"c_statistic": 4, "oe_ratio": 3}.items():
        assert site[name]["pooled"]["studies"] == studies
        assert offline[name].pooled.prediction == pytest.approx(site[name]["pooled"]["prediction"])


@pytest.mark.parametrize(("age", "pooled_studies"), [("0.0391", 3), ("0.03909", 0)])
def test_a_new_version_keeps_the_evidence_only_if_its_equation_is_the_same(
    three, age, pooled_studies
):
    text = mayo().text.replace("id: mayo-1997", "id: mayo-1997\nversion: 2").replace("0.0391", age)
    later = publish_catalog_model(model=parse_model(text))
    result = pooled("", studies_of(later), Filters(**HERE))
    assert (len(result.studies), len(result.pools[0].measures["c_statistic"].counted)) == (
        3,
        pooled_studies,
    )


def test_a_private_result_shows_its_place_without_joining_the_pool(
    three, analysis, people, client_for
):
    page = client_for(people.viewer).get(analysis.get_absolute_url()).text
    panel = page.partition("Your place among the others")[2]
    assert "Your cohort" in panel
    assert "the range expected of a new hospital" in panel
    assert "Your cohort" not in client_for(None).get(mayo().get_absolute_url()).text


def test_simulated_patients_are_never_pooled(three, analysis, people):
    analysis.cohort.sample = "nodules"
    publish(
        people,
        drafts.draft_from_result(actor=people.analyst, analysis=analysis, description=DESCRIPTION),
    )
    entry = (
        pooled("", studies_of(mayo()), Filters(**HERE)).pools[0].measures["c_statistic"].entries[-1]
    )
    assert entry.left_out == "simulated patients"


def test_a_page_s_queries_do_not_grow_with_its_records(
    three, people, client_for, django_assert_max_num_queries
):
    for n in range(500, 516):
        publish(people, draft(people.analyst, {"n": n}, label=str(n)))
    for url in (mayo().get_absolute_url(), "/populations/incidental-nodules/", "/evidence/"):
        with django_assert_max_num_queries(15):
            client_for(None).get(url)


def test_a_new_version_keeps_the_catalog_s_count_of_validations(three):
    before = mayo()
    publish_catalog_model(model=parse_model(f"{before.text}\nversion: 2\n"))
    assert (mayo().version, mayo().validations) == (2, len(before.model.validations) + 3)


def test_a_population_s_range_of_c_holds_the_submitted_studies_that_count(
    three, people, client_for
):
    publish(people, draft(people.analyst, {"c": 0.99}, label="D", validation_kind="split-sample"))
    assert ">0.74 to 0.86</td>" in client_for(None).get("/populations/incidental-nodules/").text
