"""CSV and its relatives. Every cell is read as text; what it means is decided when it is used."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from calibrant.cohorts import arrow
from calibrant.cohorts.errors import SettingError
from calibrant.cohorts.files import limits
from calibrant.cohorts.files.layout import HEAD_ROWS, Header, build_table, find_header
from calibrant.cohorts.mapping import ReadOptions
from calibrant.cohorts.table import Reading, Table
from calibrant.cohorts.text import quote, rows_text
from calibrant.decoding import encoding_of
from calibrant.errors import InputError
from calibrant.progress import Progress

SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}
_HEAD_BYTES = 2**22
_BATCH_CELLS = 500_000
_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n|$)")
_QUOTED = re.compile(r'"[^"]*"')


def read_delimited(path: Path, options: ReadOptions, progress: Progress) -> Table:
    content, encoding = _as_utf8(path.read_bytes(), options.encoding)
    wanted = HEAD_ROWS + (options.header_row or 0)
    lines = [line[0] for line in islice(_LINE.finditer(content, 0, _HEAD_BYTES), wanted)]
    text = b"".join(lines).decode(errors="ignore")
    if text.count("\0") > len(text) / 3:
        raise _not_text()
    name = options.separator or _likeliest_separator(text)
    separator = SEPARATORS[name]
    head = list(_records(text.encode(), separator, strict=False))
    header = find_header(head, options.header_row)
    width = _width(head, header)
    rows = _count_lines(content) - header.end
    limits.check_shape(rows, sum(map(bool, header.headings)))
    limits.check_expanded(4 * rows * width)
    progress(0.2, "Reading the rows")
    notes: list[str] = []
    top = b"".join(lines[: header.end])
    plain = separator != " " and ' "' not in text and top.count(b'"') % 2 == 0
    plain = plain and not any("\n" in cell for row in head[: header.end] for cell in row)
    columns = _read_regular(content, len(top), separator, width) if plain else None
    if columns is None or len(columns[0]) != rows:  # A quotation mark joined some lines.
        columns = _read_irregular(content, separator, header, width, notes, progress)
    del content
    pa.default_memory_pool().release_unused()
    reading = Reading(
        format="text", encoding=encoding, separator=name, header_row=header.row, notes=notes
    )
    return build_table(header.headings, columns, reading, header.end + 1)


def _as_utf8(content: bytes, encoding: str | None) -> tuple[bytes, str]:
    if encoding is None:
        encoding = "utf_8" if content.isascii() else encoding_of(content)
        if encoding is None:
            raise _not_text()
        if encoding == "utf_8":  # as it is, without a copy
            return content.removeprefix(codecs.BOM_UTF8), "utf-8"
    try:
        text = content.decode(encoding)
        return text.removeprefix("\ufeff").encode(), codecs.lookup(encoding).name
    except (LookupError, ValueError):
        raise SettingError(
            f"The file cannot be read in the encoding {quote(encoding)}. "
            "Name another, such as utf-8 or cp1252, or leave it to be detected.",
            "encoding",
        ) from None


def _not_text() -> InputError:
    return SettingError(
        "The file is not a table in a known format or encoding. Save it as CSV (UTF-8), Excel, "
        "SPSS, Stata, SAS or Parquet, or name its encoding.",
        "encoding",
    )


def _likeliest_separator(text: str) -> str:
    """The one that splits the most lines evenly. Commas also turn up in numbers and prose."""
    lines = [line for line in re.split(r"[\r\n]+", _QUOTED.sub("x", text)) if line.strip()]
    even: dict[str, list[str]] = {}
    for name in ("tab", "semicolon", "bar", "comma"):
        counts = [line.count(SEPARATORS[name]) for line in lines]
        if sum(map(bool, counts)) >= min(2, len(lines)) > 0:
            tally = Counter(filter(None, counts))
            usual = max(tally, key=lambda count: tally[count] * count**0.5)
            even[name] = [line for line, count in zip(lines, counts, strict=True) if count == usual]
    for name in [name for name in even if name != "comma"]:
        if "comma" in even and all(SEPARATORS[name] in line for line in even["comma"]):
            del even["comma"]
    if even:
        return max(even, key=lambda name: len(even[name]))
    widths = {len(line.split()) for line in lines}
    return "space" if len(widths) == 1 and widths != {1} and "," not in text else "comma"


def _width(head: list[list[str]], header: Header) -> int:
    """The number of headings, and one more if only the data's lines end in a separator."""
    width = len(header.headings)
    rows = [row for row in head[header.end : -1] or head[header.end :] if any(row)]
    trailing = all(len(row) == width + 1 and not row[-1].strip() for row in rows)
    return width + bool(rows and trailing)


def _count_lines(content: bytes) -> int:
    data, end = np.frombuffer(content, np.uint8), ord("\n" if b"\n" in content else "\r")
    blocks = np.array_split(data, len(data) // 2**18 + 1)  # six times as fast as `bytes.count`
    ends = sum(int(np.count_nonzero(block == end)) for block in blocks)
    return ends + (not content.endswith((b"\n", b"\r")))


def _read_regular(content: bytes, start: int, separator: str, width: int) -> list[pa.Array] | None:
    """Arrow's fast reader, which needs each line to be one full row."""
    names = [str(at) for at in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(content).slice(start)),
            pyarrow.csv.ReadOptions(column_names=names, block_size=max(2**20, width * 2**11)),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    return table.columns


def _records(content: bytes, separator: str, strict: bool = True) -> Iterator[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), _HEAD_BYTES))
    lines: Iterator[str] = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8")
    if separator == " ":
        lines = (line.strip() + "\n" for line in lines)
    elif b'" ' in content:
        padding = re.compile(f'" +(?={re.escape(separator)}|$)')
        lines = (padding.sub('"', line) for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _read_irregular(
    content: bytes, separator: str, header: Header, width: int, notes: list[str], progress: Progress
) -> list[pa.ChunkedArray]:
    """Row by row, for files with ragged rows or line breaks inside cells."""
    lines, quoted = _count_lines(content), b'"' in content
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    batch: list[list[str]] = []
    number = short = 0

    def store() -> None:
        for at, cells in enumerate(zip(*batch, strict=True)):
            chunks[at].append(arrow.from_texts(cells))
        batch.clear()
        limits.check_shape(number - header.end, 0)
        limits.check_expanded(8 * number * width)
        progress(0.2 + 0.7 * min(number / lines, 1), "Reading the rows")

    try:
        for number, row in enumerate(_records(content, separator), 1):
            if number <= header.end:
                continue
            if quoted and "\n" in "".join(row) and _swallows_rows(row, separator, width):
                raise _stray_quote(number)
            if len(row) != width:
                filled = any(map(str.strip, row))
                if filled and len(row) > width:
                    raise _too_long(number, len(row), header)
                short += filled and len(row) < len(header.headings)
                row = (row + [""] * width)[:width]
            batch.append(row)
            if len(batch) * width >= _BATCH_CELLS:
                store()
    except csv.Error:
        raise _stray_quote(number + 1) from None
    store()
    if short:
        notes.append(f"{rows_text(short)} ended early. The cells left out are read as missing.")
    return [pa.chunked_array(column, arrow.TEXT) for column in chunks]


def _swallows_rows(row: list[str], separator: str, width: int) -> bool:
    """Two stray quotation marks in one column enclose a whole number of rows."""
    return width > 2 and any(
        cell.count(separator) == (width - 1) * cell.count("\n") for cell in row if "\n" in cell
    )


def _stray_quote(number: int) -> InputError:
    return InputError(
        f'Row {number} has a quotation mark (") that is not closed where its cell ends, so the '
        "rows after it cannot be told apart. Remove the mark, or export the file again."
    )


def _too_long(number: int, cells: int, header: Header) -> InputError:
    return SettingError(
        f"Row {number} has {cells} cells, but row {header.row} has {len(header.headings)} "
        "headings. A value may hold the separator, such as a decimal comma, or a heading may be "
        "missing. Correct that row, or name the separator or the header row.",
        "separator",
    )
