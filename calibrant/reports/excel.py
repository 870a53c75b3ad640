"""Write a report as an Excel workbook: its text, then a sheet for each table and for each chart."""

import io
import math
import re
from itertools import count
from typing import Any

import xlsxwriter

from calibrant.reports.cells import write_text
from calibrant.reports.structure import DISCLAIMER, Chart, Figures, Report, Table, Text, Verdict
from calibrant.reports.values import Grid, Number, chart_values, plain_cell, table_values

TEXT_WIDTH, WIDEST = 120, 70
"""In characters."""
TALLEST = 409
"""In points: Excel's limit for a row."""
WRAP = {"text_wrap": True, "valign": "top"}
STYLES: dict[str, dict[str, Any]] = {
    "title": {"bold": True, "font_size": 14, "font_color": "#0D5C70"},
    "section": {"bold": True, "font_size": 12, "font_color": "#0D5C70"},
    "note": {"font_color": "#59626A"},
    "link": {"font_color": "#0D5C70", "underline": 1},
    "heading": {"bold": True, "top": 1, "bottom": 1, "text_wrap": True},
    "code": {"font_name": "Courier New", "font_size": 9},
    "plain": {},
}


def document(report: Report) -> bytes:
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True, "nan_inf_to_errors": True}) as workbook:
        workbook.set_properties({"title": report.title})
        _Writer(workbook).write(report)
    return file.getvalue()


class _Writer:
    """Text goes through `write_text` alone, so none of it becomes a formula or a link."""

    def __init__(self, workbook: Any) -> None:
        self.workbook = workbook
        self.formats: dict[tuple[Any, ...], Any] = {}
        self.front = workbook.add_worksheet("Report")
        self.front.set_column(0, 0, TEXT_WIDTH)
        self.front.hide_gridlines(2)
        self.front.fit_to_pages(1, 0)
        self.row, self.tables, self.charts = 0, count(1), count(1)

    def write(self, report: Report) -> None:
        self.line(report.title, "title")
        self.line(report.subtitle, "note")
        if report.estimates:
            rows = [[plain_cell(value) for value in row.values()] for row in report.estimates]
            grid = Grid(list(report.estimates[0]), rows)
            self.sheet("Estimates", "The main measures, unrounded", "Limits are 95%.", [grid])
        for section in report.sections:
            self.row += 1
            if section.title:
                self.line(section.title, "section")
            for block in section.blocks:
                self.block(block)
        self.row += 1
        self.line(DISCLAIMER, "note")

    def block(self, block: Text | Verdict | Figures | Table | Chart) -> None:
        if isinstance(block, Table):
            self.sheet(f"Table {next(self.tables)}", block.title, block.note, [table_values(block)])
        elif isinstance(block, Chart):
            label = f"Figure {next(self.charts)}"
            self.sheet(label, block.title, block.caption, chart_values(block))
        elif isinstance(block, Figures):
            for item in block.items:
                self.line(f"{item.label}: {item.value}" + (item.interval and f" ({item.interval})"))
        elif isinstance(block, Verdict):
            self.line(block.text, "section")
        else:
            self.line(block.text, block.style if block.style in ("code", "note") else "plain")

    def line(self, text: str, style: str = "plain") -> None:
        write_text(self.front, self.row, 0, text, self.style(style, **WRAP))
        if (lines := sum(1 + len(line) // TEXT_WIDTH for line in text.split("\n"))) > 1:
            self.front.set_row(self.row, min(15 * lines + 5, TALLEST))
        self.row += 1

    def sheet(self, label: str, title: str, note: str, grids: list[Grid]) -> None:
        """A sheet of grids side by side, and a link to it from the first sheet."""
        words = " ".join(re.findall(r"\w+", title.encode("ascii", "ignore").decode()))
        name = label if label == "Estimates" else f"{label} {words}"[:31].strip()
        heading = f"{label}. {title}"
        self.front.write_url(self.row, 0, f"internal:'{name}'!A1", self.style("link"), heading)
        self.row += 1
        sheet = self.workbook.add_worksheet(name)
        write_text(sheet, 0, 0, heading, self.style("title"))
        write_text(sheet, 1, 0, note, self.style("note"))
        sheet.freeze_panes(4, 0)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        column = 0
        for grid in grids:
            for index, name in enumerate(grid.headings):
                self.column(sheet, column + index, name, [row[index] for row in grid.rows])
            column += len(grid.headings) + 1

    def column(self, sheet: Any, column: int, heading: str, cells: list[Any]) -> None:
        align = "right" if any(isinstance(cell, Number) for cell in cells) else "left"
        longest = max((len(cell) for cell in cells if isinstance(cell, str)), default=0)
        width = max(11, longest, math.ceil(len(heading) / 2.4))
        sheet.set_column(column, column, min(width, WIDEST) + 3)
        write_text(sheet, 3, column, heading, self.style("heading", align=align))
        for row, cell in enumerate(cells, 4):
            if isinstance(cell, Number):
                style = self.style("plain", num_format=cell.style, valign="top")
                sheet.write_number(row, column, cell.value, style)
            elif cell:
                write_text(sheet, row, column, cell, self.style("plain", align=align, **WRAP))

    def style(self, name: str, **more: Any) -> Any:
        key = (name, *more.items())
        if key not in self.formats:
            self.formats[key] = self.workbook.add_format(STYLES[name] | more)
        return self.formats[key]
