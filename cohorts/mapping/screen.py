"""Everything that the mapping screen shows, from the answers and what came of trying them."""

from collections.abc import Collection
from dataclasses import dataclass

from cohorts.contents import Contents
from cohorts.mapping.answers import Answers, field_name
from cohorts.mapping.check import Check
from cohorts.mapping.controls import Control, Options, same
from cohorts.mapping.needs import Needs
from cohorts.mapping.outcomes import any_outcome_row, may_be_timed, time_controls
from cohorts.mapping.rows import FORMULA_HELP, Row, predictor_row

DESIGNS = [
    ("cohort", "Cohort: included whatever their outcome"),
    ("case-control", "Case-control: chosen by their outcome"),
]
MISSING_METHODS = [("impute", "Impute them (recommended)"), ("drop", "Leave those rows out")]
DATE_ORDERS = [("", "Not needed"), ("day-first", "3 April"), ("month-first", "4 March")]
DECIMAL_MARKS = [
    ("", "Not stated"),
    ("point", "Point: 1.500 is one and a half"),
    ("comma", "Comma: 1,500 is one and a half"),
]


@dataclass
class Section:
    """Settings that stay folded away until one is used or needed."""

    key: str
    title: str
    controls: list[Control]
    open: bool
    choices_label: str = ""
    choices: tuple[Control, ...] = ()


class Screen:
    excerpt_rows: int | None = None
    """How many rows the answers were tried on, if not on all."""

    def __init__(
        self,
        needs: Needs,
        contents: Contents,
        answers: Answers,
        check: Check,
        without: Collection[str],
    ) -> None:
        self.models, self.contents = needs.models, contents
        self.answers, self.check = answers, check
        self.without, self.unplaced = without, dict(check.problems)
        self.columns = list(dict.fromkeys([*answers.derived, *contents.columns]))
        found, owners = check.suggestions, needs.inputs
        self.outcome = any_outcome_row(needs.first, found.outcome, answers, self.columns)
        if not (needs.models or answers.get("time")):
            self.outcome.expects = "Yes or no, or a measurement"
        self.predictors = [
            predictor_row(owners[one.name], one, answers, self.columns) for one in found.predictors
        ]
        timed = "time" not in without and (may_be_timed(needs.first) or answers.get("time"))
        self.study: list[Control] = []
        if timed:
            self.study += time_controls(needs.first, contents, answers, self.columns, self.unplaced)
        self.study += self._offered(self._study())
        sections = (self._patients(), self._codes(), self._gaps())
        self.sections = [section for section in sections if section.controls]
        elsewhere = {control.name for section in self.sections for control in section.controls}
        for row in self.rows:
            row.remedy = place if (place := self._place(row)) in elsewhere else ""

    @property
    def rows(self) -> list[Row]:
        return [self.outcome, *self.predictors]

    @property
    def to_settle(self) -> list[tuple[str, str]]:
        """The id and the name of each thing that stands in the way."""
        controls = [*self.study, *(c for section in self.sections for c in section.controls)]
        rows = [(row.controls[0].name, row.label) for row in self.rows if row.problem]
        settings = [(control.name, control.label) for control in controls if control.problem]
        return rows + settings + [("flow", problem) for problem in self.unplaced.values()]

    def _place(self, row: Row) -> str:
        if row.remedy == "decimal_marks" and row.profile:
            return field_name("mark", row.profile.name)
        return row.remedy if row.problem and row.remedy != "derive" else ""

    def _control(
        self, name: str, label: str, options: Options | None = None, **more: str
    ) -> Control:
        value = self.answers.get(name) or (options[0][0] if options else "")
        control = Control(name, label, value, problem=self.unplaced.pop(name, ""), **more)  # type: ignore[arg-type]
        if options:
            control.kind, control.groups = "select", {"": options}
        return control

    def _column(self, name: str, label: str, help: str, found: str | None = None) -> Control:
        unstated = f"{found}, whose values repeat" if found else "None"
        return self._control(name, label, [("", unstated), *same(self.columns)], help=help)

    def _offered(self, controls: list[Control]) -> list[Control]:
        for control in controls:
            if control.name in self.without and control.problem:
                self.unplaced[control.name] = control.problem
        return [control for control in controls if control.name not in self.without]

    def _section(self, key: str, title: str, controls: list[Control]) -> Section:
        controls = self._offered(controls)
        defaults = ("", MISSING_METHODS[0][0])
        wanted = {self._place(row) for row in self.rows}
        used = any(c.value not in defaults or c.problem or c.name in wanted for c in controls)
        return Section(key, title, controls, used)

    def _study(self) -> list[Control]:
        controls = [self._control("design", "How patients were selected", DESIGNS)]
        if self.answers.get("design") == "case-control":
            help = (
                "Such as 5%. Without this or sampling weights, only the model's ranking is judged."
            )
            controls.append(self._control("prevalence", "Prevalence in the population", help=help))
        horizon = next(filter(None, (model.outcome.horizon for model in self.models)), None)
        if (horizon or self.answers.get("follow_up")) and not self.answers.get("time"):
            help = "The time over which every patient's outcome was counted."
            help += f" The model predicts over {horizon}." if horizon else ""
            controls.append(self._control("follow_up", "Follow-up", help=help))
        return controls

    def _patients(self) -> Section:
        controls = [
            self._control(
                "filter",
                "Only rows where",
                help='Such as: clinic == "surgical" and year(seen) >= 2019',
            ),
            self._column(
                "patient",
                "Patient identifier",
                "If a patient can have several rows.",
                self.contents.repeated_identifier,
            ),
            self._column("weight", "Sampling weights", "How many patients each row stands for."),
        ]
        not_for = dict.fromkeys(reason for model in self.models for reason in model.not_for)
        if not_for or self.answers.get("include_ineligible"):
            label = "Include patients whom the model is not for"
            help = f"{'; '.join(not_for)}."
            controls.append(self._control("include_ineligible", label, kind="check", help=help))
        return self._section("patients", "Filter rows, repeated patients and weights", controls)

    def _codes(self) -> Section:
        controls = [
            self._control("missing_codes", "Codes that mean missing", help="Such as: -99, unknown"),
            self._control("date_order", "The date 03/04/2019 means", DATE_ORDERS),
            *self._decimal_marks(),
            self._control(
                "missing_in",
                "Codes that mean missing in one column",
                kind="lines",
                help="One column to a line, such as: age = 0, 999",
            ),
            self._control(
                "derive",
                "New columns",
                kind="lines",
                help=f"One to a line, such as: advanced = stage >= 3. {FORMULA_HELP}",
            ),
        ]
        return self._section("codes", "Missing-value codes, dates and new columns", controls)

    def _decimal_marks(self) -> list[Control]:
        stated = self.answers.under("mark")
        doubtful = [p.name for p in self.contents.profile if p.kind == "number" and p.problem]
        return [
            Control(
                field_name("mark", column),
                f"Decimal mark in {column}",
                stated.get(column, ""),
                "select",
                {"": DECIMAL_MARKS},
            )
            for column in dict.fromkeys([*stated, *doubtful])
        ]

    def _gaps(self) -> Section:
        method = self._control("missing", "Where a predictor is missing", MISSING_METHODS)
        section = self._section("gaps", "Missing predictors", [method])
        if method.value == "impute" and "auxiliary" not in self.without:
            chosen = self.answers.under("auxiliary")
            used = {row.profile.name for row in self.rows if row.profile} | {self.contents.patient}
            section.open |= bool(chosen)
            section.choices_label = "Other columns that could help to impute them"
            section.choices = tuple(
                Control(field_name("auxiliary", column), column, chosen.get(column, ""), "check")
                for column in dict.fromkeys([*(c for c in self.columns if c not in used), *chosen])
            )
        return section
