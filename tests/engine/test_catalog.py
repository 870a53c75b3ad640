"""The catalog's model files: their worked examples, and what must hold across all of them."""

from collections import defaultdict

import numpy as np
import pandas as pd
import pytest

import calibrant
from calibrant.cohorts import Mapping, read_cohort, suggest
from calibrant.equations import (
    apply_missing_rules,
    catalog,
    catalog_ids,
    convert,
    fold,
    ineligible,
    load_model,
    other_units,
    populations,
    read_patient,
    run_example,
    score,
)

RUNNABLE = [model.id for model in catalog() if model.runnable]
WITHOUT_EXAMPLES = {"al-gindan-2015", "brock-2013-1a", "brock-2013-1b", "meds-2003"}
SMOKER = {"age": "60", "race": "White", "education": "4", "bmi": "27", "copd": "no"} | {
    "any_earlier_cancer": "no",
    "family_lung_cancer": "no",
    "smoking_status": "current",
    "cigarettes_per_day": "20",
    "years_smoked": "30",
}


def random_patients(model, n=2000):
    """Anywhere in the possible ranges, with a fifth of each number at either end."""
    rng = np.random.default_rng(1)
    values = {}
    for name, predictor in model.inputs.items():
        if predictor.type == "number":
            low, high = predictor.possible
            values[name] = np.clip(low + (high - low) * rng.uniform(-1 / 3, 4 / 3, n), low, high)
        else:
            values[name] = rng.integers(len(predictor.level_names), size=n).astype(float)
    return values


def patient(model, entries):
    return apply_missing_rules(model, read_patient(model, entries))[0]


def risk(model_id, entries):
    model = load_model(model_id)
    return score(model, patient(model, entries)).prediction[0]


def predictors_by_name():
    found = defaultdict(list)
    for model_id in RUNNABLE:
        for name, predictor in load_model(model_id).predictors.items():
            found[name].append(predictor)
    return found


def test_over_forty_models_run_and_four_are_described():
    assert len(RUNNABLE) > 40
    described = set(catalog_ids()) - set(RUNNABLE)
    assert described == {"acs-nsqip-2013", "farjah-2013", "treat-2", "treat-2014"}


@pytest.mark.parametrize("model_id", RUNNABLE)
def test_worked_examples(model_id):
    model = load_model(model_id)
    checks = [check for example in model.examples for check in run_example(model, example)]
    assert [check for check in checks if not check.agrees] == []
    assert bool(checks) == (model_id not in WITHOUT_EXAMPLES)


@pytest.mark.parametrize("model_id", catalog_ids())
def test_entry_is_complete_and_its_links_lead_somewhere(model_id):
    model = load_model(model_id)
    assert model.id == model_id
    assert all([model.summary, model.area, model.setting, model.outcome.group, model.appraisal])
    assert model.provenance.statement
    assert (model.provenance.checked != "unchecked") == model.runnable
    assert {populations()[key].area for key in model.populations} == {model.area}
    assert {v.population for v in model.validations} <= {None, *populations()}
    assert {parent.id for parent in model.parents} <= set(catalog_ids())


def test_every_population_has_a_model():
    assert {key for model in catalog() for key in model.populations} == set(populations())


@pytest.mark.parametrize("model_id", RUNNABLE)
def test_every_predictor_is_used_and_every_number_has_limits(model_id):
    model = load_model(model_id)
    assert list(model.inputs) == list(model.predictors)
    for name, p in model.predictors.items():
        if p.type == "number":
            low, high = p.development or p.possible
            assert p.possible.low <= low <= p.typical <= high <= p.possible.high, name


@pytest.mark.parametrize("model_id", RUNNABLE)
def test_every_possible_eligible_patient_gets_a_prediction(model_id):
    model = load_model(model_id)
    values = random_patients(model)
    excluded = np.any([np.zeros(2000, bool), *ineligible(model, values).values()], axis=0)
    prediction = score(model, values).prediction[~excluded]
    assert np.isfinite(prediction).all()
    assert len(np.unique(prediction)) > 4


@pytest.mark.parametrize("model_id", RUNNABLE)
def test_a_blank_with_a_rule_still_gets_a_prediction(model_id):
    model = load_model(model_id)
    complete = random_patients(model)
    blanks = {name: np.full(2000, np.nan) for name, p in model.inputs.items() if p.if_missing}
    values, filled = apply_missing_rules(model, complete | blanks)
    assert set(filled) == set(blanks)
    defined = np.isfinite(score(model, complete).prediction)
    rows = np.all([defined, *filled.values()], axis=0)
    assert rows.any()
    assert np.isfinite(score(model, values).prediction[rows]).all()


def test_a_column_name_stands_for_one_predictor():
    meanings = defaultdict(set)
    for name, predictors in predictors_by_name().items():
        for word in {name, *(word for p in predictors for word in p.synonyms)}:
            meanings[fold(word)].add(name)
    smoking = {"smoking_status", "ever_smoker", "current_smoker"}
    assert {w: names for w, names in meanings.items() if len(names) > 1 and names - smoking} == {}


def test_a_name_has_one_type_and_one_reading_of_yes_and_no():
    for name, predictors in predictors_by_name().items():
        assert len({p.type for p in predictors}) == 1, name
        if predictors[0].type == "boolean":
            for word in {word for p in predictors for words in p.levels.values() for word in words}:
                assert len({p.code(word) for p in predictors} - {None}) == 1, (name, word)


def test_models_that_share_a_quantity_agree_on_its_units():
    for name, (first, *others) in predictors_by_name().items():
        if first.type == "number":
            typical = np.array([first.typical])
            for other in others:
                if first.unit != other.unit:
                    assert first.unit in other_units(other), name
                    back = convert(convert(typical, first.unit, other), other.unit, first)
                    assert back == pytest.approx(typical, rel=1e-9), name


@pytest.mark.parametrize(
    ("model_id", "name", "column"),
    [
        ("brock-2013-2b", "female", "sex"),
        ("mayo-1997", "ever_smoker", "smoking_status"),
        ("score2-2021", "current_smoker", "smoking_status"),
    ],
)
def test_a_code_that_could_mean_either_is_not_guessed(model_id, name, column):
    def levels(heading):
        table, mapping = (
            read_cohort(pd.DataFrame({heading: [0, 1]})),
            Mapping(columns={name: heading}),
        )
        found = suggest(load_model(model_id), table, mapping).predictors
        return [match.level for one in found if one.name == name for match in one.levels]

    assert levels(column) == [None, None]
    assert levels(name) == ["no", "yes"]


def test_plcom2012_is_not_for_people_who_never_smoked():
    model = load_model("plcom2012")
    never = SMOKER | {"smoking_status": "never", "cigarettes_per_day": None}
    assert ineligible(model, patient(model, never))["Never smoked"].all()
    assert not any(rows.any() for rows in ineligible(model, patient(model, SMOKER)).values())


def test_a_current_smoker_has_no_time_since_quitting():
    expected = risk("plcom2012", SMOKER | {"quit_years": "0"})
    assert risk("plcom2012", SMOKER) == risk("plcom2012", SMOKER | {"quit_years": "8"}) == expected
    assert np.isnan(risk("plcom2012", SMOKER | {"smoking_status": "former"}))


def test_brock_is_defined_for_the_smallest_nodules():
    nodule = {"female": "no", "upper_lobe": "no"}
    risks = [risk("brock-2013-1a", nodule | {"diameter": mm}) for mm in ("1", "3.5", "4")]
    assert 0 < risks[0] < risks[1] < risks[2] == pytest.approx(1 / (1 + np.exp(6.5929)))


def test_herder_holds_the_mayo_equation():
    mayo, inner = load_model("mayo-1997"), load_model("herder-2005").derived["mayo"]
    assert (inner.intercept, inner.terms) == (mayo.intercept, mayo.terms)


def test_one_old_patient_is_not_taken_for_a_child_aged_in_months():
    model = next(load_model(name) for name in RUNNABLE if name.startswith("impact"))
    patient = {name: [p.level_names[0]] for name, p in model.inputs.items() if p.type != "number"}
    assert calibrant.predict(model, pd.DataFrame(patient | {"age": [76]})).prediction.notna().all()
