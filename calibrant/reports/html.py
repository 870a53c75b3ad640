"""Write a report as HTML: for the site, as a file that needs nothing else, or for a notebook."""

import json
from functools import cache
from importlib import resources

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from calibrant.reports import images
from calibrant.reports.structure import DISCLAIMER, Report, printable


def fragment(report: Report) -> str:
    """The body, for a page that has its own heading and draws each chart from `data-spec`."""
    return _templates().get_template("body.html").render(report=report, static=False, unfold=False)


def document(report: Report) -> bytes:
    """A whole page with its styles and charts inside, and no script."""
    page = _templates().get_template("page.html")
    return page.render(
        report=report, static=True, unfold=True, styles=_styles(), disclaimer=DISCLAIMER
    ).encode()


def notebook(report: Report) -> str:
    """A cell's output, in the notebook's colours, with the detail folded away."""
    output = _templates().get_template("notebook.html")
    return output.render(
        report=printable(report), static=True, unfold=False, styles=_styles("notebook.css")
    )


def _styles(*more: str) -> Markup:
    assets, names = resources.files("calibrant.reports") / "assets", ["theme.css", "report.css"]
    return Markup("".join((assets / name).read_text(encoding="utf-8") for name in [*names, *more]))


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("calibrant.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "kind": lambda block: type(block).__name__,
        "json": lambda spec: json.dumps(spec, separators=(",", ":")),
        "svg": lambda chart: Markup(images.svg(chart)),
    }
    return environment
