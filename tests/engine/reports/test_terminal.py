"""Reports and progress on a terminal."""

import io
import re
import sys
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.console import Console

from calibrant.reports import progress, terminal
from calibrant.reports.structure import Figure, Figures, Report, Section, Table


def shown(block, width=80):
    console = Console(file=io.StringIO(), width=width)
    terminal.show(Report("Title", "Subtitle", [Section("", [block])]), console)
    return console.file.getvalue()


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(st.floats(-999, 999), min_size=1, max_size=9), st.integers(0, 5), st.integers(50, 130)
)
def test_no_number_or_word_is_broken_at_any_width(numbers, places, width):
    figures = [f"{number:.{places}f}".replace("-", "−") for number in numbers]
    row = ["Brock model [brock-2013-2b]", *(f"{n} ({n} to {n})" for n in figures), "Cannot tell"]
    table = Table("Fit", ["Model", *["Sensitivity"] * len(figures), "Finding"], [row], prose=1)
    text = shown(table, width)
    assert max(map(len, text.splitlines())) <= width
    found = re.findall(r"−?[\d.]+", text.replace("[brock-2013-2b]", ""))
    assert sorted(found) == sorted(figures * 3)
    assert text.count("Sensitivity") == len(figures)
    assert text.count("[brock-2013-2b]") == text.count("Fit") == text.count("continued") + 1


def test_units_and_notes_are_shown():
    figure = Figure("Risk difference", "50", "15 to 85", "Events in 1,000 patients")
    assert "Events in 1,000 patients" in shown(Figures([figure]))
    assert "Allows for clusters." in shown(Table("T", ["A"], [["x"]], "Allows for clusters."))


class Screen(io.StringIO):
    """A terminal that tells when a step has been drawn on it."""

    def __init__(self):
        super().__init__()
        self.drawn = threading.Event()

    def isatty(self):
        return True

    def write(self, text):
        if "[b]Fitting" in text:
            self.drawn.set()
        return super().write(text)


@pytest.fixture
def screen(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress, "DELAY", 0)
    return Screen()


def test_slow_work_shows_a_bar_and_a_failure_gives_the_cursor_back(screen, monkeypatch):
    @progress.shows_progress
    def work(progress):
        progress(0.4, "[b]Fitting")
        assert screen.drawn.wait(20)
        raise KeyboardInterrupt

    monkeypatch.setattr(sys, "stderr", screen)
    with pytest.raises(KeyboardInterrupt):
        work()
    assert "40%" in screen.getvalue()
    assert screen.getvalue().rindex("\x1b[?25h") > screen.getvalue().rindex("\x1b[?25l")
    assert sys.stderr is screen


def test_quick_work_shows_no_bar(screen, monkeypatch):
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(progress, "DELAY", 60)
    assert progress.shows_progress(lambda progress: progress(1, "Fitting") or 7)() == 7
    assert not screen.getvalue()


def test_a_callers_own_progress_replaces_the_bar(screen, monkeypatch):
    monkeypatch.setattr(sys, "stderr", screen)
    assert progress.shows_progress(lambda progress: progress)(progress=print) is print
    assert not screen.getvalue()
