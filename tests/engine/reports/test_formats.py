"""The writers, on reports made up to strain them."""

import re
import struct
import subprocess
import zipfile

import docx
import pypdf
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from calibrant.analyses.results import Curve, Measure
from calibrant.errors import InputError
from calibrant.reports import FORMATS, charts, formatting, images, paper, write_report
from calibrant.reports.structure import (
    Chart,
    Figure,
    Figures,
    Report,
    Section,
    Table,
    Text,
    Verdict,
)
from calibrant.reports.values import Number, table_values
from tests import programs
from tests.engine.reports.documents import opened, pdf_pages, squeezed, text_of, workbook

AWKWARD = [
    "=1+2",
    "{=SUM(A1)}",
    "@SUM(1)",
    "mailto:a@example.org",
    "<script>alert(1)</script>",
    "</w:t></text>&amp;]]>",
    "<r><t>x</t></r>",
    '#panic("no") *a* $b$ @c `d` \\ //',
    "{{ 7 * 7 }} 'q' --",
]
CONTROLS = "a\x00b\x0bc\x1bd\ufffee\ud800f\u202eg"


def line_chart(name="Model", title="A chart", caption=""):
    x, y = charts.axis("x", name), charts.axis("y", "Observed")
    curve = {name: Curve(x=[0.25, 0.5], y=[0.125, 0.75])}
    spec = charts.chart(charts.lines(curve, charts.colours([name]), x, y, ".2f"), height=60)
    return Chart(title, spec, caption)


def report_of(*blocks):
    return Report("Title", "Subtitle", [Section("", blocks)])


def everywhere(text):
    blocks = [
        Verdict(text, "good"),
        *(Text(text, style) for style in ("plain", "lede", "caution", "note", "code")),
        Figures([Figure(text, text, text, text)]),
        Table(text, [text] * 3, [[text] * 3], text, prose=1),
        line_chart(text, text, text),
    ]
    return Section(text, blocks)


@pytest.mark.parametrize("ending", FORMATS)
def test_markup_stays_text(ending):
    report = Report("Title", "Subtitle", [everywhere(text) for text in [*AWKWARD, "CONTROL"]])
    seen = text_of(report, ending)
    assert seen.count("CONTROL") >= 4
    for text in AWKWARD:
        assert seen.count(squeezed(text)) == seen.count("CONTROL"), text


@pytest.mark.parametrize("ending", FORMATS)
def test_control_characters_are_marked_and_break_nothing(ending):
    title = AWKWARD[4] + CONTROLS
    seen = text_of(Report(title, CONTROLS, [everywhere(CONTROLS)]), ending)
    assert AWKWARD[4] + "\ufffd".join("abcdefg") in seen


def test_excel_holds_no_formula_and_no_outside_link():
    book = workbook(Report(AWKWARD[0], "", [everywhere(text) for text in AWKWARD]))
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert {cell.data_type for cell in cells} == {"s", "n"}
    links = [cell.hyperlink for cell in cells if cell.hyperlink]
    assert [link.target for link in links] == [None] * 2 * len(AWKWARD)
    assert {link.location.split("'")[1] for link in links} == set(book.sheetnames[1:])


def test_excel_has_numbers_with_limits_in_their_own_columns():
    rows = [
        ["007", "−0.50 (−1.25 to 0.25)", "1,234 (5.6%)", "<0.001", "12"],
        ["2", "3.4% (1.0% to >99.9%)", "–", "0.030", "=1"],
    ]
    table = Table("T", ["Code", "Effect (95% CI)", "Rows", "p", "Note"], rows, prose=1)
    sheet = workbook(report_of(table))["Table 1 T"]
    headings, first, second = list(sheet.values)[3:]
    assert dict(zip(headings, zip(first, second, strict=True), strict=True)) == {
        "Code": ("007", "2"),
        "Effect": (-0.5, 0.034),
        "Effect: lower 95% limit": (-1.25, 0.01),
        "Effect: upper 95% limit": (0.25, ">99.9%"),
        "Rows": (1234, None),
        "Rows: in brackets": (0.056, None),
        "p": ("<0.001", 0.03),
        "Note": ("12", "=1"),
    }
    assert [sheet[cell].number_format for cell in ("B5", "B6", "E5")] == ["0.00", "0.0%", "#,##0"]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.floats(-9e6, 9e6), min_size=3, max_size=3), st.integers(0, 6))
def test_printed_numbers_read_back_as_they_were_rounded(numbers, places):
    lower, estimate, upper = sorted(numbers)
    measure = Measure(estimate=estimate, lower=lower, upper=upper)
    cell = formatting.with_interval(measure, formatting.decimals(places))
    _, *cells = table_values(Table("", ["", ""], [["a", cell]])).rows[0]
    assert all(isinstance(cell, Number) for cell in cells)
    assert [cell.value for cell in cells] == [round(n, places) for n in (estimate, lower, upper)]


def test_a_remark_in_brackets_leaves_the_numbers_as_numbers():
    grid = table_values(Table("", ["A", "B"], [["a", "0.5 to 0.9 (approximate)"]]))
    assert grid.rows == [["a", Number(0.5, "0.0"), Number(0.9, "0.0"), "approximate"]]


def test_excel_has_each_charts_data_once():
    sheet = workbook(report_of(line_chart("Risk")))["Figure 1 A chart"]
    assert list(sheet.values)[3:] == [
        ("Curve", "Risk", "Observed"),
        ("Risk", 0.25, 0.125),
        ("Risk", 0.5, 0.75),
    ]


def test_figures_come_as_svg_and_300_dpi_png():
    report = report_of(line_chart(title="../Calibration"), line_chart(title="ROC"))
    archive = zipfile.ZipFile(opened(report, "zip"))
    names = [f"figure-{n}.{end}" for n in ("1-calibration", "2-roc") for end in ("svg", "png")]
    assert archive.namelist() == [*names, "captions.txt"]
    png = archive.read(names[1])
    image = docx.image.image.Image.from_blob(png)
    assert (image.horz_dpi, image.vert_dpi) == (300, 300)
    assert struct.unpack(">I", png[16:20])[0] / 300 * 2.54 == pytest.approx(11.7, abs=0.1)


def test_an_image_has_no_invisible_points():
    drawn = images.svg(line_chart())
    assert "mark-line role-mark" in drawn
    assert "mark-symbol role-mark" not in drawn


def test_every_paragraph_in_word_has_a_style_that_exists():
    document = docx.Document(opened(Report("Title", "Subtitle", [everywhere("A")]), "docx"))
    used = set(document.element.xpath("//w:pStyle/@w:val"))
    assert (
        {"Heading1", "FigureCaption", "TableText"} <= used <= {s.style_id for s in document.styles}
    )


def test_a_report_without_figures_says_so(tmp_path):
    with pytest.raises(InputError, match="no figures"):
        write_report(report_of(Text("Words")), tmp_path / "figures.zip")
    assert not list(tmp_path.iterdir())


def test_an_unknown_ending_lists_the_known_ones(tmp_path):
    with pytest.raises(InputError, match=r"\.docx, \.pdf, \.xlsx, \.html, \.zip"):
        write_report(report_of(), tmp_path / "report.doc")


def test_the_web_page_needs_nothing_else():
    page = opened(report_of(line_chart()), "html").read().decode()
    assert "<svg" in page
    assert not re.search(r"<script|<link|\ssrc=|\shref=|@import", page)


def wide_table(columns=14, rows=70):
    cells = [
        [f"Row{row}x", *(f"{row}.{column:03} (0.111 to 0.999)" for column in range(columns))]
        for row in range(rows)
    ]
    return Table("Wide", ["Name", *(f"Head{column}x" for column in range(columns))], cells, "End")


def test_a_table_too_wide_for_the_page_is_continued_with_its_first_column():
    table = wide_table(rows=2)
    parts = list(paper.fit(table, "Table 1"))
    assert [part.label for part in parts] == ["Table 1", "Table 1, continued"]
    assert [heading for part in parts for heading in part.headings[1:]] == table.headings[1:]
    assert [part.note for part in parts] == ["", "End"]
    for part in parts:
        assert round(sum(part.widths)) <= paper.TEXT_WIDTH
        assert [row[0] for row in part.rows] == ["Row0x", "Row1x"]


def as_pdf(report, ending, folder):
    write_report(report, folder / f"report.{ending}")
    if ending == "docx":
        office = [programs.require("soffice"), f"-env:UserInstallation={folder.as_uri()}/profile"]
        command = [*office, "--headless", "--convert-to", "pdf", "report.docx"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return folder / "report.pdf"


@pytest.mark.parametrize("ending", ["pdf", "docx"])
def test_a_long_table_repeats_its_headings_on_numbered_pages_and_splits_no_row(ending, tmp_path):
    pages = pdf_pages(as_pdf(report_of(wide_table(columns=5)), ending, tmp_path))
    assert len(pages) > 2
    assert "Table1.Wide" in squeezed(pages[0])
    for number, page in enumerate(map(squeezed, pages), 1):
        assert f"Page{number}" in page
        assert "Head4x" in page
        assert page.count("(0.111to0.999)") == 5 * page.count("Row") > 0


def test_no_heading_or_caption_is_stranded_at_the_foot_of_a_pdf_page():
    sections = [
        Section(f"Heading{index}x", [wide_table(columns=1, rows=3 + 5 * (index % 9))])
        for index in range(20)
    ]
    for page in pdf_pages(opened(Report("Title", "", sections), "pdf")):
        assert re.findall("Heading|Wide|Row|End", page)[-1] in ("Row", "End")


def test_a_long_word_stays_on_a_pdf_page():
    word = "W" * 300
    report = report_of(Text(word, "code"), Table("T", ["A", "B"], [[word, word]], prose=1))
    (page,) = pypdf.PdfReader(opened(report, "pdf")).pages
    assert page.extract_text().count("W") == 900
    assert max(line.count("W") for line in page.extract_text().splitlines()) < 100


@pytest.mark.parametrize("ending", ["docx", "pdf", "xlsx", "html"])
def test_empty_parts_are_written(ending):
    report = report_of(Figures([]), Table("Nothing", ["A", "B"], []), Table("One", ["A"], [["x"]]))
    assert "Nothing" in text_of(report, ending)
