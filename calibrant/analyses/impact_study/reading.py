"""From a study's table to cells of identical patients."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy import special

from calibrant.analyses.impact_study.options import MAPPING_SETTINGS, ImpactStudyOptions
from calibrant.analyses.impact_study.periods import Periods, read_periods
from calibrant.arrays import Flags, Floats, Integers
from calibrant.cohorts.canonical import canonical_order
from calibrant.cohorts.column import Column
from calibrant.cohorts.errors import SettingError
from calibrant.cohorts.exclusions import Exclusions
from calibrant.cohorts.extras import read_extra
from calibrant.cohorts.flow import PatientFlow
from calibrant.cohorts.levels import own_levels, read_event
from calibrant.cohorts.mapping import Mapping
from calibrant.cohorts.numbers import read_numbers
from calibrant.cohorts.profile import kind_of
from calibrant.cohorts.source import Source
from calibrant.cohorts.study import read_patients
from calibrant.cohorts.table import Table
from calibrant.cohorts.text import fold, listing, quote
from calibrant.equations.predictors import YES_OR_NO
from calibrant.errors import InputError
from calibrant.stats.trials import Patients

EARLIER, LATER = {"before", "pre"}, {"after", "post"}
CONTROL = EARLIER | {"control", "usual care", "standard care", "untreated"}
INTERVENTION = LATER | {"intervention", "treated", "treatment"}
MOST_PATIENTS = 10**9
NEEDED = {
    "arm": "The arm",
    "before": "The decision before",
    "after": "The decision after",
    "period": "The period",
    "size": "The number of patients",
}


@dataclass(frozen=True, repr=False)
class Study:
    """Cells of identical patients, in an order that depends only on their values."""

    values: dict[str, Floats]
    """By option: `outcome`, `arm`, `period`, `before` and so on."""
    numbers: list[Floats]
    factors: list[Integers]
    adjusted_for: list[str]
    patients: Patients
    periods: Periods | None
    arms_name_times: bool
    flow: PatientFlow
    digest: str

    def total(self, rows: Flags) -> int:
        return round(float(self.patients.count @ rows))


@dataclass
class _Reader:
    source: Source
    options: ImpactStudyOptions
    named: dict[str, str] = field(default_factory=dict)

    def column(self, setting: str, name: str) -> Column:
        """A process outcome may be the action too, but no other column has two parts."""
        column = self.source.column(name, setting)
        first = self.named.get(column.name)
        if first and {first, setting} not in ({"outcome", "action"}, {"outcome", "followed"}):
            message = f"Column {quote(column.name)} is named both as '{first}' and as '{setting}'."
            raise SettingError(f"{message} Name it once.", setting)
        self.named[column.name] = setting
        return column

    def optional(self, setting: str) -> Column | None:
        name = getattr(self.options, setting, None) or getattr(self.source.mapping, setting, None)
        return self.column(setting, name) if name else None


def read_study(table: Table, mapping: Mapping, options: ImpactStudyOptions) -> Study:
    _check(mapping, options)
    source = Source(table, mapping)
    reader, exclusions = _Reader(source, options), Exclusions(source)
    values, timed = _counts(reader), False
    if arm := reader.optional("arm"):
        values["arm"] = _read_arm(arm, options.intervention)
        timed = set(map(fold, own_levels(arm)[1])) <= EARLIER | LATER
    for setting in ("before", "after", "advice", "action", "followed"):
        if column := reader.optional(setting):
            named = None if setting == "followed" else options.acted
            values[setting] = read_choice(column, named, "acted")
    periods = None
    if column := reader.optional("period"):
        periods = read_periods(column)
        values["period"] = periods.time
        source.dates |= {column.name} if kind_of(column) == "date" else set()
    if not options.paired:
        exclusions.add("The outcome is missing", np.isnan(values["outcome"]))
    for name, label in NEEDED.items():
        if name in values:
            exclusions.add(f"{label} is missing", np.isnan(values[name]))
    exclusions.add("The row counts no patients", values["size"] == 0)
    if periods and periods.grouped:
        exclusions.add("The model came into use partway through the month", _changeover(values))
    cluster = _clusters(reader, exclusions)
    covariates = _covariates(reader)
    source.refuse_idle_settings()
    if not (kept := exclusions.kept).any():
        why = listing(count.reason.lower() for count in exclusions.counts)
        raise InputError(f"No row is left to analyse: {why}. Check the columns that were named.")
    gaps = {
        f"{name} is missing, and was adjusted for as such": np.isnan(column)
        for name, (column, _) in covariates.items()
    }
    values |= {f"covariate {at}": column for at, (column, _) in enumerate(covariates.values())}
    cells, patients, digest = _cells(
        {name: column[kept] for name, column in values.items()},
        None if cluster is None else cluster[kept],
    )
    terms = [(cells.pop(f"covariate {at}"), one[1]) for at, one in enumerate(covariates.values())]
    flow = PatientFlow(
        uploaded=table.rows,
        analysed=int(kept.sum()),
        excluded=exclusions.counts,
        flagged=exclusions.count_kept(gaps),
    )
    periods = periods and replace(periods, time=cells["period"])
    numbers, factors = _terms(terms, patients.count)
    return Study(cells, numbers, factors, list(covariates), patients, periods, timed, flow, digest)


def _check(mapping: Mapping, options: ImpactStudyOptions) -> None:
    for name in mapping.model_dump(exclude_defaults=True):
        if name not in MAPPING_SETTINGS:
            raise SettingError(f"An impact study has no use for '{name}'. Leave it out.", name)
    if not mapping.outcome and (not options.paired or options.total or mapping.event):
        raise SettingError("Name the column that holds the outcome.", "outcome")
    if options.total and mapping.event:
        raise SettingError("The outcome counts events, so leave out the event's value.", "event")
    if mapping.patient and (options.total or options.count):
        raise SettingError("Rows of counts belong to no one patient. Leave that out.", "patient")


def _counts(reader: _Reader) -> dict[str, Floats]:
    """`size` patients in each row, of whom `outcome` had the event."""
    outcome, total = reader.optional("outcome"), reader.optional("total")
    sizes = total or reader.optional("count")
    size = _whole_numbers(sizes) if sizes else np.ones(len(reader.source.rows))
    if outcome is None:
        return {"size": size, "outcome": np.full(len(size), np.nan)}
    if total is None:
        if kind_of(outcome) == "number" and len(own_levels(outcome)[1]) > 2:
            raise SettingError(
                f"The outcome column {quote(outcome.name)} holds more than two different numbers. "
                "If they count events, name the column of the total patients in each row. If not, "
                "correct them, declare missing codes, or derive a yes/no outcome.",
                "total",
            )
        return {"size": size, "outcome": size * read_event(outcome, reader.source.mapping.event)[0]}
    events = _whole_numbers(outcome)
    if (events > size).any():
        raise outcome.fault(
            events > size, f"is more than the row's total in {quote(total.name)}.", ""
        )
    if np.isin(events, (0, 1)).all() and 2 * events.sum() == len(events):
        raise SettingError(
            f"Half the rows of {quote(outcome.name)} are 0 and half are 1, like the cells of a "
            f"table rather than numbers of events. Name {quote(total.name)} as the count of "
            "patients in each cell instead of as the total.",
            "count",
        )
    return {"size": size, "outcome": events}


def _whole_numbers(column: Column) -> Floats:
    values = read_numbers(column)
    if (bad := (values < 0) | (values % 1 > 0) | (values > MOST_PATIENTS)).any():
        raise column.fault(bad, "is not a number of patients: a whole number up to a billion.")
    return values


def _read_arm(column: Column, named: str | None) -> Floats:
    names = own_levels(column)[1]
    if len(names) == 2 and named is None:
        first, second = map(fold, names)
        rank = [(name in INTERVENTION) - (name in CONTROL) for name in (first, second)]
        named = None if rank[0] == rank[1] else names[rank[1] > rank[0]]
    return read_choice(column, named, "intervention")


def read_choice(column: Column, named: str | None, setting: str) -> Floats:
    """1 where a column of two values has the named one, or says yes."""
    codes, names = own_levels(column)
    where, choice = f"Column {quote(column.name)}", listing(map(quote, names), "or")
    if np.isnan(codes).all():
        raise SettingError(f"{where} has no values. Choose another column.")
    if len(names) > 2:
        raise SettingError(
            f"{where} must have two values, and has {len(names):,}: {choice}. Correct it, filter "
            "the rows, declare missing codes, or derive a yes/no column from it."
        )
    if names == ["no", "yes"]:
        return 1 - codes if YES_OR_NO.get(fold(named or "")) == 0 else codes
    if named is None:
        meaning = "the model was in use" if setting == "intervention" else "acting"
        raise SettingError(f"{where} holds {choice}. Say which means {meaning}.", setting)
    meant = np.array([fold(named) in column.spellings(text) for text in column.texts])
    if not meant.any():
        raise SettingError(f"{where} has no {quote(named)}. It holds {choice}.", setting)
    return (codes == codes[np.argmax(meant[column.places])]) + 0 * codes


def _changeover(values: dict[str, Floats]) -> Flags:
    """The one month with both arms, if all the others have one."""
    time, arm = values["period"], values["arm"]
    mixed = np.intersect1d(time[arm == 0], time[arm == 1])
    alone = len(mixed) == 1 and (time < mixed[0]).any() and (time > mixed[0]).any()
    return np.isin(time, mixed if alone else [])


def _clusters(reader: _Reader, exclusions: Exclusions) -> Integers | None:
    """Repeated patients are the clusters, unless they lie within larger ones."""
    cluster = patient = None
    source, options = reader.source, reader.options
    if column := reader.optional("cluster"):
        cluster, unknown = read_patients(column)
        exclusions.add("The cluster is missing", unknown)
    found = None if options.total or options.count else source.table.repeated_identifier
    if name := source.mapping.patient or (found not in reader.named and found):
        patient = read_patients(reader.column("patient", name))[0]
    if patient is None or np.bincount(patient).max() == 1:
        return cluster
    if cluster is None:
        return patient
    rows = exclusions.kept
    if np.unique([patient[rows], cluster[rows]], axis=1).shape[1] > len(np.unique(patient[rows])):
        raise SettingError(
            "Some patients have rows in more than one cluster, so the clusters are not "
            "independent. Keep each patient's first row, or name a larger cluster.",
            "patient",
        )
    return cluster


def _covariates(reader: _Reader) -> dict[str, tuple[Floats, bool]]:
    """Each one's values, and whether they are levels."""
    found = {}
    if column := reader.optional("baseline_risk"):
        risk = read_numbers(column)
        if (bad := (risk < 0) | (risk > 1)).any():
            problem = (
                "is not a risk from 0 to 1. Divide percentages by 100, or make it a covariate."
            )
            raise column.fault(bad, problem, "baseline_risk")
        found[column.name] = special.logit(risk.clip(1e-6, 1 - 1e-6)), False
    for name in reader.options.covariates:
        column = reader.column("covariates", name)
        extra = read_extra(column)
        reader.source.dates |= {column.name} if kind_of(column) == "date" else set()
        found[column.name] = extra.values, extra.predictor.type != "number"
    for name, (values, _) in found.items():
        if np.isnan(values).all():
            raise SettingError(f"Column {quote(name)} has no values to adjust for.", "covariates")
    return found


def _cells(
    values: dict[str, Floats], cluster: Integers | None
) -> tuple[dict[str, Floats], Patients, str]:
    """Split each row into its events and non-events, and merge what is then alike."""
    size, events = values.pop("size"), values.pop("outcome")
    known = np.nan_to_num(events)
    count = np.concatenate([known, size - known])
    rows = np.flatnonzero(count)
    outcome = np.concatenate([np.ones(len(size)), 0 * events])[rows]
    values = {name: column[rows % len(size)] for name, column in values.items()}
    values["outcome"], count = outcome, count[rows]
    cluster = None if cluster is None else cluster[rows % len(size)]
    order, cluster, _ = canonical_order(values, [], cluster)
    table = np.array([column[order] for column in values.values()])
    differs = (np.diff(np.nan_to_num(table, nan=1e300)) != 0).any(axis=0)
    starts = np.flatnonzero(
        np.append(True, differs | (cluster is not None and np.diff(cluster) > 0))
    )
    values = dict(zip(values, table[:, starts], strict=True))
    values["count"] = np.add.reduceat(count[order], starts)
    order, cluster, digest = canonical_order(
        values, [], None if cluster is None else cluster[starts]
    )
    values = {name: column[order] for name, column in values.items()}
    return values, Patients(values.pop("count"), cluster), digest


def _terms(
    covariates: list[tuple[Floats, bool]], count: Floats
) -> tuple[list[Floats], list[Integers]]:
    """A missing value is a level of its own, so that no allocated patient is lost."""
    numbers, factors = [], []
    for values, levels in covariates:
        gaps = np.isnan(values)
        if levels:
            factors.append(np.where(gaps, 0, values + 1).astype(np.intp))
            continue
        mean = 0 if gaps.all() else np.average(values[~gaps], weights=count[~gaps])
        numbers.append(np.where(gaps, mean, values))
        factors.append(gaps.astype(np.intp))
    return numbers, factors
