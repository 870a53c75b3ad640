"""The `calibrant` command."""

import atexit
import gc
import sys
from importlib import import_module
from typing import Annotated

import typer

from calibrant import __version__
from calibrant.errors import InputError

COMMANDS = {
    "models": ("models", "What is in the catalog?"),
    "predict": ("validation", "What is each patient's risk?"),
    "validate": ("validation", "Does a model work for these patients?"),
    "compare": ("comparison", "Which model is best here?"),
    "explain": ("transport", "Why does it differ here, and for whom, where and when?"),
    "update": ("updating", "What is the smallest change that would repair it?"),
    "extend": ("updating", "Does a new predictor add to it?"),
    "adjust": ("updating", "How would our prevalence alone correct it?"),
    "develop": ("development", "Would a model of our own do better?"),
    "impact": ("impact", "What would change if we acted on it?"),
    "impact-study": ("impact", "What did change when it was used?"),
    "pool": ("pooling", "What do all its validations say?"),
    "sample-size": ("sample_size", "How many patients are needed?"),
}
"""Each command's module and the question that it answers."""


def main(arguments: list[str] | None = None) -> None:
    """Run a command. Bad input ends with a message and status 2."""
    if arguments is None:
        arguments = sys.argv[1:]
        gc.set_threshold(200_000)  # Importing makes many objects and no garbage.
        atexit.register(gc.freeze)  # Nor need they be searched for any at the end.
    try:
        _application(arguments[:1])(arguments, prog_name="calibrant")
    except InputError as error:
        message = "".join(c if c.isprintable() or c == "\n" else " " for c in str(error))
        typer.echo(f"Error: {message}", err=True)
        sys.exit(2)


def _application(wanted: list[str]) -> typer.Typer:
    """Only the wanted command is imported; the others are there to be listed."""
    # A pretty traceback's local variables would be patients' values.
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_calibrant)
    for name, (module, question) in COMMANDS.items():
        if name in wanted:
            app.command(name)(
                getattr(import_module(f"{__name__}.{module}"), name.replace("-", "_"))
            )
        else:
            app.command(name, short_help=question)(_misplaced)
    return app


def _misplaced() -> None:
    raise InputError("Write the command first, straight after 'calibrant'.")


def _version(asked: bool) -> None:
    if asked:
        typer.echo(f"calibrant {__version__}")
        raise typer.Exit


def _calibrant(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, help="Print the version.")
    ] = False,
) -> None:
    """Find out whether a published clinical prediction model works for your patients."""
