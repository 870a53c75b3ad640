"""Checks on a filter or a derived column, whose names stand for a cohort's columns."""

import numpy as np

from calibrant.arrays import Floats
from calibrant.cohorts.text import fold, quote
from calibrant.equations.operations import DATE_FUNCTIONS
from calibrant.equations.predictors import YES_OR_NO
from calibrant.equations.syntax import COMPARISONS, Node
from calibrant.errors import InputError


def compared_with_text(node: Node) -> str | None:
    names = [arg.value for arg in node.args if arg.op == "name"]
    texts = [arg for arg in node.args if arg.op == "text"]
    return names[0] if node.op in ("==", "!=", "in") and names and texts else None


def plain_yes_or_no(node: Node, levels: dict[str, list[str]]) -> Node:
    """Let `smoker == "Y"` find the yes of a yes/no column."""
    if levels.get(compared_with_text(node) or "") != ["no", "yes"]:
        return node
    return node._replace(
        args=tuple(
            arg._replace(value="yes" if YES_OR_NO[fold(arg.value)] else "no")
            if arg.op == "text" and fold(arg.value) in YES_OR_NO
            else arg
            for arg in node.args
        )
    )


def check_conditions(tree: Node, values: dict[str, Floats]) -> None:
    """`not smoker` means nothing if smokers are coded 1 and 2."""
    for node in tree.walk():
        for arg in node.args if node.op in ("and", "or", "not") else ():
            if arg.op == "name" and not are_flags(values[arg.value]):
                raise InputError(
                    f"{quote(arg.value)} is not a yes/no column. Compare it with a value."
                )


def are_flags(values: Floats) -> bool:
    return bool(((values == 0) | (values == 1) | np.isnan(values)).all())


def check_dates(node: Node, dates: set[str]) -> bool:
    """Whether the node is a date. `seen >= 2019` would compare days with a year, so it fails."""
    if node.op in ("name", "date"):
        return node.op == "date" or node.value in dates
    args = [check_dates(arg, dates) for arg in node.args]
    if node.op in DATE_FUNCTIONS and not all(args):
        raise InputError(
            f"{node.op}() needs dates, and was given something else. If a column holds a "
            "spreadsheet's day numbers, format it as dates and save it again."
        )
    if node.op in (*COMPARISONS, "in") and any(args) and not all(args):
        raise InputError(
            "A date can only be compared with a date. "
            'Write seen >= date("2019-01-31") or year(seen) >= 2019.'
        )
    if node.op == "-" and all(args):
        return False
    return any(args) and node.op not in (*COMPARISONS, *DATE_FUNCTIONS, "in", "missing")
