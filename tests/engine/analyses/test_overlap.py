"""A model fitted on patient rows is never judged on them unawares, and its file exposes none."""

import numpy as np
import pandas as pd
import pytest

import calibrant
from calibrant.analyses import sketch
from calibrant.analyses.disclosure import disclose
from calibrant.errors import InputError
from tests.engine import simulated

FITTING, FRESH = simulated.cohort(2000, shift=0.5), simulated.cohort(2000, seed=1, shift=0.5)
OVERLAPPING = {
    "subset": FITTING[FITTING.a > 0],
    "longer extract": pd.concat([FRESH[:200], FITTING]),
    "moving window": pd.concat([FITTING[600:], FRESH[:600]]),
    "outcomes revised": FITTING.assign(y=FITTING.y.mask(FITTING.index < 30, 1)),
}
QUICK = {"outcome": "y", "bootstraps": 20}
PROVISO = "only if none of these patients was in that cohort"


def update(frame=FITTING, model=simulated.MODEL, **more):
    return calibrant.update(model, frame, method="refit", **QUICK | more)


@pytest.fixture(scope="module", params=["update", "extend", "develop"])
def local(request):
    if request.param == "develop":
        return calibrant.develop(FITTING, predictors=["a", "b", "c"], **QUICK).new_model()
    if request.param == "extend":
        return calibrant.extend(simulated.MODEL, FITTING, add="noise", **QUICK).new_model()
    return update().new_model()


@pytest.mark.parametrize("rows", OVERLAPPING)
def test_many_shared_patients_make_a_validation_apparent(local, rows):
    result = calibrant.validate(local, OVERLAPPING[rows], outcome="y")
    assert (result.apparent, result.verdict.calibration) == (True, "not assessed")
    with pytest.raises(InputError, match="no temporal validation"):
        calibrant.validate(local, OVERLAPPING[rows], outcome="y", kind="temporal")


def judged(model, frame):
    return [
        calibrant.compare(frame, [model, "score:noise"], outcome="y", resamples=50),
        calibrant.explain(model, frame, outcome="y"),
        calibrant.impact(model, frame, outcome="y", threshold=0.2),
        update(frame, model),
        calibrant.update("score:noise", frame, stack_with=[model], **QUICK),
        calibrant.develop(frame, predictors=["a", "b"], against=[model], **QUICK),
        calibrant.extend(model, frame, add="patient", **QUICK),
    ]


def test_every_analysis_recognises_an_overlap_or_states_its_condition():
    model = update().new_model(cohort="Spring")
    comparison, explanation, impact, *refits = judged(model, OVERLAPPING["longer extract"])
    assert (comparison.flattered, impact.fitted_here) == ([model.id], True)
    for result in (comparison, explanation, *refits):
        assert "or on many of them" in " ".join(result.cautions)
    for frame in (FRESH, FITTING[:80]):  # Too few to be recognised.
        validation = calibrant.validate(model, frame, outcome="y", kind="temporal")
        assert not validation.apparent
        for result in (validation, *judged(model, frame)):
            (caution,) = (text for text in result.cautions if PROVISO in text)
            assert "“Spring”" in caution
    assert not any(PROVISO in " ".join(one.cautions) for one in judged(simulated.MODEL, FRESH))


def test_a_local_model_is_praised_only_when_the_user_says_that_the_patients_are_others(local):
    def verdict(frame, **kind):
        return calibrant.validate(local, frame, outcome="y", **kind).verdict

    for frame in (FITTING[:80], FRESH):  # The first is too small to be recognised.
        assert (verdict(frame).calibration, verdict(frame).needs_kind) == ("not assessed", True)
        assert "state the kind of validation" in verdict(frame).summary
    assert verdict(FRESH, kind="temporal").calibration in ("adequate", "cannot tell yet")
    assert verdict(simulated.cohort(2000, seed=2, shift=-1)).calibration == "off"


def test_held_out_rows_are_no_overlap():
    model = update(hold_out="patient >= 1000").new_model()
    assert calibrant.validate(model, FITTING[:1000], outcome="y").apparent
    assert not calibrant.validate(model, FITTING[1000:], outcome="y").apparent


def test_held_out_rows_do_not_widen_the_range_that_a_model_is_known_in():
    result = update(FITTING.assign(a=FITTING.a.mask(FITTING.index == 0, 40)), hold_out="a > 2")
    assert result.new_model().predictors["a"].development.high == 2


def test_a_bundle_holds_no_sketch():
    result = update()
    assert result.new_model().update.cohort.sketch[:64] not in disclose(result).dumps()


def digits(text):
    return np.array([int(digit, 16) for digit in text.replace(" ", "")])


def test_subtracting_two_files_does_not_remove_the_noise():
    def kept(frame, **more):
        return digits(update(frame, **more).new_model().update.cohort.sketch)

    whole = kept(FITTING)
    assert np.array_equal(whole, kept(FITTING[::-1]))
    flipped = FITTING.assign(y=FITTING.y.mask(FITTING.index == 0, 1 - FITTING.y))
    for other in (kept(FITTING[1:]), kept(flipped), kept(FITTING, hold_out="patient >= 1990")):
        assert np.corrcoef(whole, other)[0, 1] < 0.35  # The patients alone give 0.2.


def test_a_patient_with_many_rows_counts_once():
    values, patient = np.arange(5000.0), np.maximum(np.arange(5000) - 4990, 0)
    without = sketch.sketch({"x": values + 0.5 * (patient == 0)}, patient, 1)
    assert (digits(sketch.sketch({"x": values}, patient, 1)) != digits(without)).sum() <= 2


def people(kind, n, random, shift=0.0):
    """Predictors that are precise, or like a nodule's, or so coarse that most patients share them."""
    if kind == "precise":
        return {"x": random.normal(shift, size=n)}
    found = {name: 1.0 * (random.random(n) < 0.3) for name in "abcd"}
    found["age"] = random.normal(62 + 10 * shift, 11 - 5 * shift, n).round()
    size = np.clip(random.lognormal(2.4, 0.5, n).round(), 4, 30)
    return found | ({"size": size} if kind == "whole numbers" else {})


def recognised(kind, n, second, runs):
    random, found = np.random.default_rng(n), 0
    for run in range(runs):
        first = people(kind, n, random)
        text = sketch.sketch(first, None, run)
        found += sketch.evidence(text, n, second(first, random), None) > sketch.CRITICAL
    return found / runs


@pytest.mark.parametrize("kind", ["precise", "whole numbers", "coarse"])
@pytest.mark.parametrize("runs", [20, pytest.param(1000, marks=pytest.mark.verify)])
def test_other_patients_with_the_same_values_raise_no_alarm(kind, runs):
    alarms = [
        recognised(kind, n, lambda _, random, m=m, s=shift: people(kind, m, random, s), runs)
        for n, m in [(300, 300), (5000, 500), (1000, 5000), (5000, 5000)]
        for shift in (0, 0.9)
    ]
    assert np.mean(alarms) <= 0.002


@pytest.mark.verify
@pytest.mark.parametrize(
    ("kind", "n", "longer", "half"),
    [
        ("precise", 150, 0.40, 0.14),
        ("precise", 500, 0.98, 0.74),
        ("precise", 2000, 1, 1),
        ("whole numbers", 500, 0.92, 0.53),
        ("whole numbers", 2000, 1, 0.80),
        ("coarse", 2000, 0.13, 0.01),
    ],
)
def test_an_overlap_is_recognised_as_often_as_the_manual_says(kind, n, longer, half):
    def extended(first, random):
        return {k: np.append(first[k], new) for k, new in people(kind, n // 10, random).items()}

    def halved(first, _):
        return {name: values[: n // 2] for name, values in first.items()}

    found = [recognised(kind, n, second, 1000) for second in (extended, halved)]
    assert found == pytest.approx([longer, half], abs=0.03)


@pytest.mark.verify
def test_the_sketch_does_not_tell_whether_one_patient_was_in_the_cohort():
    """The reader knows every other patient's predictors, and so the one total to look at."""
    random = np.random.default_rng(0)
    cohort = random.normal(size=301)
    hashes = sketch._patterns({"x": cohort[:1]}, None)[0]
    place = sketch._totals(hashes)
    scores = [
        [place @ digits(sketch.sketch({"x": rows}, None, run)) for run in range(start, 20_000, 2)]
        for start, rows in enumerate((cohort[:-1], cohort[1:]))
    ]
    member, other = np.array(scores) + random.random((2, 10_000))
    power = np.mean(member > np.quantile(other, 0.95))
    assert 0.05 < power < 0.09
