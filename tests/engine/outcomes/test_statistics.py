"""The quick algorithms against their definitions, on small cohorts full of ties."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from calibrant.stats import incidence
from calibrant.stats.binary import Binary
from calibrant.stats.concordance import Pairs
from calibrant.stats.continuous import Continuous
from calibrant.stats.discrimination import Ranking
from calibrant.stats.follow_up import Censoring, FollowUp
from calibrant.stats.grids import Grids
from calibrant.stats.logistic import FitError
from calibrant.stats.outcomes import Predictions
from calibrant.stats.pseudo_values import pseudo_values
from calibrant.stats.resampling import judge_each
from calibrant.stats.sample import Sample
from calibrant.stats.survival import TimeToEvent
from calibrant.stats.survival_validation import link
from tests.engine.outcomes import cohorts

THRESHOLDS = np.array([0.15, 0.3])
seeded = settings(max_examples=40, derandomize=True, deadline=None, database=None)


def tied(seed, n=40, weighted=True):
    random = np.random.default_rng(seed)
    time, status = random.integers(0, 12, n), random.integers(0, 2 + seed % 2, n)
    time[0] = 11
    weight = random.uniform(0.5, 3, n) if weighted else None
    return TimeToEvent.of(FollowUp.of(time, status, 9), weight), random.integers(0, 6, n) / 4 - 2


def simulated(n=400, weight=None, patient=None, **how):
    frame = cohorts.supplied(n, **how)
    follow_up = FollowUp.of(frame["years"].to_numpy(), frame["status"].to_numpy(), 5)
    return TimeToEvent.of(follow_up, weight, patient), link(frame["risk"].to_numpy())


def validation(outcome, lp):
    predictions = outcome.predictions(lp)
    return outcome.validation(predictions, Grids.of(predictions.value, [], [], score=False))


def aalen_johansen(follow_up, weights):
    free, risk = 1, 0
    for step in np.unique(follow_up.step):
        here = weights * (follow_up.step == step) / weights[follow_up.step >= step].sum()
        risk, free = (
            risk + free * here @ follow_up.event,
            free * (1 - here @ (follow_up.status > 0)),
        )
    return risk


@seeded
@given(st.integers(0, 10**6))
def test_concordance_equals_the_count_over_every_pair(seed):
    outcome, lp = tied(seed)
    follow_up, weights = outcome.follow_up, outcome.sample.weights
    censoring, step = Censoring(follow_up, weights), follow_up.step
    later = (step[:, None] < step) | ((step[:, None] == step) & ~follow_up.event)
    earlier = (step[:, None] > step) & follow_up.competing
    right = (np.sign(lp[:, None] - lp) + 1) / 2
    found = Pairs(follow_up, Ranking.of(lp)).estimates(outcome.sample, censoring)
    for estimate, g in zip(found, (np.ones(len(lp)), censoring.inverse), strict=True):
        pairs = np.outer(weights * follow_up.event * g, weights) * (
            later * g[:, None] + earlier * g
        )
        c = (pairs * right).sum() / pairs.sum()
        errors = pairs * (right - c) / pairs.sum()
        assert estimate.value == pytest.approx(c)
        assert estimate.variance == pytest.approx(((errors.sum(0) + errors.sum(1)) ** 2).sum())


@seeded
@given(st.integers(0, 10**6))
def test_weighting_for_censoring_gives_the_aalen_johansen_risk_and_its_jackknife(seed):
    outcome, _ = tied(seed, weighted=False)
    follow_up, n = outcome.follow_up, len(outcome.sample)
    risk = aalen_johansen(follow_up, np.ones(n))
    assert Censoring(follow_up, np.ones(n)).mean(follow_up.event) == pytest.approx(risk)
    without = [aalen_johansen(follow_up.take(np.arange(n) != i), np.ones(n - 1)) for i in range(n)]
    expected = n * risk - (n - 1) * np.array(without)
    assert pseudo_values(outcome.sample, follow_up) == pytest.approx(expected, abs=1e-9)


@settings(seeded, max_examples=4)
@given(st.integers(0, 10**6))
def test_variances_are_the_squared_effects_of_each_patients_weight(seed):
    outcome, lp = tied(seed, 60)
    patient, weight = np.arange(60) // 2, outcome.sample.weight

    def estimates(weight):
        again = TimeToEvent.of(outcome.follow_up, weight, patient)
        part = validation(again, lp)
        table, measures = part.at(np.array([0.22])), part.measures()
        names = ("time_auc", "brier", "brier_scaled", "oe_ratio")
        found = [*(measures[name] for name in names), *table.accuracy().values()]
        found += [*table.predictive_values().values(), *table.net_benefit().values()]
        return [np.hstack([getattr(e, side) for e in found]) for side in ("value", "variance")]

    value, variance = estimates(weight)
    effects = [
        (estimates(weight * (1 + 1e-6 * (patient == g)))[0] - value) / 1e-6 for g in range(30)
    ]
    assert variance == pytest.approx(np.square(effects).sum(axis=0) * 30 / 29, rel=1e-3)


@pytest.mark.parametrize("competing", [0, 0.4])
def test_a_fits_sandwich_is_the_squared_effect_of_each_weight(competing):
    weight = np.random.default_rng(1).uniform(1, 3, 80)
    outcome, lp = simulated(80, weight, competing=competing)
    columns = np.stack([np.ones(80), lp])
    fit = outcome.fit(columns)
    nudged = [TimeToEvent.of(outcome.follow_up, weight * (1 + 1e-5 * row)) for row in np.eye(80)]
    effects = np.array([one.fit(columns).coefficients - fit.coefficients for one in nudged]) / 1e-5
    # Under competing events the sandwich takes the censoring curve as known.
    assert fit.covariance == pytest.approx(
        effects.T @ effects * 80 / 79, rel=0.03 if competing else 1e-3
    )


def test_without_censoring_the_measures_are_those_of_a_yes_or_no_outcome():
    outcome, lp = simulated(longest=1e9)
    part = validation(outcome, lp)
    binary = Binary(outcome.sample).validation(outcome.predictions(lp), part.grids)
    timed, plain = part.measures() | part.net_benefit(THRESHOLDS), binary.measures()
    plain |= binary.net_benefit(THRESHOLDS) | {"time_auc": plain["c_statistic"]}
    for name in ("time_auc", "oe_ratio", "brier", "brier_scaled", "net_benefit", "observed_risk"):
        assert timed[name].value == pytest.approx(plain[name].value), name
        assert timed[name].variance == pytest.approx(plain[name].variance, rel=0.02), name


@pytest.mark.parametrize("competing", [0, 0.4, None])
def test_counts_give_the_performance_of_the_rows_repeated(competing):
    outcome, lp = simulated(competing=competing or 0)
    if competing is None:
        outcome = Continuous(Sample(np.zeros(400)), lp + np.random.default_rng(2).normal(size=400))
    counts = np.random.default_rng(1).poisson(1, 400)
    rows = np.repeat(np.arange(400), counts)
    rough = {"calibration_slope": 2e-3, "net_benefit": 1e-3}
    quick, once = outcome.performance(lp, THRESHOLDS, [counts, None])
    for found, part in (
        (quick, validation(outcome.take(rows), lp[rows])),
        (once, validation(outcome, lp)),
    ):
        full = part.measures() | part.net_benefit(THRESHOLDS)
        assert set(found) >= set(outcome.headline)
        for name, value in found.items():
            assert value == pytest.approx(full[name].value, abs=rough.get(name, 1e-9)), name


@pytest.mark.parametrize("kind", ["survival", "competing", "binary", "continuous"])
def test_models_judged_together_have_the_figures_that_each_has_alone(kind):
    outcome, lp = simulated(competing=0.4 * (kind == "competing"))
    random = np.random.default_rng(2)
    noisy = lp + random.normal(size=400)
    outcome = {
        "binary": Binary(outcome.sample),
        "continuous": Continuous(Sample(np.zeros(400)), noisy),
    }.get(kind, outcome)
    counts = [random.poisson(1, 400), None]
    fitted = {"own": lp, "line": 0.7 * lp - 0.2, "reversed": -lp - 2, "other": noisy, "same": lp}
    together = judge_each(outcome, THRESHOLDS)(fitted, counts)
    for model, values in fitted.items():
        alone = outcome.performance(values, THRESHOLDS, counts)
        for found, expected in zip(together[model], alone, strict=True):
            for name, value in expected.items():
                rough = 2e-3 if "calibration" in name else 1e-9
                assert found[name] == pytest.approx(value, abs=rough), (model, name)


def test_a_small_part_of_a_cohort_keeps_only_its_own_times():
    whole = simulated(2000)[0].follow_up
    part = whole.take(np.arange(50))
    assert np.array_equal(part.time, whole.time[:50])
    assert np.array_equal(part.lost, whole.lost[:50])
    assert (part.horizon, len(part.times) <= 51) == (whole.horizon, True)


def test_taking_neighbouring_times_together_leaves_net_benefit_alone(monkeypatch):
    outcome, lp = simulated(30_000, competing=0.3)
    quick = validation(outcome, lp).net_benefit(THRESHOLDS)["net_benefit"]
    monkeypatch.setattr(incidence, "MOST_TIMES", 10**9)
    exact = validation(outcome, lp).net_benefit(THRESHOLDS)["net_benefit"]
    assert 0 < np.abs(quick.value - exact.value).max() < 2e-5
    assert quick.variance == pytest.approx(exact.variance, rel=1e-2)


def test_a_fit_without_a_finite_unique_answer_names_the_column():
    outcome, lp = simulated()
    ones = np.ones(len(lp))
    for column, cause in ((2 * lp + 1, "collinearity"), (outcome.follow_up.lost, "separation")):
        with pytest.raises(FitError, match=cause) as error:
            outcome.fit(np.stack([ones, lp, column]))
        assert error.value.columns == [2]
    with pytest.raises(FitError):
        outcome.take(outcome.sample.event == 0).fit(ones[None, outcome.sample.event == 0])


def test_wild_predictions_still_give_their_slope():
    outcome, lp = simulated()
    slope = validation(outcome, lp).slope()["calibration_slope"].value
    wild = outcome.validation(Predictions(300 * lp, lp, True), Grids.of(lp, [], [], score=True))
    assert wild.slope()["calibration_slope"].value == pytest.approx(slope / 300)


def test_a_part_that_is_not_followed_to_the_horizon_gets_no_risk():
    outcome, lp = simulated()
    early = outcome.follow_up.step <= outcome.follow_up.step[outcome.follow_up.lost].max()
    measures = validation(outcome.take(early), lp[early]).measures()
    assert "followed to the horizon" in measures["oe_ratio"].note
    assert np.isnan([measures[name].value for name in ("observed_risk", "brier", "time_auc")]).all()
    assert measures["harrell_c"].value > 0.6
    assert np.isnan(outcome.take(early).performance(lp[early], THRESHOLDS, [None])[0]["brier"])


def test_a_new_baseline_leaves_residuals_that_add_up_to_nothing():
    outcome, lp = simulated()
    shift = outcome.fit(np.ones((1, len(lp))), offset=lp + 1).coefficients[0]
    assert shift == pytest.approx(-1, abs=0.2)
    assert outcome.residuals(lp + 1 + shift)[0].sum() == pytest.approx(0, abs=1e-9)


def test_least_squares_agrees_with_statsmodels():
    import statsmodels.api as sm

    random = np.random.default_rng(3)
    columns = np.vstack([np.ones(90), random.normal(size=(2, 90))])
    y, offset, weight = (
        columns[1] + random.normal(size=90),
        random.random(90),
        random.uniform(1, 4, 90),
    )
    fit = Continuous(Sample(0 * y), y).fit(columns, offset=offset)
    right = sm.OLS(y - offset, columns.T).fit()
    assert fit.covariance == pytest.approx(right.cov_params())
    assert [*fit.coefficients, fit.log_likelihood] == pytest.approx([*right.params, right.llf])
    patient = np.arange(90) // 3
    fit = Continuous(Sample(0 * y, weight, patient), y).fit(columns)
    right = sm.WLS(y, columns.T, weight).fit(cov_type="cluster", cov_kwds={"groups": patient})
    assert fit.coefficients == pytest.approx(right.params)
    assert fit.covariance == pytest.approx(right.cov_params())


def test_a_penalised_least_squares_fit_maximises_the_penalised_likelihood():
    random = np.random.default_rng(4)
    columns, penalty = np.vstack([np.ones(50), random.normal(size=50)]), np.array([0, 0.5])
    outcome = Continuous(Sample(np.zeros(50)), 5 * columns[1] + random.normal(0, 9, 50))
    best = outcome.fit(columns, penalty=penalty).coefficients
    tried = [best + np.array([0, step]) for step in (-1e-3, 0, 1e-3)]
    assert np.argmax([outcome.log_likelihood(b @ columns) - penalty @ b**2 / 2 for b in tried]) == 1
