"""What the Word and PDF reports share: the page, numbering, and tables fitted to its width."""

import math
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, pairwise

from calibrant.reports.structure import Block, Chart, Figures, Report, Table, Text, Verdict
from calibrant.reports.widths import shared_out

TEXT_WIDTH, FIGURE_HEIGHT = 482, 620
"""Points: A4 with margins of 2 cm."""
GAP = 10
"""Points between columns."""
_TRIALS = [(9.0, False), (9.0, True), (8.0, True), (7.5, True)]
"""The size of type, and whether intervals go under their estimates."""
_MOST_COLUMNS = 16
_LONGEST_WORD = 12
"""In ems. A longer word is broken."""
_WHOLE = 330
"""Points. A table no taller than this is never divided between pages."""
_NARROW = 300
"""Points, for a table whose columns would be lost across the whole page."""
_SHORT = 300
"""In characters."""
_EMS = dict.fromkeys(" .,:;'ijl", 0.27) | dict.fromkeys("()-frt", 0.35) | dict.fromkeys("%mw", 0.8)


@dataclass(frozen=True)
class Fitted:
    """A table, or as many of its columns as fit the page. `widths` include the gaps."""

    label: str
    title: str
    headings: list[str]
    rows: list[list[str]]
    note: str
    figures: list[bool]
    widths: list[float]
    size: float
    whole: bool


@dataclass(frozen=True)
class Numbered:
    label: str
    chart: Chart

    @property
    def title(self) -> str:
        """As the first sentence of the caption."""
        return self.chart.title + "." * (not self.chart.title.endswith((".", "?")))


@dataclass(frozen=True)
class Paragraph:
    text: str
    style: str
    leads: bool
    """Whether it introduces what follows, and so must share its page."""


@dataclass(frozen=True)
class Heading:
    text: str


Part = Heading | Paragraph | Verdict | Figures | Fitted | Numbered


def parts(report: Report) -> Iterator[Part]:
    """The report from top to bottom, with nothing folded away."""
    tables, charts = count(1), count(1)
    for index, section in enumerate(report.sections):
        if title := section.title or ("" if index else "Summary"):
            yield Heading(title)
        for block, following in pairwise([*section.blocks, None]):
            if isinstance(block, Table):
                yield from fit(block, f"Table {next(tables)}")
            elif isinstance(block, Chart):
                yield Numbered(f"Figure {next(charts)}", block)
            elif isinstance(block, Text):
                yield Paragraph(block.text, block.style, _leads(block, following))
            elif block:
                yield block


def _leads(text: Text, following: Block | None) -> bool:
    shown = isinstance(following, Table | Chart) or getattr(following, "style", "") == "code"
    return shown and text.style == "plain" and len(text.text) < _SHORT


def fit(table: Table, label: str) -> Iterator[Fitted]:
    """Put intervals under their estimates, then use smaller type, and only then continue the table."""
    remaining = list(range(1, len(table.headings)))
    for part in count():
        taken = min(len(remaining), _MOST_COLUMNS)
        while not (fitted := _tried(table, [0, *remaining[:taken]], label, part, taken <= 1)):
            taken -= 1
        yield fitted
        if not (remaining := remaining[taken:]):
            return


def _tried(table: Table, columns: list[int], label: str, part: int, force: bool) -> Fitted | None:
    figures = [table.is_figure(column) for column in columns]
    headings = [table.headings[column] for column in columns]
    for size, stacked in _TRIALS:
        rows = [
            [
                row[column].replace(" (", "\n(", 1) if stacked and figure else row[column]
                for column, figure in zip(columns, figures, strict=True)
            ]
            for row in table.rows
        ]
        least, most = _needs([headings, *rows], figures, size)
        if sum(least) <= TEXT_WIDTH or (force and size == _TRIALS[-1][0]):
            widths = _stretched(least, most)
            whole = _height([headings, *rows], widths, size) <= _WHOLE
            note = table.note if columns[-1] == len(table.headings) - 1 else ""
            label += ", continued" * bool(part)
            return Fitted(label, table.title, headings, rows, note, figures, widths, size, whole)
    return None


def _needs(
    rows: list[list[str]], figures: list[bool], size: float
) -> tuple[list[float], list[float]]:
    """The least width at which each column reads well, and the width at which nothing wraps."""
    least, most = [], []
    for (heading, *cells), figure in zip(zip(*rows, strict=True), figures, strict=True):
        line = max((_ems(line) for cell in cells for line in cell.split("\n")), default=0)
        words = [1.1 * _ems(word) for text in (heading, *cells) for word in text.split()]
        word = min(max(words, default=0), _LONGEST_WORD)
        least.append(max(word, min(line, 14 if figure else 11 if size > 8 else 6)) * size + GAP)
        most.append(max(word, line, 1.1 * _ems(heading)) * size + GAP)
    return least, most


def _stretched(least: Sequence[float], most: Sequence[float]) -> list[float]:
    """Widths that fill the page or, for a slight table, `_NARROW`."""
    total = TEXT_WIDTH if sum(most) > TEXT_WIDTH / 2 else _NARROW
    widths = shared_out(least, most, total)
    widths = [width + max(total - sum(widths), 0) / len(widths) for width in widths]
    return [width * total / sum(widths) for width in widths]


def _height(rows: list[list[str]], widths: list[float], size: float) -> float:
    def lines(cell: str, width: float) -> int:
        return sum(math.ceil(_ems(line) * size / width) or 1 for line in cell.split("\n"))

    return sum(max(map(lines, row, widths)) * size * 1.2 + 5 for row in rows)


def _ems(text: str) -> float:
    """A little more than the width of a line in a book face."""
    return sum(
        _EMS.get(c)
        or (1 if unicodedata.east_asian_width(c) == "W" else 0.7 if c.isupper() else 0.51)
        for c in text
    )
