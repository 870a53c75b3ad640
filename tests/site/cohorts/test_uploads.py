from datetime import timedelta

import pytest
from django.apps import apps
from django.core.files.base import ContentFile
from django.urls import reverse
from django.utils import timezone

from accounts.models import AuditEvent
from calibrant.cohorts import ReadOptions
from cohorts.actions import cohorts as actions
from cohorts.actions import reading
from cohorts.contents import Choices
from cohorts.models import Analysis, Cohort, Stage
from jobs import recovery, runner
from tests.site.cohorts import data


@pytest.fixture
def site(people, client_for):
    return client_for(people.analyst)


def stored_text(cohort):
    """Everything in a cohort's folder, decrypted."""
    parts = []
    for name in cohort.files.names():
        if name.endswith(".parquet"):
            parts.append(str(cohort.files.table(name.split("/")[1]).to_arrow().to_pydict()))
        elif not name.endswith("/open"):
            parts.append(cohort.files._read(name.partition("/")[2]))
    return "".join(parts)


def database_text():
    return str([list(model._base_manager.values()) for model in apps.get_models()])


def test_an_upload_shows_progress_and_then_what_was_understood(site, run_jobs):
    file = ContentFile(data.as_csv(data.identified(), ";"), "Clinic 2024.csv")
    url = site.post(reverse("cohorts:upload"), {"file": file}).url
    assert "Waiting for a worker" in site.get(url).text
    run_jobs()
    page = site.get(url).text
    for expected in (
        "Clinic 2024",
        "300 rows",
        "semicolon",
        f"{data.SURNAME} 0",
        "Looks like names",
    ):
        assert expected in page
    assert 'value="age" checked' in page
    assert 'value="MRN">' in page
    assert '<option value="MRN" selected>' in page


def test_confirming_drops_identifiers_hashes_the_patient_and_deletes_the_original(
    site, uploaded, run_jobs
):
    assert data.SURNAME in stored_text(uploaded)
    kept = [name for name in data.patients() if name != "risk"]
    site.post(reverse("cohorts:confirm", args=[uploaded.pk]), {"keep": kept, "patient": "MRN"})
    run_jobs()
    table = uploaded.files.table()
    assert table.columns == [*kept, "MRN"]
    assert len(table.column("MRN").texts) == 150
    assert not [name for name in uploaded.files.names() if "/upload/" in name]
    for text in (stored_text(uploaded), database_text()):
        assert data.SURNAME not in text
        assert "H7000001" not in text


def test_an_identifier_is_kept_only_on_request_and_that_is_audited(upload):
    assert "MRN" not in upload(data.identified(), patient=None).files.table().columns
    assert "MRN" in upload(data.identified(), keep=["MRN"]).files.table().columns
    assert AuditEvent.objects.first().detail == {"identifiers_kept": 1}


def test_dropping_every_column_is_refused(site, uploaded):
    page = site.post(reverse("cohorts:confirm", args=[uploaded.pk]), {"patient": ""})
    assert "drop every column" in page.text


def test_a_viewer_sees_no_cell(people, client_for, uploaded, upload):
    for cohort in (uploaded, upload(data.identified(), keep=["Patient name"])):
        assert data.SURNAME in client_for(people.analyst).get(cohort.get_absolute_url()).text
        assert data.SURNAME not in client_for(people.viewer).get(cohort.get_absolute_url()).text


def test_a_workbook_with_two_tables_asks_which_sheet(site, upload, run_jobs):
    book = data.as_workbook(North=data.patients(30), South=data.patients(40))
    cohort = upload(book, confirm=False)
    assert '<option value="South"' in site.get(cohort.get_absolute_url()).text
    site.post(reverse("cohorts:reread", args=[cohort.pk]), {"sheet": "South"})
    run_jobs()
    assert "40 rows" in site.get(cohort.get_absolute_url()).text


def test_a_wrong_correction_is_explained_and_can_be_undone(site, uploaded, run_jobs):
    reread, page = reverse("cohorts:reread", args=[uploaded.pk]), uploaded.get_absolute_url()
    assert "greater than or equal to 1" in site.post(reread, {"header_row": "0"}).text
    site.post(reread, {"encoding": "klingon"})
    run_jobs()
    assert "klingon" in site.get(page).text
    assert "Confirm and continue" not in site.get(page).text
    site.post(reread, {"encoding": ""})
    run_jobs()
    assert "300 rows" in site.get(page).text


@pytest.mark.parametrize(
    ("content", "message"), [(b"", "The file is empty"), (b"%PDF-1.7", "is a PDF document")]
)
def test_a_file_that_is_no_table_gets_a_message(site, run_jobs, content, message):
    response = site.post(reverse("cohorts:upload"), {"file": ContentFile(content, "a.csv")})
    run_jobs()
    assert message in (site.get(response.url) if content else response).text


def test_a_file_past_the_limit_is_refused_and_not_stored(site, settings):
    settings.MAX_UPLOAD_BYTES = 5
    page = site.post(reverse("cohorts:upload"), {"file": ContentFile(b"a,b\n1,2\n", "a.csv")})
    assert "Export only the rows" in page.text
    assert not Cohort.objects.exists()


def test_headings_and_cells_stay_text(site, upload, catalog):
    markup = "<img src=x>"
    cohort = upload({f'"{markup}': [markup, "b"], "ever_smoker": [markup, "b"]}, confirm=False)
    page = site.get(cohort.get_absolute_url()).text
    assert "&lt;img src=x&gt;" in page
    assert markup not in page


def test_a_message_that_quotes_a_cell_lives_with_the_cohort(
    people, client_for, api_for, upload, validate, caplog
):
    patients = data.patients()
    patients["age"][5] = data.SURNAME
    analysis = validate(upload(patients))
    for make, url in (
        (client_for, analysis.get_absolute_url()),
        (api_for, f"/api/v1/analyses/{analysis.pk}"),
    ):
        assert data.SURNAME in make(people.analyst).get(url).text
        assert data.SURNAME not in make(people.viewer).get(url).text
    assert data.SURNAME not in database_text() + caplog.text


def test_deleting_a_cohort_destroys_its_files_and_keeps_finished_results(
    site, analysis, validate, django_capture_on_commit_callbacks
):
    cohort = analysis.cohort
    assert validate(cohort, outcome="age").problem
    with django_capture_on_commit_callbacks(execute=True):
        site.post(reverse("cohorts:delete", args=[cohort.pk]))
    assert not cohort.files.names()
    assert list(Analysis.objects.all()) == [analysis]
    assert site.get(cohort.get_absolute_url()).status_code == 404
    assert "since deleted" in site.get(analysis.get_absolute_url()).text
    rows = site.get(reverse("results:download", args=[analysis.pk, "rows.csv"]))
    assert (rows.status_code, "has been deleted" in rows.text) == (409, True)


def test_the_sweep_deletes_an_upload_left_unconfirmed_for_seven_days(uploaded, cohort):
    for days, remains in ((6, True), (8, False)):
        Cohort.objects.update(created_at=timezone.now() - timedelta(days=days))
        recovery.sweep()
        assert bool(uploaded.files.names()) == remains
    assert cohort.files.table().rows == 300


def test_a_job_that_outlives_its_cohort_leaves_nothing_behind(people, uploaded, monkeypatch):
    actions.confirm_cohort(actor=people.analyst, cohort=uploaded, choices=Choices())

    def delete_meanwhile(attempt, share, step):
        if share > 0.5:
            actions.delete_cohort(actor=people.owner, cohort=uploaded)
            actions.upkeep()

    monkeypatch.setattr(runner.Attempt, "progress", delete_meanwhile)
    runner.run(uploaded.job.pk, worker="test")
    uploaded.refresh_from_db()
    assert uploaded.stage == Stage.DELETED
    assert not uploaded.files.names()


def test_a_reading_that_was_superseded_does_not_replace_the_later_one(people, upload, run_jobs):
    book = data.as_workbook(North=data.patients(30), South=data.patients(40))
    cohort = upload(book, confirm=False)
    actions.reread_cohort(actor=people.analyst, cohort=cohort, options=ReadOptions(sheet="North"))
    slow = runner.Attempt(runner.claim(cohort.job.pk, "slow"))
    save = reading.read(cohort.pk, slow.progress)
    actions.reread_cohort(actor=people.analyst, cohort=cohort, options=ReadOptions(sheet="South"))
    run_jobs()
    slow.finish(save, state="done")
    assert cohort.files.table("upload").rows == 40


def test_the_cohort_page_says_what_each_model_lacks(people, api_for, site, cohort, catalog):
    fits = api_for(people.analyst).get(f"/api/v1/cohorts/{cohort.pk}/models").json()
    lacks = {fit["model"]: fit["lacks"] for fit in fits}
    assert lacks["mayo-1997"] == []
    assert "Nodule type" in lacks["brock-2013-2b"]
    assert next(fit for fit in fits if fit["model"].startswith("oasis"))["does_without"]
    assert "All found" in site.get(cohort.get_absolute_url()).text
