"""The catalog, or one model, as a report for a terminal or a notebook."""

from typing import TYPE_CHECKING

from calibrant.equations import Model, other_units
from calibrant.equations.yaml_text import dump_model, plain
from calibrant.reports.models.citations import citation_text
from calibrant.reports.models.overview import PROVENANCE, Overview, overview
from calibrant.reports.models.workbooks import allowed
from calibrant.reports.structure import Block, Report, Section, Table, Text

if TYPE_CHECKING:
    import pandas as pd


class Catalog(list[Model]):
    """A list of models, which a notebook shows as a table."""

    def to_frame(self) -> "pd.DataFrame":
        """A row of facts for each model, by its id."""
        import pandas as pd

        rows = [overview(model).model_dump() for model in self]
        return pd.DataFrame(rows, columns=list(Overview.model_fields)).set_index("id")

    def _repr_html_(self) -> str:
        shown = self.to_frame()[["name", "outcome", "runnable"]]
        return shown.to_html(border=0)


def catalog_report(found: list[Overview]) -> Report:
    rows = [
        [facts.id, facts.name + ("" if facts.runnable else " (no equation)")] for facts in found
    ]
    table = Table(title="", headings=["Id", "Name"], rows=rows, prose=1)
    return Report(
        title=f"{len(found)} model{'s' * (len(found) != 1)}",
        subtitle="For one model's predictors and equation: calibrant models ID"
        if found
        else "Try fewer words, or none to list the catalog.",
        sections=[Section(title="", blocks=[table] if rows else [])],
    )


def model_report(model: Model) -> Report:
    facts = overview(model)
    about = [model.summary, f"Outcome: {facts.outcome}.", model.unavailable, *model.notes]
    if facts.n:
        share = f", {facts.prevalence:.1%} with the outcome" if facts.prevalence else ""
        about.append(f"Study: {facts.n:,} patients{share}. {facts.included}")
    rows = [
        [key, p.label, ", ".join(filter(None, [p.unit, *other_units(p)])), allowed(p)]
        for key, p in model.inputs.items()
    ]
    inputs = Table("Predictors", ["Name", "Meaning", "Units", "Values"], rows, prose=3)
    checks = f"Worked examples reproduced: {facts.examples}." if model.runnable else ""
    sources = [f"{PROVENANCE[facts.checked]}. {checks}", *model.provenance.discrepancies]
    sources += [f"{citation_text(c)} {c.doi and 'doi:' + c.doi}" for c in model.citations]
    return Report(
        title=model.name,
        subtitle=f"{model.id}, version {model.version}",
        sections=[
            Section(title="", blocks=[*_paragraphs(about), inputs]),
            Section(title="Equation", blocks=[Text(_equation(model), "code")] * model.runnable),
            Section(title="Sources", blocks=_paragraphs(sources)),
        ],
    )


def _paragraphs(texts: list[str]) -> list[Block]:
    return [Text(text=text.strip()) for text in texts if text]


def _equation(model: Model) -> str:
    """The fields of the file that make up the equation."""
    fields = ("gives", "strata", "derived", "intercept", "terms", "centre", "baseline_survival")
    document = plain(model)
    shown = {key: document[key] for key in (*fields, "risk", "not_for") if key in document}
    return dump_model(shown).strip()
