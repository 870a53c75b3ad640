"""The file formats that a report can be written in."""

from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from calibrant.errors import InputError
from calibrant.files import write_file
from calibrant.reports.progress import progress_bar
from calibrant.reports.structure import Report, printable


class Format(NamedTuple):
    name: str
    content_type: str
    writer: str
    purpose: str
    stem: str = "report"

    def render(self, report: Report) -> bytes:
        return import_module(f"calibrant.reports.{self.writer}").document(printable(report))


_OFFICE = "application/vnd.openxmlformats-officedocument"
FORMATS = {
    "docx": Format(
        "Word", f"{_OFFICE}.wordprocessingml.document", "word", "The report, to edit into a paper."
    ),
    "pdf": Format("PDF", "application/pdf", "pdf", "The report, to print or send."),
    "xlsx": Format(
        "Excel",
        f"{_OFFICE}.spreadsheetml.sheet",
        "excel",
        "Each table as numbers, and the data behind each chart.",
    ),
    "html": Format(
        "Web page", "text/html; charset=utf-8", "html", "The report as one file for any browser."
    ),
    "zip": Format(
        "Figures", "application/zip", "images", "Each chart as SVG and 300 dpi PNG.", "figures"
    ),
}


def format_of(path: str | Path) -> Format:
    try:
        return FORMATS[Path(path).suffix.lower().removeprefix(".")]
    except KeyError:
        endings = ", ".join(f".{ending}" for ending in FORMATS)
        raise InputError(
            f"Cannot tell the report's format from '{path}'. End its name in {endings}."
        ) from None


def write_report(report: Report, path: str | Path) -> None:
    """Write the format that the file's extension names."""
    with progress_bar("Writing the report"):
        content = format_of(path).render(report)
    write_file(path, content)
