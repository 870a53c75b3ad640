"""Turn a model file's equation into named steps of plain arithmetic.

Scoring, the Excel calculator and derived models all read these steps, so strata, tables, centring
and links are given their meaning here and nowhere else.
"""

import re
from collections.abc import Callable, Mapping
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Any

from calibrant.equations.checks import check_names, check_shape
from calibrant.equations.equation import RESULTS, Equation, Fill
from calibrant.equations.expressions import Expression, bind, require_names
from calibrant.equations.fields import (
    NUMBER,
    Horizon,
    LocatedError,
    located,
    plain_minus,
    read_number,
)
from calibrant.equations.model import Definition, Model
from calibrant.equations.operations import DATE_FUNCTIONS
from calibrant.equations.syntax import Node, call, name, number
from calibrant.errors import InputError

MAX_NODES = 20_000
_INVERSES = {"logit": "logistic", "cloglog": "inv_cloglog"}


def compile_model(model: Model) -> Equation:
    check_names(model)
    check_shape(model)
    compiler = _Compiler(model)
    steps = compiler.steps()
    return Equation(
        steps={step: steps[step] for step in _in_order(steps, "derived")},
        levels=compiler.levels,
        baselines=compiler.baselines(),
        fills=compiler.fills(),
        not_for=compiler.conditions("not_for"),
        outside_study=compiler.conditions("outside_study"),
    )


def _in_order(trees: Mapping[str, Node], section: str) -> list[str]:
    """The names, each after those that its tree uses."""
    try:
        order = TopologicalSorter({key: tree.names for key, tree in trees.items()}).static_order()
        return [key for key in order if key in trees]
    except CycleError as error:
        cycle = error.args[1]
        message = f"These depend on each other in a circle: {', '.join(cycle)}."
        raise LocatedError(message, section, cycle[0]) from None


def bind_to_model(model: Model, expression: str | Node, steps: Mapping[str, Node] = {}) -> Node:
    """An expression in the model's names (and these `steps`), ready to be evaluated."""
    compiler = _Compiler(model)
    tree = Expression.parse(expression).tree if isinstance(expression, str) else expression
    return compiler.bound(tree, {**compiler.known, **steps})


class _Compiler:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.size = 0
        self.levels = {n: p.level_names for n, p in model.predictors.items() if p.type != "number"}
        if model.strata:
            self.levels["stratum"] = list(model.strata)
        optional = {"lp": model.terms, "stratum": model.strata}
        optional |= {"baseline_survival": model.baseline_survival}
        self.known = {**model.predictors, **model.derived} | {
            k: v for k, v in optional.items() if v
        }

    def read(self, text: str, known: Mapping[str, object] | None = None) -> Node:
        return self.bound(Expression.parse(text).tree, known)

    def bound(self, tree: Node, known: Mapping[str, object] | None = None) -> Node:
        require_names(tree.names, known or self.known)
        return self.counted(bind(tree, self.levels).rewrite(self._for_models))

    def counted(self, tree: Node) -> Node:
        for _ in tree.walk():
            self.size += 1
            if self.size > MAX_NODES:
                raise InputError(f"The equation has over {MAX_NODES:,} operations. Simplify it.")
        return tree

    def _for_models(self, node: Node) -> Node:
        if node.op in DATE_FUNCTIONS:
            raise InputError(f"{node.op}() is for cohort columns. A model takes numbers.")
        if node.op != "missing":
            return node
        p = self.model.predictors.get(node.args[0].value) if node.args[0].op == "name" else None
        if p is None or p.stand_in is None or not (p.possible and p.possible.excludes(p.stand_in)):
            raise InputError(
                "missing() needs a number whose 'if_missing' uses a value outside its 'possible' "
                "range, such as -1, to mark the blank."
            )
        return call("in", node.args[0], p.stand_in)

    def stratified(
        self, numbers: Mapping[Any, tuple[float, ...]], build: Callable[..., Node]
    ) -> Node:
        """Build once from numbers that everyone shares, or else once for each stratum."""
        count = len(self.model.strata)
        for key, row in numbers.items():
            if len(row) not in (1, count):
                message = f"There are {len(row)} numbers for {count} strata. Give one, or one each."
                raise LocatedError(message, *([key] if isinstance(key, str) else []))
        if all(len(row) == 1 for row in numbers.values()):
            return self.counted(build({key: row[0] for key, row in numbers.items()}))
        branches: list[Node] = []
        for index in range(count):
            own = {key: row[index % len(row)] for key, row in numbers.items()}
            branches += [call("in", name("stratum"), index), self.counted(build(own))]
        return call("cases", *branches)

    def constant(self, row: tuple[float, ...]) -> Node:
        return self.stratified({0: row}, lambda own: number(own[0]))

    def total(self, intercept: tuple[float, ...] | None, terms: Mapping[str, Any]) -> Node:
        """A term whose coefficient is zero is left out, so its inputs are not needed."""
        trees = {}
        for text in terms:
            with located("terms", text):
                trees[text] = self.read(text)
                if not trees[text].names:
                    raise InputError(f"The term '{text[:60]}' uses no predictor.")
        with located("intercept"):
            start = self.constant(intercept or (0.0,))

        def products(own: dict[str, float]) -> Node:
            parts = [call("*", weight, trees[text]) for text, weight in own.items() if weight]
            return call("sum", *parts or [number(0)])

        with located("terms"):
            rest = self.stratified(terms, products)
        return call("sum", start, *(rest.args if rest.op == "sum" else [rest]))

    def definition(self, given: Definition) -> Node:
        if given.expression:
            return self.read(given.expression)
        if given.by_stratum:
            return self.constant(given.by_stratum)
        if given.terms:
            return self.total(given.intercept, given.terms)
        with located("of"):
            subject = Expression.parse(given.of or "").tree
            categorical = subject.op == "name" and subject.value in self.levels
            x = subject if categorical and given.values else self.bound(subject)
        if given.bands:
            with located("bands"):
                return self.stratified(given.bands, lambda own: _bands(x, own))
        if given.interpolate:
            with located("interpolate"):
                return self.stratified(given.interpolate, lambda own: _interpolation(x, own))
        with located("values"):
            return self.stratified(given.values, lambda own: self.look_up(x, own, categorical))

    def look_up(self, x: Node, table: dict[str, float], categorical: bool) -> Node:
        args: list[Node | float] = []
        for key, value in table.items():
            with located(key):
                if categorical:
                    args += [bind(call("==", x, Node("text", value=key)), self.levels), value]
                else:
                    args += [call("==", x, _table_number(key)), value]
        if len(set(args[::2])) < len(table):
            raise InputError("Two rows of the table are for the same value. Remove one.")
        if categorical and len(table) < len(self.levels[x.value]):
            raise InputError(f"Give a value for every level of '{x.value}', 0 for the reference.")
        return call("cases", *args)

    def conditions(self, section: str) -> dict[str, Node]:
        trees = {}
        for key, text in getattr(self.model, section).items():
            with located(section, key):
                trees[key] = self.read(text)
        return trees

    def baselines(self) -> dict[Horizon, Node]:
        trees: dict[Horizon, Node] = {}
        for horizon, row in self.model.baseline_survival.items():
            with located("baseline_survival", str(horizon)):
                if not all(0 < survival < 1 for survival in row):
                    raise InputError("A baseline survival lies between 0 and 1.")
                if any(horizon.matches(earlier) for earlier in trees):
                    raise InputError("This horizon is given twice. Remove one.")
                trees[horizon] = self.constant(row)
        return trees

    def fills(self) -> dict[str, Fill]:
        fills = {}
        for key, predictor in self.model.predictors.items():
            if predictor.if_missing and predictor.stand_in is not None:
                with located("predictors", key, "if_missing"):
                    when = self.read(predictor.if_missing.when or "1", self.model.predictors)
                fills[key] = Fill(predictor.stand_in, when)
        order = _in_order({key: fill.when for key, fill in fills.items()}, "predictors")
        return {key: fills[key] for key in order}

    def steps(self) -> dict[str, Node]:
        model, steps = self.model, {}
        if model.strata:
            tests = enumerate(self.conditions("strata").values())
            steps["stratum"] = call("cases", *(arg for i, test in tests for arg in (test, i)))
        for key, given in model.derived.items():
            with located("derived", key):
                steps[key] = self.definition(given)
        if model.terms:
            steps["lp"] = self.total(model.intercept, model.terms)
        if model.centre:
            with located("centre"):
                steps["lp"] = call("-", steps["lp"], self.constant(model.centre))
        for horizon, tree in self.baselines().items():
            if model.outcome.horizon and horizon.matches(model.outcome.horizon):
                steps["baseline_survival"] = tree
        with located("risk"):
            return steps | dict(zip(RESULTS, self.results(), strict=True))

    def results(self) -> tuple[Node, Node]:
        """The linear predictor, which is the link of the final risk, and the prediction."""
        model, lp = self.model, name("lp")
        if model.ranks_only or model.outcome.type == "continuous":
            return name("score") if model.supplied else lp, name("linear_predictor")
        link = "logit" if model.outcome.type == "binary" else "cloglog"
        if model.supplied or model.risk:
            risk = self.definition(model.risk) if model.risk else name("risk")
            if risk.op != _INVERSES[link]:
                return call(link, name("prediction")), call("probability", risk)
            lp = risk.args[0]
        elif model.baseline_survival:
            lp = call("+", lp, call("ln", call("negative", call("ln", name("baseline_survival")))))
        elif model.gives == "survival":
            lp = call("negative", lp)
        return lp, call(_INVERSES[link], name("linear_predictor"))


def _table_number(key: str) -> float:
    if (value := read_number(key)) is None:
        raise InputError(f"'{key}' is not a number.")
    return value


def _bands(x: Node, table: dict[str, float]) -> Node:
    """Rows such as `< 40` and `<= 60` in rising order, then `else`. The first that holds counts."""
    *edges, last = table
    if last != "else" or not edges:
        raise LocatedError("List the bands from the lowest, and end them with 'else'.", last)
    args: list[Node | float] = []
    previous = (float("-inf"), "")
    for key in edges:
        match = re.fullmatch(rf"(<=?)\s*({NUMBER})", plain_minus(key).replace("≤", "<="))
        if not match or (float(match[2]), match[1]) <= previous:
            raise LocatedError("Write each band as < or <= its upper edge, in rising order.", key)
        previous = (float(match[2]), match[1])
        args += [call(match[1], x, float(match[2])), table[key]]
    return call("cases", *args, table[last])


def _interpolation(x: Node, table: dict[str, float]) -> Node:
    """Straight lines between the points, and the end values beyond them."""
    points = [(_table_number(key), value) for key, value in table.items()]
    if len(points) < 2 or any(a[0] >= b[0] for a, b in pairwise(points)):
        raise InputError("Give two or more points, in rising order.")
    args: list[Node | float] = [call("<=", x, points[0][0]), points[0][1]]
    for (x0, y0), (x1, y1) in pairwise(points):
        line = call("+", y0, call("*", (y1 - y0) / (x1 - x0), call("-", x, x0)))
        args += [call("<", x, x1), line]
    return call("cases", *args, points[-1][1])
