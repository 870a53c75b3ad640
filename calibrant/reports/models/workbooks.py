"""What the Excel calculator and the cohort template share."""

from io import BytesIO
from typing import Any

import xlsxwriter

from calibrant.equations import Model, Predictor
from calibrant.reports.cells import write_text
from calibrant.reports.structure import DISCLAIMER

_ACCENT = "#0D5C70"
_STYLES: dict[str, dict[str, Any]] = {
    "title": {"bold": True, "font_size": 16, "font_color": _ACCENT},
    "heading": {"bold": True, "bottom": 1},
    "text": {"text_wrap": True, "valign": "top"},
    "muted": {"font_color": "#59626A", "text_wrap": True, "valign": "top"},
    "line": {"font_color": "#59626A"},
    "warning": {"font_color": "#A72D25", "text_wrap": True, "valign": "top"},
    "entry": {"bg_color": "#E4EFF1", "border": 1, "border_color": "#FFFFFF", "locked": False},
    "result label": {"bold": True, "text_wrap": True},
    "words": {"num_format": "@"},
    "result": {"bold": True, "font_size": 16, "font_color": _ACCENT, "align": "left"},
}
_STYLES["entry"] |= {"valign": "top", "align": "left"}
_STYLES["choice"] = _STYLES["entry"] | _STYLES["words"]  # Or Excel reads `1-2` as a date.
_STYLES["risk"] = _STYLES["result"] | {
    "num_format": '[<0.0001]"under 0.01%";[>0.999]"over 99.9%";0.00%'
}


class Book:
    """A workbook in which text is always text, whatever it starts with."""

    def __init__(self, model: Model) -> None:
        self.file = BytesIO()
        options = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
        self.workbook = xlsxwriter.Workbook(self.file, options)
        self.workbook.set_properties({"title": model.name})
        self.styles = {name: self.workbook.add_format(style) for name, style in _STYLES.items()}

    def sheet(self, name: str, *widths: int) -> Any:
        sheet = self.workbook.add_worksheet(name)
        for column, width in enumerate(widths):
            sheet.set_column(column, column, width)
        return sheet

    def write(self, sheet: Any, row: int, texts: list[str], style: str, column: int = 0) -> None:
        for offset, text in enumerate(texts):
            write_text(sheet, row, column + offset, text, self.styles[style])

    def close(self) -> bytes:
        self.workbook.close()
        return self.file.getvalue()


def identity(model: Model) -> str:
    return f"{model.id}, version {model.version} (file {model.digest[:12]}). {DISCLAIMER}"


def allowed(predictor: Predictor) -> str:
    """What may be entered, in words."""
    if predictor.type != "number":
        return ", ".join(predictor.level_names)
    return predictor.with_unit(predictor.possible) if predictor.possible else "any number"
