"""The files that a result offers, the same on the site and in the API."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.http import Http404, HttpResponse

from accounts import audit
from accounts.access import load
from accounts.models import Role, User
from calibrant.analyses import load_result
from calibrant.cohorts import Mapping, write_csv
from calibrant.errors import InputError
from calibrant.reports import Report, build_report
from calibrant.reports.formats import FORMATS, Format
from cohorts.actions.analyses import require_ready
from cohorts.models import Analysis
from registry.web import attachment


@dataclass(frozen=True)
class Download:
    label: str
    description: str
    content_type: str
    write: Callable[[Analysis], str | bytes]
    role: Role = Role.VIEWER
    offered: Callable[[Analysis, Report], bool] = lambda analysis, report: True


def _report(writer: Format) -> Download:
    return Download(
        writer.name,
        writer.purpose,
        writer.content_type,
        lambda analysis: writer.render(build_report(load_result(analysis.result))),
        offered=lambda analysis, report: writer.stem != "figures" or bool(report.charts()),
    )


def _rows(analysis: Analysis) -> bytes:
    """Made afresh each time, and never stored."""
    require_ready(analysis.cohort)
    if analysis.definition.rows is None:
        raise Http404
    file = io.BytesIO()
    write_csv(analysis.definition.rows(analysis.given()), file)
    return file.getvalue()


DOWNLOADS = {f"{writer.stem}.{ending}": _report(writer) for ending, writer in FORMATS.items()} | {
    "result.json": Download(
        "Numbers", "Every number, as JSON.", "application/json", lambda analysis: analysis.result
    ),
    "mapping.json": Download(
        "Mapping",
        "Which column is which, for the next export or the command line.",
        "application/json",
        lambda analysis: Mapping.checked(analysis.mapping).dumps(),
    ),
    "rows.csv": Download(
        "Patient rows",
        "Your rows with each risk and any reason for exclusion, as CSV. "
        "This is patient data, and the download is recorded.",
        "text/csv; charset=utf-8",
        _rows,
        Role.ANALYST,
        lambda analysis, report: analysis.cohort.ready and analysis.definition.rows is not None,
    ),
}


def on_offer(user: User, analysis: Analysis, report: Report) -> dict[str, Download]:
    allowed = {name: one for name, one in DOWNLOADS.items() if user.has_role(one.role)}
    return {name: one for name, one in allowed.items() if one.offered(analysis, report)}


def download(user: Any, pk: UUID, name: str) -> HttpResponse:
    if name not in DOWNLOADS:
        raise Http404
    offer = DOWNLOADS[name]
    analysis = load(Analysis, user, pk, offer.role)
    if not analysis.done:
        raise InputError(f"There is no result: the analysis's job is {analysis.job.state}.")
    filename = "-".join([*([analysis.model.id] if analysis.model else []), analysis.kind, name])
    response = attachment(offer.write(analysis), offer.content_type, filename)
    audit.record(actor=user, action="analysis.downloaded", subject=analysis, file=name)
    return response
