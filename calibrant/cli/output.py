"""Run an analysis, and give the user its result."""

import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from calibrant.files import check_destination, write_file

if TYPE_CHECKING:
    from calibrant.analyses.results import Analysed


def _file(text: str) -> Any:
    return typer.Option(metavar="FILE", help=text)


JsonOption = Annotated[bool, typer.Option("--json", help="Print the whole result as JSON.")]
ReportOption = Annotated[
    Path | None, _file("Also write a full report, in the format that the extension names.")
]
SummaryOption = Annotated[
    Path | None, _file("Also write the one-page summary, in the format that the extension names.")
]
SaveOption = Annotated[Path | None, _file("Write the new model's file.")]
SaveMappingOption = Annotated[Path | None, _file("Save the mapping, to use again with --mapping.")]
BundleOption = Annotated[
    Path | None,
    _file("Also write a bundle: rounded figures, without patient data, that can be shared."),
]


@dataclass(frozen=True)
class Output:
    """What the user asked to be printed and written."""

    as_json: bool
    report: Path | None
    summary: Path | None = None
    save: Path | None = None
    save_mapping: Path | None = None
    bundle: Path | None = None

    def deliver(self, verb: Callable[..., Any], *inputs: Any, **settings: Any) -> None:
        """Check the places, run `verb`, write the files, and only then print.

        A reader may close the pipe early. A result that cannot be shared is still shown.
        """
        self._check(inputs, settings)
        result = verb(*inputs, **settings)
        self._write(result, inputs)
        try:
            self._write_bundle(result)
        finally:
            self._show(result)
            if self.save:
                typer.echo(f"The model is saved in {self.save}.", err=True)
        if self.bundle:
            advice = "It is plain text: read it before you send it."
            typer.echo(f"Wrote the bundle {self.bundle}. {advice}", err=True)

    def _check(self, inputs: Iterable[Any], settings: dict[str, Any]) -> None:
        """Any setting may name a file. Only a saved mapping may be written over its own."""
        for path in filter(None, (self.report, self.summary)):
            from calibrant.reports.formats import format_of

            format_of(path)
        others = [value for name, value in settings.items() if name != "mapping"]
        used, mapping = _paths([*inputs, *others]), settings.get("mapping")
        for path in filter(None, (self.report, self.summary, self.save, self.bundle)):
            check_destination(path, mapping, *used)
            used.append(path)
        if self.save_mapping:
            check_destination(self.save_mapping, *used)

    def _write(self, result: Any, inputs: Iterable[Any]) -> None:
        if self.save:
            result.save(self.save, cohort=next((p.name for p in inputs if isinstance(p, Path)), ""))
        if self.save_mapping:
            result.mapping.save(self.save_mapping)
        if self.report:
            result.save_report(self.report)
        if self.summary:
            from calibrant import reports

            whole = reports.build_report(result)
            opening = [section for section in whole.sections if not section.folded]
            reports.write_report(replace(whole, sections=opening), self.summary)

    def _write_bundle(self, result: "Analysed") -> None:
        if self.bundle:
            from calibrant.analyses.disclosure import disclose

            write_file(self.bundle, disclose(result).dumps())

    def _show(self, result: "Analysed") -> None:
        if self.as_json:
            sys.stdout.buffer.write(result.model_dump_json(indent=2).encode() + b"\n")
            return
        from rich.console import Console

        from calibrant.reports import build_report, terminal

        console = Console(highlight=False, markup=False)
        terminal.show(build_report(result), console)
        hint = (
            f"The full report is in {self.report}."
            if self.report
            else "For charts and detail, add --report FILE.html."
        )
        console.print(f"\n{hint}", style="dim")


def _paths(values: Iterable[Any]) -> list[str | Path]:
    flat = (one for value in values for one in (value if isinstance(value, list) else [value]))
    return [one for one in flat if isinstance(one, str | Path)]
