import json
import math

import pandas as pd
import pytest

import calibrant
from calibrant.analyses import load_result
from calibrant.analyses.disclosure import disclose, read_bundle
from calibrant.analyses.pooling.checks import doubts
from calibrant.analyses.pooling.reported import Reported
from calibrant.analyses.pooling.run import pool
from calibrant.analyses.pooling.studies import Study, catalog_studies
from calibrant.errors import InputError
from calibrant.reports import build_report, images
from tests.engine.evidence.cohorts import mayo, nodules

TABLE = pd.DataFrame(
    {
        "study": ["A", "B", "C", "D"],
        "n": [500, 1200, 800, 300],
        "observed": [50, 90, 100, 21],
        "expected": [41.5, 110, 70, 20],
        "c": [0.78, 0.81, 0.7, 0.75],
    }
)


def measures(**figures):
    return Reported.checked(figures).measures()


def counted(result, name, pool=0):
    return "".join(result.studies[e.study].label for e in result.pools[pool].measures[name].counted)


def test_a_standard_error_is_the_paper_s_or_else_from_its_interval_or_else_from_its_counts():
    counts, limits = {"n": 100, "observed": 20, "c": 0.8}, {"c_lower": 0.7, "c_upper": 0.9}
    assert measures(**counts, **limits, c_se=0.04)["c_statistic"].se == 0.04
    c = measures(**counts, **limits)["c_statistic"]
    assert (c.estimate, c.lower, c.upper) == (0.8, 0.7, 0.9)
    assert c.se == pytest.approx(0.16 * math.log(9 / (7 / 3)) / (2 * 1.959964))
    newcombe = 0.16 * (1 + 49 * 0.2 / 1.2 + 49 * 0.8 / 1.8) / 1600
    assert measures(**counts)["c_statistic"].se == pytest.approx(newcombe**0.5)
    assert measures(**counts, c_lower=0.7, c_upper=1)["c_statistic"].se == pytest.approx(
        newcombe**0.5
    )
    assert measures(c=0.8)["c_statistic"].se is None


def test_expected_over_observed_is_turned_round_with_its_limits():
    ratio = measures(ratio=2, ratio_lower=1.6, ratio_upper=2.5, ratio_is="E/O")["oe_ratio"]
    assert (ratio.estimate, ratio.lower, ratio.upper) == (0.5, 0.4, 0.625)
    inverse = TABLE.assign(**{"E/O": TABLE.expected / TABLE.observed}).drop(columns="expected")
    pooled = [calibrant.pool(table).measures["oe_ratio"].upper for table in (TABLE, inverse)]
    assert pooled[0] == pytest.approx(pooled[1])


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"c": 78}, r"Row 1 \('A'\), column 'c'"),
        ({"observed": 600}, "more observed events than patients"),
        ({"observed": 20.5}, "column 'observed'"),
        ({"ratio": 1.2}, "O/E or E/O"),
        ({"eo": 1.2}, "other way round"),
        ({"c_lower": 0.8, "c_upper": 0.9}, "does not lie between"),
        ({"c_lower": 0.7}, "both limits"),
        ({"AUC": 0.7}, "give the same thing"),
        ({"design": "anecdote"}, "write prospective cohort"),
        ({"study": "Total"}, "sums up the others"),
    ],
)
def test_an_impossible_table_is_refused_with_the_place_and_the_reason(change, reason):
    with pytest.raises(InputError, match=reason):
        calibrant.pool(TABLE.assign(**change))


def test_a_spreadsheet_s_table_gives_the_result_of_the_tidy_one(tmp_path):
    rows = TABLE.rename(columns=str.title).to_csv(sep=";", decimal=",", index=False)
    (path := tmp_path / "table.csv").write_text(f"Our review\n\n{rows}", encoding="utf-16")
    assert calibrant.pool(path).measures == calibrant.pool(TABLE).measures


def test_a_comma_groups_thousands_in_a_count_and_is_decimal_in_a_ratio(tmp_path):
    (path := tmp_path / "table.csv").write_text("study;n;observed;oe\nA;1,200;50;1,017\n")
    (study,) = calibrant.pool(path).studies
    assert (study.n, study.measures["oe_ratio"].estimate) == (1200, 1.017)
    path.write_text("study;n;observed;expected\nA;9000;1500;1,568\n")
    with pytest.raises(InputError, match=r"thousands separator\. Write a plain number"):
        calibrant.pool(path)


def test_what_is_never_pooled_is_shown_with_the_reason():
    table = TABLE.assign(
        kind=["split-sample", None, None, None], design=[None, "case-control", None, None]
    )
    result = calibrant.pool(table)
    assert (counted(result, "c_statistic"), counted(result, "oe_ratio")) == ("BCD", "CD")
    assert result.measures["oe_ratio"] == calibrant.pool(TABLE[2:]).measures["oe_ratio"]
    notes = next(t for t in build_report(result).tables() if t.title == "The studies").rows
    assert notes[1][-1] == "O/E not pooled: an unweighted case-control sample."


def test_overlapping_cohorts_count_once_by_the_largest_that_reports_the_measure():
    table = TABLE.assign(cohort=["Biobank", "biobank", None, None], expected=[41.5, None, 70, 20])
    result = calibrant.pool(table)
    assert (counted(result, "c_statistic"), counted(result, "oe_ratio"), result.n) == (
        "BCD",
        "ACD",
        2300,
    )


def test_a_copy_of_a_bundle_counts_once_in_any_order_of_its_fields():
    bundle = disclose(mayo(nodules()))
    copy = read_bundle(json.dumps(json.loads(bundle.dumps()), sort_keys=True))
    assert calibrant.pool(bundle, copy).n == bundle.n


def test_populations_are_pooled_apart_unless_asked():
    table = TABLE.assign(population=["Incidental lung nodules", "incidental-nodules", None, None])
    result = calibrant.pool(table)
    assert [counted(result, "c_statistic", index) for index in (0, 1)] == ["AB", ""]
    assert result.measures["c_statistic"].estimate is None
    assert calibrant.pool(table, across_populations=True).measures == calibrant.pool(TABLE).measures


def test_horizons_are_never_pooled_together():
    result = calibrant.pool(
        TABLE.assign(horizon=["1 year", "12 months", "5 years", "5 years"]), across_populations=True
    )
    assert [counted(result, "oe_ratio", index) for index in (0, 1)] == ["AB", "CD"]


def test_a_modified_model_is_kept_apart_and_another_model_is_refused():
    plain = [disclose(mayo(nodules(seed=seed))) for seed in (0, 1)]
    fixed = disclose(mayo(nodules().drop(columns="upper_lobe"), fixed={"upper_lobe": "no"}))
    assert calibrant.pool(*plain, fixed).measures == calibrant.pool(*plain).measures
    other = disclose(calibrant.validate("score:age", nodules(), outcome="cancer"))
    with pytest.raises(InputError, match="different models"):
        calibrant.pool(*plain, other)


@pytest.mark.parametrize("model", ["brock-2013-1a", "brock-2013-2a", "plcom2012"])
def test_the_catalog_s_subgroups_are_not_counted_again(model):
    result = pool(catalog_studies(calibrant.load_model(model)))
    entries = result.pools[0].measures["c_statistic"].entries
    subgroups = [e for e in entries if "subgroup" in result.studies[e.study].note]
    assert [entry.left_out for entry in subgroups] == ["shares patients with a larger study"]


def test_doubtful_figures_are_pointed_out():
    def raised(**figures):
        return " ".join(doubts(Study.of_paper(Reported(n=500, observed=50, **figures), label="A")))

    assert raised(c=0.8, c_se=0.035, expected=45) == ""
    assert "the counts would give" in raised(c=0.8, c_se=0.003)
    assert "wrong way round" in raised(c=0.2)
    assert "tenfold" in raised(expected=0.09)


def test_the_report_draws_every_study_and_keeps_a_label_as_text():
    label = '"]<b>x</b> \\ =1'
    result = calibrant.pool(TABLE.assign(study=[label, "B", "C", "D"]))
    assert load_result(result.model_dump_json()) == result
    charts = build_report(result).charts()
    assert [chart.title for chart in charts][1:] == [
        "Observed / expected",
        "O/E against prevalence",
    ]
    drawn = images.svg(charts[0])
    for text in ('"]&lt;b&gt;x&lt;/b&gt; \\ =1', ">D<", "Next hospital (approximate)"):
        assert text in drawn
