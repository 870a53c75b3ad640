"""The outcome and each predictor: what the model means by it, beside what the cohort holds."""

from dataclasses import dataclass, field

from django.utils.text import capfirst

from calibrant.cohorts import ColumnProfile
from calibrant.cohorts.levels import MISSING
from calibrant.cohorts.suggestions import LevelMatch, OutcomeSuggestion, PredictorSuggestion
from calibrant.cohorts.text import fold
from calibrant.equations import Model, Predictor
from cohorts.mapping.answers import CHOSEN, FIXED, FORMULA, FOUND, Answers, field_name
from cohorts.mapping.controls import Control, Options, same

CHOOSE = ("", "Choose…")
TWO_VALUED = "Columns with two values"
FORMULA_HELP = (
    "Use column names, with backticks around any that hold spaces: "
    '`Weight kg` / (height / 100) ^ 2, years_between(born, seen), lobe == "upper".'
)


@dataclass
class Row:
    key: str
    label: str
    definition: str
    expects: str
    controls: list[Control]
    profile: ColumnProfile | None = None
    levels: list[tuple[LevelMatch, Control]] = field(default_factory=list)
    note: str = ""
    problem: str = ""
    remedy: str = ""
    """The setting, elsewhere on the screen, that would resolve the problem."""


def outcome_row(
    model: Model, found: OutcomeSuggestion, answers: Answers, columns: list[str]
) -> Row:
    column = answers.get("outcome")
    groups = {"": [CHOOSE], TWO_VALUED: same(found.candidates)}
    others = [name for name in columns if name not in found.candidates]
    groups["Other columns" if found.candidates else "Columns"] = same(others)
    row = Row(
        key="outcome",
        label="Outcome",
        definition=model.outcome.name if model.outcome.name != "the outcome" else "",
        expects="A column with two values",
        controls=[Control("outcome", "Column", column, "select", groups)],
        profile=found.profile,
        problem=found.problem or "",
        remedy=found.setting or "",
    )
    if not column:
        row.problem = "Choose the column that says who had the outcome."
    if found.profile and (values := [count.value for count in found.profile.commonest]):
        event = fold(answers.get("event", column) or found.event or "")
        chosen = next((value for value in values if fold(value) == event), event)
        options = {"": [*([] if chosen else [CHOOSE]), *same(values)]}
        label = "Value that means it happened"
        row.controls.append(Control(field_name("event", column), label, chosen, "select", options))
    return row


def predictor_row(
    model: Model, found: PredictorSuggestion, answers: Answers, columns: list[str]
) -> Row:
    name, predictor = found.name, model.inputs[found.name]
    source = answers.get("source", name)
    row = Row(
        key=f"predictor-{name}",
        label=predictor.label,
        definition=predictor.definition,
        expects=_expects(predictor),
        controls=[_source(model, found, source, columns)],
        problem=found.problem or "",
        remedy=found.setting or "",
    )
    if source == FIXED:
        row.controls.append(_fixed(predictor, found, answers.get(FIXED, name)))
        row.note = "The result will be marked as that of a modified model."
        if not answers.get(FIXED, name):
            row.problem = "Give the value to use for everyone."
    elif source == FORMULA:
        formula = answers.get(FORMULA, name)
        row.controls.append(
            Control(field_name(FORMULA, name), "Formula", formula, help=FORMULA_HELP)
        )
        row.problem = row.problem if formula else "Write the formula."
    elif source.startswith(CHOSEN) and found.column != answers.column(name):
        row.problem = f"This cohort has no column “{answers.column(name)}”. Choose another."
        return row
    elif not found.column:
        row.problem = "Choose its column, or “Not recorded” to give everyone one value."
    if found.column:
        _add_values(row, predictor, found, answers)
    return row


def _expects(predictor: Predictor) -> str:
    if predictor.type != "number":
        return "Yes or no" if predictor.type == "boolean" else " · ".join(predictor.level_names)
    unit = f" ({predictor.unit})" if predictor.unit else ""
    return f"A number{unit}" + (
        f"; {predictor.development} in the study" * bool(predictor.development)
    )


def _source(model: Model, found: PredictorSuggestion, source: str, columns: list[str]) -> Control:
    if not source or source.startswith(FOUND):
        source = FOUND + found.column if found.column else ""
    matched = source.removeprefix(FOUND) if source.startswith(FOUND) else None

    def options(names: list[str]) -> Options:
        return [((FOUND if name == matched else CHOSEN) + name, name) for name in names]

    likely = found.candidates
    other = [(FORMULA, "Calculate it from others")]
    if not model.supplied:
        other.append((FIXED, "Not recorded"))
    groups = {
        "": [] if source else [CHOOSE],
        "Likely columns": options(likely),
        "No column of its own": other,
        "Columns": options([name for name in columns if name not in likely]),
    }
    return Control(field_name("source", found.name), "Column", source, "select", groups)


def _level_options(predictor: Predictor, *, hinted: bool = True) -> Options:
    """Beside a code under a heading such as `sex`, a bare yes or no would not say which is which."""
    options = []
    for level, synonyms in predictor.level_synonyms.items():
        words = [word for word in synonyms if len(word) > 1 and " " not in word][:2]
        hint = f" ({', '.join(words)})" if words and hinted and predictor.ambiguous_in else ""
        options.append((level, capfirst(level) + hint))
    return options


def _fixed(predictor: Predictor, found: PredictorSuggestion, value: str) -> Control:
    control = Control(field_name(FIXED, found.name), "Value for everyone", value)
    if predictor.type == "number":
        control.label += f" ({predictor.unit})" if predictor.unit else ""
        if found.may_be_unrecorded:
            control.help = f"Or write “{MISSING}”: the model can do without it."
        return control
    unknown = [(MISSING, "Unknown: the model can do without it")] * found.may_be_unrecorded
    control.kind, control.groups = "select", {"": [CHOOSE, *_level_options(predictor), *unknown]}
    if value and (code := predictor.code(value)) is not None:
        control.value = predictor.level_names[int(code)]
    return control


def _add_values(
    row: Row, predictor: Predictor, found: PredictorSuggestion, answers: Answers
) -> None:
    column, row.profile = found.column or "", found.profile
    if found.units:
        stated = answers.get("unit", column)
        automatic = (
            f"{found.unit}, as the file says"
            if found.unit
            else f"{found.units[0]}, as in the model"
        )
        options = [("", "Not stated" if stated or row.remedy == "units" else automatic)]
        groups = {"": options + same(found.units)}
        row.controls.append(
            Control(field_name("unit", column), "Recorded in", stated, "select", groups)
        )
        if found.unit:
            row.note = f"Converted from {found.unit} to {predictor.unit}."
    stated_levels = answers.under("level", found.name, answers.column(found.name))
    for match in found.levels:
        name = field_name("level", found.name, column, fold(match.value))
        stated = stated_levels.pop(fold(match.value), "")
        row.levels.append((match, _level(name, predictor, match, bool(stated))))
    for cell, level in stated_levels.items():  # Not in view, perhaps because of the filter.
        name = field_name("level", found.name, column, cell)
        row.controls.append(Control(name, "", level, "hidden"))
    if row.remedy == "levels" and any(match.level is None for match in found.levels):
        row.problem = "Say what each value means. Codes are never guessed."


def _level(name: str, predictor: Predictor, match: LevelMatch, stated: bool) -> Control:
    """A level that the library matched is sent back blank, so that it stays the library's."""
    is_code = not any(map(str.isalpha, match.value)) or match.level is None
    options = [*_level_options(predictor, hinted=is_code), (MISSING, "Missing")]
    if match.level is None:
        options.insert(0, CHOOSE)
    elif not stated:
        options = [("" if level == match.level else level, label) for level, label in options]
    value = match.level if stated and match.level else ""
    return Control(name, match.value or "Empty", value, "select", {"": options})
