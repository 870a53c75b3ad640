"""Charts as images, drawn without a browser or a network.

vl-convert hangs in a process that was forked after its parent drew a chart, so it is started only
here, on demand: never while a job worker is preloading.
"""

import io
import json
import re
import struct
import zipfile
import zlib
from dataclasses import dataclass
from typing import Self

from calibrant.errors import InputError
from calibrant.reports.charts import HOVER
from calibrant.reports.structure import Chart, Report, Spec, printable

WIDTH, WIDE = 460, 940
PRINT_WIDE, PRINT_HALF = 670, 335
"""On paper a pixel is 0.72 pt, so these are 17 cm and half of that, and labels are near 9 pt."""
POINTS_PER_PIXEL, DPI = 0.72, 300
_USUAL_HEIGHT, _SQUARE_HALF = 340, 265
_PNG_HEADER = 33
_CLIP = re.compile(r'<(?:clipPath id="|g [^<>]*clip-path="url\(#)')
_RASTER = b"""
#set page(width: auto, height: auto, margin: 0pt)
#image(bytes(json(bytes(sys.inputs.image))), width: float(sys.inputs.width) * 1pt)
"""


def sized(chart: Chart, width: int | None = None) -> Spec:
    return chart.spec | {"width": width or (WIDE if chart.wide else WIDTH)}


def svg(chart: Chart) -> str:
    """For a page, in whose colours it is shown.

    Vega numbers its clipping paths afresh in each process, and a notebook may hold charts from several.
    """
    drawn = _svg(sized(chart), "transparent")
    return _CLIP.sub(rf"\g<0>{zlib.crc32(drawn.encode()):x}-", drawn)


def _svg(spec: Spec, background: str) -> str:
    import vl_convert

    seen = [layer for layer in spec["layer"] if not _only_for_tooltips(layer)]
    spec = printable(spec | {"layer": seen, "background": background})
    return vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])


def _only_for_tooltips(layer: Spec) -> bool:
    return HOVER.items() <= layer.get("mark", {}).items()


@dataclass(frozen=True)
class Drawing:
    """A chart on white, for paper. Its size is in points."""

    svg: str
    width: float
    height: float

    @classmethod
    def of(cls, chart: Chart, *, half: bool = False) -> Self:
        spec = sized(chart, PRINT_HALF if half else PRINT_WIDE if chart.wide else WIDTH)
        if half and spec.get("height") == _USUAL_HEIGHT:
            spec = spec | {"height": _SQUARE_HALF}
        drawn = _svg(spec, "white")
        size = re.findall(r' (?:width|height)="([\d.]+)"', drawn[: drawn.index(">")])
        return cls(drawn, *(float(pixels) * POINTS_PER_PIXEL for pixels in size))

    def width_within(self, width: float, height: float) -> float:
        return min(self.width, width, self.width * height / self.height)

    def pdf(self) -> bytes:
        """Vector, with vl-convert's own font inside, so that it needs none from the machine."""
        import vl_convert

        return vl_convert.svg_to_pdf(self.svg)

    def png(self) -> bytes:
        """Typst makes it five times faster than vl-convert, but does not record the resolution."""
        import typst

        inputs = {"image": json.dumps(list(self.pdf())), "width": str(self.width)}
        fonts = typst.Fonts(include_system_fonts=False, include_embedded_fonts=False)
        image = typst.compile(_RASTER, format="png", ppi=DPI, font_paths=fonts, sys_inputs=inputs)
        per_metre = round(DPI / 0.0254)
        chunk = b"pHYs" + struct.pack(">IIB", per_metre, per_metre, 1)
        resolution = struct.pack(">I13sI", 9, chunk, zlib.crc32(chunk))
        return image[:_PNG_HEADER] + resolution + image[_PNG_HEADER:]


def document(report: Report) -> bytes:
    """A zip of every figure as SVG and PNG, numbered as in the report, with the captions."""
    if not report.charts():
        raise InputError("This report has no figures. Choose another format.")
    file, captions = io.BytesIO(), []
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, chart in enumerate(report.charts(), 1):
            name = "-".join(
                [f"figure-{number}", *re.findall("[a-z0-9]+", chart.title.lower()[:60])]
            )
            drawing = Drawing.of(chart)
            archive.writestr(f"{name}.svg", drawing.svg)
            archive.writestr(f"{name}.png", drawing.png())
            captions.append(f"Figure {number}. {chart.title}\n{chart.caption}".strip())
        archive.writestr("captions.txt", "\n\n".join([report.title, *captions]) + "\n")
    return file.getvalue()
