"""Show how long work is going, in a notebook or on a terminal."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import wraps
from html import escape
from typing import ParamSpec, TypeVar

from calibrant.progress import Progress, silent

DELAY, PAUSE = 0.5, 0.2
"""Seconds before the bar appears, and between drawings."""
Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")


def shows_progress(verb: Callable[Arguments, Answer]) -> Callable[Arguments, Answer]:
    """Give a function a bar as its `progress`, unless the caller gives their own."""

    @wraps(verb)
    def run(*arguments: Arguments.args, **settings: Arguments.kwargs) -> Answer:
        if "progress" in settings:
            return verb(*arguments, **settings)
        with progress_bar() as progress:
            settings["progress"] = progress
            return verb(*arguments, **settings)

    return run


@contextmanager
def progress_bar(first_step: str = "Starting") -> Iterator[Progress]:
    """A bar that appears if the work is slow and someone is watching, and is gone when it ends.

    Until some share is done, it shows only that the work goes on.
    """
    if not (screen := _screen()):
        yield silent
        return
    latest, ended = (0.0, first_step), threading.Event()

    def note(share: float, step: str) -> None:
        nonlocal latest
        latest = share, step

    def keep_drawing() -> None:
        if not ended.wait(DELAY):
            with screen() as draw:
                draw(*latest)
                while not ended.wait(PAUSE):
                    draw(*latest)

    drawing = threading.Thread(target=keep_drawing, daemon=True)
    drawing.start()
    try:
        yield note
    finally:
        ended.set()
        drawing.join()


def _screen() -> Callable[[], AbstractContextManager[Progress]] | None:
    ipython = sys.modules.get("IPython")
    if ipython and hasattr(ipython.get_ipython(), "kernel"):
        return _notebook
    return _terminal if sys.stderr and sys.stderr.isatty() else None


@contextmanager
def _notebook() -> Iterator[Progress]:
    """Plain HTML, since Rich and tqdm need ipywidgets here."""
    from IPython.display import display

    output = display({"text/plain": ""}, raw=True, display_id=True)

    def draw(share: float, step: str) -> None:
        value, done = (f' value="{share:.3f}"', f"{share:.0%} ") if share else ("", "")
        bar = f"<progress{value}></progress> {done}{escape(step)}"
        output.update({"text/html": bar}, raw=True)

    yield draw
    output.update({"text/plain": ""}, raw=True)


@contextmanager
def _terminal() -> Iterator[Progress]:
    from rich import console, progress

    with progress.Progress(
        progress.SpinnerColumn(),
        progress.BarColumn(20),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}", markup=False),
        console=console.Console(stderr=True),
        transient=True,
        auto_refresh=False,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task("", total=None)
        yield lambda share, step: bar.update(
            task, total=1 if share else None, completed=share, description=step, refresh=True
        )
