"""Build the report for a result, and add what every report holds."""

from collections.abc import Mapping
from dataclasses import replace
from importlib import import_module
from typing import Any

from calibrant.analyses.results import Analysed, Measure, Result
from calibrant.reports.checklist import checklist
from calibrant.reports.command import reproduction
from calibrant.reports.patients import patients
from calibrant.reports.record import METHODS
from calibrant.reports.structure import Report


def build_report(result: Analysed) -> Report:
    """Each analysis has a module of its name in this package, with a function `report`.

    Its empty sections are left out. The module may also have `command_arguments` (see
    `command`) and `tripod_answers` (`checklist`).
    """
    module = import_module(f"calibrant.reports.{result.analysis}")
    report = module.report(result)
    report = replace(report, sections=[section for section in report.sections if section.blocks])
    report = _with_patients(report, result)
    arguments = module.command_arguments(result) if hasattr(module, "command_arguments") else None
    answers = module.tripod_answers(result) if hasattr(module, "tripod_answers") else {}
    added = [reproduction(result, arguments), checklist(result, report, answers)]
    rows = estimates(getattr(result, "measures", None) or {})
    return replace(report, sections=[*report.sections, *added], estimates=rows)


def _with_patients(report: Report, result: Analysed) -> Report:
    if not isinstance(result, Result) or any(t.title == "Patient flow" for t in report.tables()):
        return report
    section = patients(result, getattr(result, "characteristics", ()))
    sections = sorted([*report.sections, section], key=lambda one: one.title == METHODS)
    return replace(report, sections=sections)


def estimates(measures: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [
        {"measure": name, **measure.model_dump()}
        for name, measure in measures.items()
        if isinstance(measure, Measure)
    ]
