"""The report on a new model: the verdict, then Steyerberg's seven steps in order."""

from calibrant.analyses.development.result import DevelopmentResult
from calibrant.reports.command import COHORT
from calibrant.reports.development import building, judging, presenting
from calibrant.reports.development.methods import methods, tripod_answers
from calibrant.reports.glossary import headline
from calibrant.reports.patients import patients, subtitle
from calibrant.reports.record import record
from calibrant.reports.structure import Block, Report, Section, Text, Verdict

__all__ = ["command_arguments", "report", "tripod_answers"]

VERDICTS = {
    "not usable": Verdict("This model is not usable", "bad"),
    "provisional": Verdict("A provisional model", "warn"),
    "ready to validate": Verdict("Ready to validate on other patients", "good"),
}


def report(result: DevelopmentResult) -> Report:
    sections = [
        Section("", _answer(result)),
        Section("Was it worth building?", judging.rivals(result)),
        Section("1. The question and the data", building.data(result)),
        Section("2. Coding", building.coding(result)),
        Section("3. Specification", building.specification(result)),
        Section("4. Estimation", building.estimation(result)),
        Section("Checks of the model's assumptions", building.checks(result), folded=True),
        Section("5. Performance", judging.performance(result)),
        Section("Apparent performance in detail", judging.detail(result), folded=True),
        Section("6. Internal validation", judging.validation(result)),
        Section("Stability", judging.stability(result)),
        Section("7. Presentation", presenting.blocks(result)),
        patients(result, result.characteristics),
        record(result, methods(result)),
    ]
    return Report(f"Model development: {result.model.name}", subtitle(result), sections)


def _answer(result: DevelopmentResult) -> list[Block]:
    return [
        VERDICTS[result.verdict],
        Text(result.summary, "lede"),
        headline(result.measures, result.assessment.measures),
        Text("These figures are corrected for optimism.", "note"),
        *(Text(caution, "caution") for caution in result.cautions),
    ]


def command_arguments(result: DevelopmentResult) -> list[str]:
    return [COHORT]
