"""Write a report's open sections to a terminal."""

from collections.abc import Iterator, Sequence

from rich import box
from rich.cells import cell_len
from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Table as RichTable
from rich.text import Text as RichText

from calibrant.reports.structure import Chart, Figures, Report, Table, Text, Verdict
from calibrant.reports.widths import shared_out

STYLES = {"caution": "yellow", "note": "dim", "good": "green", "warn": "yellow", "bad": "red"}
GAP, LONGEST_WORD, PROSE = 2, 40, 10
"""In characters: between columns, before a word is broken, and the least for a column of words."""
Rows = Sequence[Sequence[str]]


def show(report: Report, console: Console) -> None:
    console.print(_literal(report.title, "bold"), _literal(report.subtitle), sep="\n")
    for section in report.sections:
        blocks = [block for block in section.blocks if not isinstance(block, Chart)]
        if section.folded or not blocks:
            continue
        if section.title:
            console.print("", _literal(section.title, "bold underline"), sep="\n")
        for block in blocks:
            console.print("", _drawn(block, console.width), sep="\n")


def _drawn(block: Text | Verdict | Figures | Table, width: int) -> RenderableType:
    if isinstance(block, Text):
        return _literal(block.text, STYLES.get(block.style, ""))
    if isinstance(block, Verdict):
        return _literal(block.text, f"bold {STYLES.get(block.tone, '')}")
    if isinstance(block, Figures):
        return Group(*_headlines(block))
    note = [_literal(block.note, "dim")] * bool(block.note)
    return Group(*_parts(block, width), *note)


def _headlines(figures: Figures) -> Iterator[RenderableType]:
    """A figure's meaning may hold its unit, so it is always given."""
    for item in figures.items:
        label = item.label.ljust(max(len(other.label) for other in figures.items))
        value = item.value.ljust(max(len(other.value) for other in figures.items))
        yield _literal(f"{label}  ") + _literal(value, "bold") + _literal(f"  {item.interval}")
        if item.meaning:
            yield Padding(_literal(item.meaning, "dim"), (0, 0, 0, GAP), expand=False)


def _parts(table: Table, width: int) -> Iterator[RenderableType]:
    """No number is broken: intervals go under their estimates, and then the table is continued."""
    rows = [table.headings, *table.rows]
    least, most = _needs(table, rows, LONGEST_WORD)
    if sum(least) > width + GAP:
        rows[1:] = [
            [_stacked(cell) if table.is_figure(at) else cell for at, cell in enumerate(row)]
            for row in table.rows
        ]
        least, most = _needs(table, rows, PROSE)
    parts = [[0]]
    for column in range(1, len(least)):
        if len(parts[-1]) > 1 and sum(least[at] for at in [*parts[-1], column]) > width + GAP:
            parts.append([0])
        parts[-1].append(column)
    for index, columns in enumerate(parts):
        if index:
            yield ""
        if table.title:
            yield _literal(table.title + ", continued" * bool(index), "bold")
        widths = shared_out(
            [least[at] for at in columns], [most[at] for at in columns], width + GAP
        )
        yield _ruled(table, rows, dict(zip(columns, widths, strict=True)))


def _needs(table: Table, rows: Rows, figure: int) -> tuple[list[int], list[int]]:
    """With its gap, each column's least width, and the width at which nothing in it wraps.

    A line of figures no longer than `figure` is kept whole.
    """
    least, most = [], []
    for at, (heading, *cells) in enumerate(zip(*rows, strict=True)):
        line = max((cell_len(line) for cell in cells for line in cell.split("\n")), default=0)
        word = max(
            (cell_len(word) for text in (heading, *cells) for word in text.split()), default=1
        )
        kept = min(line, figure if table.is_figure(at) else PROSE)
        least.append(max(min(word, LONGEST_WORD), kept) + GAP)
        most.append(max(word, line, cell_len(heading)) + GAP)
    return least, most


def _stacked(cell: str) -> str:
    value, bracket, limits = cell.partition(" (")
    if not bracket:
        return cell
    signed = "−" in limits or "+" in limits
    return f"{value}\n({limits if signed else limits.replace('% to ', '–').replace(' to ', '–')}"


def _ruled(table: Table, rows: Rows, widths: dict[int, float]) -> RichTable:
    ruled = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    for at, width in widths.items():
        ruled.add_column(
            _literal(rows[0][at]),
            justify="right" if table.is_figure(at) else "left",
            overflow="fold",
            max_width=int(width) - GAP,
        )
    for row in rows[1:]:
        ruled.add_row(*(_literal(row[at]) for at in widths))
    return ruled


def _literal(text: str, style: str = "") -> RichText:
    """Text that neither Rich nor the terminal will take for an instruction."""
    return RichText("".join(c if c.isprintable() or c == "\n" else " " for c in text), style)
