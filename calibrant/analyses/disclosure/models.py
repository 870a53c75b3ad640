"""The file of a model that was fitted on a cohort, as it may be published."""

from typing import Any

from calibrant.analyses.disclosure.figures import Size
from calibrant.analyses.disclosure.rules import FEWEST, enough, significant
from calibrant.analyses.fingerprint import is_private
from calibrant.equations import Expression, Model, catalog_ids, dump_model, load_model, parse_model
from calibrant.equations.syntax import COMPARISONS, Node
from calibrant.equations.yaml_text import plain
from calibrant.errors import InputError

CARRIED = (
    *("format", "id", "version", "name", "area", "setting", "populations", "outcome"),
    *("thresholds", "gives", "predictors", "strata", "derived", "intercept", "terms", "centre"),
    *("baseline_survival", "risk", "not_for", "outside_study", "parents"),
)
PREDICTOR_FIELDS = ("type", "label", "definition", "unit", "possible", "conversions", "if_missing")


def require_public(model: Model) -> None:
    if is_private(model) and not model.parents:
        raise InputError(
            "A model that was developed here stays private: its file holds the cohort's exact counts "
            "and hash, and disclosure control covers only updates of published models. Once it is "
            "published in a paper, add it from that paper's table."
        )
    if is_private(model):
        raise InputError(
            "This model was fitted on a cohort, and its file holds that cohort's exact counts and "
            "hash. Submit it from the result that made it, or as that analysis's bundle, so that "
            "it passes disclosure control first."
        )


def public_model(model: Model) -> Model:
    """The equation and its lineage, with rounded counts and coefficients. It is its own result."""
    fitted = model.update.cohort if model.update else None
    if model.update is None or fitted is None or fitted.n is None:
        raise InputError("The model's file does not say what it was fitted on.")
    if is_private(model) and not enough(fitted.smallest_group or 0):
        raise InputError(
            f"One of the model's coefficients rests on a group with {FEWEST - 1} or fewer patients "
            "of an outcome, and would expose them. Merge or drop the rare level, or choose a "
            "simpler update such as recalibration."
        )
    events = None if model.outcome.type == "continuous" else fitted.events
    size = {k: v for k, v in Size(fitted.n, events).public()._asdict().items() if v is not None}
    whole = plain(model) | {"format": 1}
    update = {"method": model.update.method, "cohort": size, "fixed": model.update.fixed}
    document = {field: whole[field] for field in CARRIED if field in whole}
    document |= {
        "predictors": {name: _predictor(model, name) for name in model.predictors},
        "study": size,
        "update": {key: value for key, value in update.items() if value},
    }
    document |= _coefficients(model)
    return parse_model(dump_model(document))


def renamed(model: Model, id: str, version: int) -> Model:
    """A public model under another id."""
    return public_model(model.model_copy(update={"id": id, "version": version}))


def _predictor(model: Model, name: str) -> dict[str, Any]:
    """A catalog parent's predictor is public. Of any other, ranges and spellings come from patients."""
    predictor = model.predictors[name]
    parents = [load_model(parent.id) for parent in model.parents if parent.id in catalog_ids()]
    for published in filter(None, (parent.predictors.get(name) for parent in parents)):
        local = {"development": published.development, "typical": published.typical}
        if plain(predictor.model_copy(update=local)) == plain(published):
            return plain(published)
    entry = {key: value for key, value in plain(predictor).items() if key in PREDICTOR_FIELDS}
    if predictor.typical is not None:
        entry["typical"] = significant(predictor.typical, 2)
    return entry | ({"levels": predictor.level_names} if predictor.type == "category" else {})


def _coefficients(model: Model) -> dict[str, Any]:
    """Every digit of a group's coefficient would let a reader solve for the table behind it."""

    def shown(row: tuple[float, ...], indicator: bool) -> Any:
        coarse = indicator and model.outcome.type != "continuous"
        values = [round(b, 3) if coarse and abs(b) >= 5e-4 else significant(b, 6) for b in row]
        return values if len(values) > 1 else values[0]

    terms = {
        text: shown(row, _is_indicator(model, Expression.parse(text).tree))
        for text, row in model.terms.items()
    }
    found = {
        "intercept": model.intercept and shown(model.intercept, True),
        "terms": terms,
        "centre": model.centre and shown(model.centre, False),
        "baseline_survival": {str(t): shown(s, False) for t, s in model.baseline_survival.items()},
    }
    return {field: value for field, value in found.items() if value not in (None, {})}


def _is_indicator(model: Model, tree: Node) -> bool:
    if tree.op == "name":
        return tree.value in model.predictors and model.predictors[tree.value].type == "boolean"
    if tree.op == "*":
        return all(_is_indicator(model, part) for part in tree.args)
    return tree.op in (*COMPARISONS, "in", "and", "or", "not")
