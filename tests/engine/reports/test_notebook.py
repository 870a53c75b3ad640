"""What Python shows of results, bundles, models and progress."""

import re
import sys
import threading
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

import calibrant
from calibrant.cohorts import samples
from calibrant.reports import build_report, html, progress
from calibrant.reports.display import report_of
from tests.engine.reports.test_formats import line_chart
from tests.engine.reports.test_formats import report_of as made_up
from tests.site.live import browser  # noqa: F401

NODULES = samples()[0].path
HOST = """
<style>body { color: %s; font-family: monospace } .cell td { text-align: center; padding: 3px }</style>
<div class="cell"><div id="own"><h1>A</h1><p>B</p><details><summary>C</summary></details>
<table><tr><th>D</th><td class="number">1</td></tr></table></div><div id="output"></div></div>
"""
STYLES = """[document.documentElement, document.body, ...document.querySelectorAll("#own *")].map(node =>
    [...getComputedStyle(node)].filter(name => !/size$|height|origin/.test(name) || name == "font-size")
        .map(name => getComputedStyle(node).getPropertyValue(name)))"""


@pytest.fixture(scope="module")
def result():
    return calibrant.validate("mayo-1997", NODULES, outcome="cancer")


@pytest.mark.parametrize("ink", ["rgb(10, 10, 10)", "rgb(250, 250, 250)"])
def test_a_report_takes_the_notebooks_colours_and_restyles_nothing(browser, result, ink):  # noqa: F811
    with browser.new_page() as page:
        page.set_content(HOST % ink)
        before = page.evaluate(STYLES)
        output = page.locator("#output")
        output.evaluate("(node, text) => node.innerHTML = text", result._repr_html_())
        assert page.evaluate(STYLES) == before
        title, cell = (output.locator(part).first for part in (".role-axis-title text", "td"))
        assert title.evaluate("node => getComputedStyle(node).fill") in (ink, "currentcolor")
        assert cell.evaluate("node => getComputedStyle(node).color") == ink
        assert cell.evaluate("node => getComputedStyle(node).textAlign") == "right"
        assert output.locator("svg:visible").count() == len(build_report(result).charts())
        assert output.locator("details").count() > output.locator("details[open]").count() == 0


def test_charts_from_two_sessions_do_not_share_clipping_paths(monkeypatch):
    """Each new process starts again from `clip1`."""
    drawn = '<svg><clipPath id="clip1"/><g a="" clip-path="url(#clip1)"><text>%s</text></g></svg>'
    names = []
    for text in ('clip-path="url(#clip1)"', "another"):
        monkeypatch.setattr("vl_convert.vegalite_to_svg", lambda *_, text=text, **__: drawn % text)
        shown = html.notebook(made_up(line_chart()))
        names += re.findall('clipPath id="(.*?)"', shown)
        assert f'<g a="" clip-path="url(#{names[-1]})"><text>{text}<' in shown
    assert len(set(names)) == 2


def test_a_bundle_shows_what_limits_it(result):
    assert "modified" not in html.notebook(report_of(calibrant.bundle(result)))
    fixed = calibrant.validate("mayo-1997", NODULES, outcome="cancer", fixed={"upper_lobe": "no"})
    assert "The model was modified" in html.notebook(report_of(calibrant.bundle(fixed)))


def test_a_slow_call_shows_a_bar_and_then_removes_it(monkeypatch):
    shown, drawn = [], threading.Event()

    def update(content, raw):
        shown.append(content)
        if "40%" in str(content):
            drawn.set()

    shell = SimpleNamespace(kernel=None)
    display = SimpleNamespace(display=lambda *_, **__: SimpleNamespace(update=update))
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: shell))
    monkeypatch.setitem(sys.modules, "IPython.display", display)
    monkeypatch.setattr(progress, "DELAY", 0)
    with progress.progress_bar() as note:
        note(0.4, "<b>")
        assert drawn.wait(20)
    assert shown[-2:] == [
        {"text/html": '<progress value="0.400"></progress> 40% &lt;b&gt;'},
        {"text/plain": ""},
    ]


def test_everything_has_one_line_of_text_a_table_and_a_data_frame(result):
    bundle, model = calibrant.bundle(result), calibrant.load_model("mayo-1997")
    for shown in (result, bundle, model):
        assert str(shown) == repr(shown)
        assert re.fullmatch("<.{0,40}Mayo Clinic.{0,110}>", repr(shown))
        assert "<table" in shown._repr_html_()
    c = bundle.measures["c_statistic"].estimate
    assert bundle.to_frame().loc["c_statistic", "estimate"] == c
    assert model.to_frame().Name.tolist() == list(model.inputs)


def test_the_catalog_is_a_list_and_a_table():
    models = calibrant.models()
    assert models.to_frame().index.tolist() == [model.id for model in models]
    assert models._repr_html_().count("</tr>") > len(models)


def test_a_verb_reports_to_the_bar_without_being_asked(monkeypatch):
    shares = []
    bar = nullcontext(lambda share, step: shares.append(share))
    monkeypatch.setattr(progress, "progress_bar", lambda: bar)
    calibrant.update("mayo-1997", NODULES, outcome="cancer", bootstraps=50)
    assert shares == sorted(shares)
    assert len(set(shares)) > 3
