"""Each page says where a submission stands, and offers only what its reader may do."""

import pytest
from django.urls import reverse

from evidence.actions import review
from tests.site.evidence.studies import DESCRIPTION, draft, mayo, publish, release

pytestmark = pytest.mark.usefixtures("catalog")


def opening(client, submission):
    """What stands above the long preview."""
    return client.get(submission.get_absolute_url()).text.partition("<h2")[0]


def test_the_top_of_a_submission_says_what_happens_next(people, client_for):
    owner, curator = client_for(people.owner), client_for(people.curator)
    submission = draft(people.owner)
    assert 'href="#release"' in opening(owner, submission)
    release(people.owner, submission)
    assert "A curator from another organisation will review it" in opening(owner, submission)
    assert 'href="#review"' in opening(curator, submission)
    review.send_back(actor=people.curator, submission=submission, note="Wrong model", reject=True)
    assert "Wrong model" in opening(owner, submission)
    published = publish(people, draft(people.owner, label="Another"))
    assert 'href="/models/mayo-1997/#evidence"' in opening(owner, published)


def test_a_fault_far_down_the_form_is_named_at_its_top(people, client_for):
    typed = DESCRIPTION | {"version": mayo().pk, "figures-n": "400", "figures-c": "78"}
    page = client_for(people.analyst).post(reverse("evidence:from_paper"), typed).text
    assert '<a href="#id_figures-c">C statistic</a>' in page.partition("Short name")[0]


def test_a_table_s_form_calls_optional_only_what_a_submission_can_lack(people, client_for):
    page = client_for(people.analyst).get(reverse("evidence:from_table")).text
    assert page.count("(optional)") == page.count("coding (optional)") == 1
    assert page.count('name="table"') == page.count('name="version"') == 1


@pytest.mark.parametrize("address", ["/evidence/", "/models/mayo-1997/"])
def test_nobody_is_offered_what_would_be_refused(people, client_for, address):
    for who, offered in {
        "visitor": True,
        "analyst": True,
        "viewer": False,
        "curator": False,
    }.items():
        page = client_for(getattr(people, who)).get(address).text
        assert (
            any(f'href="{start}' in page for start in ("/submissions/new/", "/validate/"))
            == offered
        )


def test_a_curator_reaches_both_queues_from_the_home_page(people, client_for):
    curator = client_for(people.curator)
    assert 'href="/submissions/"' in curator.get("/").text
    assert 'href="/models/review/"' in curator.get("/submissions/").text
