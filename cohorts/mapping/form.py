"""The whole form of the mapping screen: an analysis's options and its mapping, tried together."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from accounts.models import User
from calibrant.cohorts import Mapping, Table
from calibrant.errors import InputError
from cohorts import presenters
from cohorts.analysis_kinds import AnalysisKind, Given, Pick
from cohorts.choosing import ChosenModel, choose_model
from cohorts.contents import Contents
from cohorts.fits import model_fits
from cohorts.mapping.answers import Answers
from cohorts.mapping.check import check
from cohorts.mapping.controls import same
from cohorts.mapping.needs import Needs
from cohorts.mapping.screen import Screen
from cohorts.models import Analysis, Cohort
from cohorts.option_forms import Choices, OptionsForm


@dataclass
class MappingForm:
    user: User
    kind: AnalysisKind
    chosen: ChosenModel | None
    cohort: Cohort

    @cached_property
    def contents(self) -> Contents:
        return self.cohort.files.contents()

    def first_mapping(self, earlier: Analysis | None) -> Mapping:
        patient = self.contents.patient
        if earlier:
            mapping = Mapping.checked(earlier.mapping)
            elsewhere = patient and earlier.cohort != self.cohort
            return mapping.replace(patient=patient) if elsewhere else mapping
        sample = presenters.sample_named(self.cohort.sample)
        return sample.mapping if sample else Mapping(patient=patient)

    def answers_of(self, mapping: Mapping, names: Collection[str]) -> Answers:
        return Answers.of(mapping, names, self.contents.columns)

    def options(self, data: Any, initial: dict[str, Any], answers: Answers) -> OptionsForm:
        kind, outcome = self.kind, (answers.get("outcome"), answers.get("time"))
        every = dict.fromkeys([*answers.derived, *self.contents.columns])
        columns = [name for name in every if name not in outcome]
        form = kind.form(
            kind.options,
            data,
            initial=initial,
            choices={name: self._choices(pick, columns) for name, pick in kind.picks.items()},
            unfolded=kind.unfolded,
            without=kind.without,
            prefix="option",
        )
        if data is None:
            form.submit_initial()
        form.full_clean()
        return form

    def _choices(self, pick: Pick, columns: list[str]) -> Choices:
        if pick is Pick.PREDICTOR:
            inputs = self.chosen.model.inputs if self.chosen else {}
            return [(name, predictor.label) for name, predictor in inputs.items()]
        if pick is Pick.MODEL:
            fits = model_fits(self.user, self.contents.columns)
            models = [(fit.model, fit.name) for fit in fits if fit.runnable]
            own = self.chosen.reference if self.chosen else None
            return [pair for pair in models + self.contents.supplied_models() if pair[0] != own]
        if pick is Pick.COHORT:
            return [(other.pk, other.name) for other in self.cohort.others()[:200]]
        return same(columns)

    def others(self, options: OptionsForm) -> list[ChosenModel]:
        named = self.kind.picked(options.cleaned_data, Pick.MODEL)
        return [choose_model(self.user, reference) for reference in named]

    def needs(self, options: OptionsForm) -> Needs:
        """`column:NAME` among the other models has said all there is to say."""
        others = [other.model for other in self.others(options) if other.version]
        return Needs([self.chosen.model, *others] if self.chosen else others)

    def screen(self, answers: Answers, options: OptionsForm, to_run: bool) -> Screen:
        """A large cohort is tried on an excerpt, but never refused on the word of one."""
        excerpt = self.cohort.files.excerpt()
        screen = self._screen(excerpt, answers, options)
        if to_run and not screen.check.mapping and excerpt.rows < self.contents.rows:
            return self._screen(self.cohort.files.table(), answers, options)
        screen.excerpt_rows = excerpt.rows if excerpt.rows < self.contents.rows else None
        return screen

    def _screen(self, table: Table, answers: Answers, options: OptionsForm) -> Screen:
        needs, trial = self.needs(options).given(table, answers.settings(())[0]), self.kind.trial

        def attempt(mapping: Mapping) -> Any:
            if options.options is None or trial is None:
                return None
            model = self.chosen.model if self.chosen else None
            others = [other.model for other in self.others(options)]
            extra = self.kind.picked(options.cleaned_data, Pick.EXTRA)
            return trial(
                Given(model, table, mapping, options.options, others, extra, self.cohort.table_of)
            )

        tried = check(needs, table, answers, attempt if trial else None)
        return Screen(needs, self.contents, answers, tried, self.kind.without)

    def loaded(self, mapping: Mapping, options: OptionsForm) -> Answers:
        """The answers in a mapping file, none of which may go unused."""
        inputs = self.needs(options).given(self.cohort.files.excerpt(), dict(mapping)).inputs
        answers = self.answers_of(mapping, inputs)
        if unknown := [name for name in answers.predictors if name not in inputs]:
            raise InputError(f"That mapping is for another model: it names {', '.join(unknown)}.")
        if idle := [name for name in self.kind.without if name in mapping.model_fields_set]:
            raise InputError(f"That mapping sets {', '.join(idle)}, which has no use here.")
        return answers


def options_to_settle(options: OptionsForm) -> list[tuple[str, str]]:
    fields = [(field.auto_id, str(field.label)) for field in options if field.errors]
    openings = [re.split(r"[:.] ", str(fault))[0] for fault in options.non_field_errors()]
    return fields + [("option-problems", opening) for opening in openings]
