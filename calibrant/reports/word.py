"""Write a report as a Word document, in named styles that an author can change in one place."""

import io
from datetime import UTC, datetime
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_TAB_ALIGNMENT
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Cm, Pt, RGBColor

from calibrant.reports import images, paper
from calibrant.reports.structure import DISCLAIMER, Figures, Report, Verdict

INK, ACCENT, MUTED = "000000", "0D5C70", "59626A"
TONES = {"good": "1D6B45", "warn": "875400", "bad": "A72D25", "neutral": MUTED}
STYLES = {
    # Size, colour, bold, space before and space after.
    "Normal": (11, INK, False, 0, 7),
    "Title": (20, INK, True, 0, 5),
    "Subtitle": (11, MUTED, False, 0, 6),
    "Heading 1": (13, ACCENT, True, 16, 6),
    "Caption": (9.5, INK, False, 12, 4),
    "Footer": (8.5, MUTED, False, 0, 0),
    "Lede": (12, INK, False, 0, 10),
    "Caution": (10, INK, False, 6, 6),
    "Note": (8.5, MUTED, False, 4, 8),
    "Code": (8.5, INK, False, 2, 8),
    "Figure": (11, INK, False, 8, 0),
    "Figure Caption": (9.5, INK, False, 4, 10),
    "Headline": (17, ACCENT, True, 0, 1),
    "Table Text": (9, INK, False, 2, 2),
    "Table Number": (9, INK, False, 2, 2),
}


def document(report: Report) -> bytes:
    word = _blank(report.title)
    _paragraph(word, report.title, "Title")
    _paragraph(word, report.subtitle, "Subtitle")
    for part in paper.parts(report):
        if isinstance(part, paper.Heading):
            _paragraph(word, part.text, "Heading 1")
        elif isinstance(part, paper.Paragraph):
            style = "Normal" if part.style == "plain" else part.style.title()
            _paragraph(word, part.text, style).paragraph_format.keep_with_next = part.leads or None
        elif isinstance(part, Verdict):
            run = _paragraph(word, "", "Normal").add_run(part.text, "Strong")
            run.font.color.rgb = RGBColor.from_string(TONES[part.tone])
        elif isinstance(part, Figures):
            _headline(word, part)
        elif isinstance(part, paper.Fitted):
            _table(word, part)
        else:
            _figure(word, part)
    file = io.BytesIO()
    word.save(file)
    return file.getvalue()


def _blank(title: str) -> Any:
    word = docx.Document()
    about, page = word.core_properties, word.sections[0]
    about.title, about.author, about.comments = title[:255], "", ""
    about.created = about.modified = datetime.now(UTC)
    page.page_width, page.page_height = Cm(21), Cm(29.7)
    page.left_margin = page.right_margin = Cm(2)
    page.top_margin = page.bottom_margin = Cm(2.2)
    _set_styles(word.styles)
    for language in word.styles.element.iter(qn("w:lang")):
        language.set(qn("w:val"), "en-GB")
    footer = page.footer.paragraphs[0]
    footer.add_run(f"{DISCLAIMER}\tPage ")
    _field(footer, "PAGE", "1")
    return word


def _set_styles(styles: Any) -> None:
    for name, (size, colour, bold, before, after) in STYLES.items():
        style = styles[name] if name in styles else styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style.element._remove_rPr()  # The template's theme fonts would win over ours.
        style.font.name = "Courier New" if name == "Code" else "Times New Roman"
        style.font.size, style.font.bold = Pt(size), bold
        style.font.color.rgb = RGBColor.from_string(colour)
        style.element._remove_pPr()
        if name == "Caution":
            bar = _xml("left", val="single", sz=12, space=6, color=TONES["warn"])
            style.element.get_or_add_pPr().append(_xml("pBdr", bar))
        elif name == "Subtitle":
            rule = _xml("bottom", val="single", sz=8, space=6, color=ACCENT)
            style.element.get_or_add_pPr().append(_xml("pBdr", rule))
        elif name == "Heading 1":
            style.element.get_or_add_pPr().append(_xml("outlineLvl", val=0))
        layout = style.paragraph_format
        layout.space_before, layout.space_after = Pt(before), Pt(after)
        layout.line_spacing = 1.1 if name in ("Normal", "Lede") else 1
        layout.keep_with_next = name in ("Heading 1", "Caption", "Figure")
        layout.keep_together, layout.widow_control = name != "Normal", True
    styles["Caution"].paragraph_format.left_indent = Pt(8)
    styles["Figure"].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.CENTER
    styles["Table Number"].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    tabs = styles["Footer"].paragraph_format.tab_stops
    tabs.add_tab_stop(Pt(paper.TEXT_WIDTH), WD_TAB_ALIGNMENT.RIGHT)


def _paragraph(word: Any, text: str, style: str) -> Any:
    paragraph = word.add_paragraph(text)
    _set_style(paragraph, style)
    return paragraph


def _set_style(paragraph: Any, name: str) -> None:
    """By its id: a look-up by name searches every style."""
    paragraph._p.style = name.replace(" ", "")


def _figure(word: Any, part: paper.Numbered) -> None:
    drawing = images.Drawing.of(part.chart)
    width = drawing.width_within(paper.TEXT_WIDTH, paper.FIGURE_HEIGHT)
    run = _paragraph(word, "", "Figure").add_run()
    picture = run.add_picture(io.BytesIO(drawing.png()), Pt(width))
    picture._inline.docPr.set("descr", part.chart.title)
    caption = f"{part.title} {part.chart.caption}".strip()
    _caption(_paragraph(word, "", "Figure Caption"), part.label, caption)


def _caption(paragraph: Any, label: str, text: str) -> None:
    """The number is a field, so Word renumbers when tables are moved, and can refer to them."""
    kind, number = label.split(" ", 1)
    paragraph.add_run(f"{kind} ").bold = True
    if number.isdigit():
        _field(paragraph, f"SEQ {kind} \\* ARABIC", number).bold = True
    else:
        paragraph.add_run(number).bold = True
    paragraph.add_run(". ").bold = True
    paragraph.add_run(text)


def _table(word: Any, part: paper.Fitted) -> None:
    _caption(_paragraph(word, "", "Caption"), part.label, part.title)
    rows = [part.headings, *part.rows]
    styles = ["Table Number" if figure else "Table Text" for figure in part.figures]
    table = _grid(word, part.widths, rule=8)
    for index, texts in enumerate(rows):
        # No table starts or ends with a lone row on a page, or is parted from its note.
        last = index == len(rows) - 1
        keep = bool(part.note) if last else part.whole or not 2 < index < len(rows) - 3
        cells = _row(table, texts, styles, keep=keep, bold=not index, size=part.size)
        if not index:
            table._tbl.tr_lst[0].get_or_add_trPr().append(_xml("tblHeader"))
            for cell in cells:
                rule = _xml("tcBorders", _xml("bottom", val="single", sz=4))
                cell._tc.get_or_add_tcPr().extend([rule, _xml("vAlign", val="bottom")])
    _after_table(word, part.note)


def _headline(word: Any, figures: Figures) -> None:
    if not (items := figures.items):
        return
    table = _grid(word, [paper.TEXT_WIDTH / len(items)] * len(items), rule=4)
    lines = {
        "label": "Table Text",
        "value": "Headline",
        "interval": "Table Text",
        "meaning": "Note",
    }
    for name, style in lines.items():
        texts = [getattr(item, name) for item in items]
        _row(table, texts, [style] * len(items), keep=name != "meaning", bold=name == "label")
    _after_table(word, "")


def _after_table(word: Any, note: str) -> None:
    """Without a paragraph between them, Word joins two tables into one."""
    paragraph = _paragraph(word, note, "Note")
    if not note:
        layout = paragraph.paragraph_format
        layout.space_before, layout.space_after, layout.line_spacing = Pt(0), Pt(0), Pt(6)


def _grid(word: Any, widths: list[float], *, rule: int) -> Any:
    """A table without rows, ruled above and below only."""
    table = word.add_table(0, len(widths))
    for column, width in zip(table.columns, widths, strict=True):
        column.width = Pt(width)
    margins = [_xml(side, w=paper.GAP * 10, type="dxa") for side in ("left", "right")]
    table._tbl.tblPr[:] = [
        _xml("tblW", w=round(sum(widths) * 20), type="dxa"),
        _xml("tblInd", w=paper.GAP * 10, type="dxa"),
        _xml("tblBorders", *(_xml(side, val="single", sz=rule) for side in ("top", "bottom"))),
        _xml("tblLayout", type="fixed"),
        _xml("tblCellMar", *margins),
    ]
    return table


def _row(
    table: Any, texts: list[str], styles: list[str], *, keep: bool, bold: bool, size: float = 9
) -> Any:
    row = table.add_row()
    row._tr.get_or_add_trPr().append(_xml("cantSplit"))
    cells = row.cells
    for cell, text, style in zip(cells, texts, styles, strict=True):
        paragraph = cell.paragraphs[0]
        _set_style(paragraph, style)
        paragraph.paragraph_format.keep_with_next = keep or None
        run = paragraph.add_run(text)
        if bold:
            run.bold = True
        if size != STYLES["Table Text"][0]:
            run.font.size = Pt(size)
    return cells


def _field(paragraph: Any, instruction: str, shown: str) -> Any:
    run = paragraph.add_run(shown)
    paragraph._p.append(_xml("fldSimple", run._r, instr=instruction))
    return run


def _xml(tag: str, *children: Any, **attributes: Any) -> Any:
    """An element of WordprocessingML for which python-docx has no method."""
    named = {qn(f"w:{name}"): str(value) for name, value in attributes.items()}
    element = OxmlElement(f"w:{tag}", named)
    element.extend(children)
    return element
