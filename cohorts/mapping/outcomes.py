"""What the mapping screen asks of a time to an event, and of a measured outcome."""

from calibrant.cohorts.suggestions import LevelMatch, OutcomeSuggestion
from calibrant.cohorts.text import fold
from calibrant.cohorts.times import heading_unit
from calibrant.equations import Model
from calibrant.equations.fields import TIME_UNITS
from cohorts.contents import Contents
from cohorts.mapping.answers import ENDING, Answers, field_name
from cohorts.mapping.controls import Control, same
from cohorts.mapping.rows import CHOOSE, TWO_VALUED, Row, outcome_row

ENDINGS = [("censored", "Follow-up ended (censored)"), ("competing", "A competing event")]


def any_outcome_row(
    model: Model, found: OutcomeSuggestion, answers: Answers, columns: list[str]
) -> Row:
    row = outcome_row(model, found, answers, columns)
    if model.outcome.type == "continuous":
        _as_measurement(row, model, found, answers)
    elif answers.get("time") or model.outcome.type == "time-to-event":
        row.expects = "A column that says how follow-up ended"
        _rename_candidates(row)
        _add_endings(row, found, answers)
    return row


def _rename_candidates(row: Row) -> None:
    groups = row.controls[0].groups
    row.controls[0].groups = {
        "Likely columns" if name == TWO_VALUED else name: group for name, group in groups.items()
    }


def _as_measurement(row: Row, model: Model, found: OutcomeSuggestion, answers: Answers) -> None:
    unit, column = model.outcome.unit, answers.get("outcome")
    row.expects, row.controls = "A number" + f" ({unit})" * bool(unit), row.controls[:1]
    _rename_candidates(row)
    if not column:
        row.problem = "Choose the column that holds the measurement."
    elif found.units:
        options = [("", f"{found.unit or unit}, unless stated"), *same(found.units)]
        name, stated = field_name("unit", column), answers.get("unit", column)
        row.controls.append(Control(name, "Recorded in", stated, "select", {"": options}))


def _add_endings(row: Row, found: OutcomeSuggestion, answers: Answers) -> None:
    """Where there are more values than the event and one other, ask what each means."""
    if not (found.profile and answers.get("time") and (event := row.controls[-1].value)):
        return
    column = answers.get("outcome")
    stated = answers.under(ENDING, column)
    others = [count for count in found.profile.commonest if count.value != event]
    if len(others) < 2 and not stated:
        return
    for count in others:
        chosen = stated.get(fold(count.value), "")
        implied = not (chosen or found.problem)
        options = [("", ENDINGS[0][1]), ENDINGS[1]] if implied else [CHOOSE, *ENDINGS]
        name = field_name(ENDING, column, fold(count.value))
        match = LevelMatch(
            value=count.value, rows=count.rows, level=chosen or ("censored" if implied else None)
        )
        row.levels.append((match, Control(name, count.value, chosen, "select", {"": options})))
    if found.setting == "competing":
        row.problem = (
            "Say what each other value means. After a competing event, such as death from "
            "another cause, the outcome can no longer happen."
        )


def may_be_timed(model: Model) -> bool:
    risks = model.outcome.type != "continuous"
    return risks and bool(model.horizons or model.supplied or model.ranks_only)


def time_controls(
    model: Model, contents: Contents, answers: Answers, columns: list[str], problems: dict[str, str]
) -> list[Control]:
    """The follow-up time and, once it is chosen, its unit or start and the horizon."""

    def select(name: str, label: str, options: list[tuple[str, str]], help: str = "") -> Control:
        problem = problems.pop(name, "")
        return Control(
            name, label, answers.get(name), "select", {"": options}, help, problem=problem
        )

    help = "The time, or the date, of the event or else of last contact."
    controls = [
        select("time", "Follow-up time", [("", "The same for everyone"), *same(columns)], help)
    ]
    if not (column := answers.get("time")):
        return controls
    dates = [one.name for one in contents.profile if one.kind == "date"]
    if column in dates or answers.get("start") or "start" in problems:
        offered = [name for name in [*dates, *answers.derived] if name != column]
        controls.append(select("start", "Date when follow-up began", [CHOOSE, *same(offered)]))
    else:
        named = heading_unit(column)
        first = ("", f"{named}s, as the heading says") if named else CHOOSE
        units = {"": [first, *((unit, f"{unit}s") for unit in TIME_UNITS)]}
        name, stated = field_name("unit", column), answers.get("unit", column)
        problem = problems.pop("units", "")
        controls.append(Control(name, "Recorded in", stated, "select", units, problem=problem))
    help = "The time by which risks are judged."
    if model.horizons and not model.ranks_only:
        others = [str(horizon) for horizon in model.horizons if horizon != model.outcome.horizon]
        own = str(model.outcome.horizon)
        options = [(own if answers.get("horizon") == own else "", own), *same(others)]
        return [*controls, select("horizon", "Horizon", options, help)]
    horizon = Control("horizon", "Horizon", answers.get("horizon"), help=f"{help} Such as: 5 years")
    horizon.problem = problems.pop("horizon", "")
    return [*controls, horizon]
