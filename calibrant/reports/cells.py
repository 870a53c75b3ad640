"""Text in a spreadsheet's cell."""

from typing import Any


def write_text(sheet: Any, row: int, column: int, text: str, style: Any) -> None:
    """It stays text. XlsxWriter would copy what looks like its own rich text into the file as XML."""
    rich = text.startswith("<r>") and text.endswith("</r>")
    sheet.write_string(row, column, text + " " * rich, style)
