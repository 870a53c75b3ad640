import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from calibrant.analyses.disclosure import disclose, load_bundle, read_bundle
from calibrant.cli import main
from calibrant.errors import InputError
from calibrant.reports.bundle import blocks
from tests.engine.evidence.cohorts import mayo, nodules


@pytest.fixture(scope="module")
def result():
    return mayo(nodules())


@pytest.fixture(scope="module")
def text(result):
    return disclose(result).dumps()


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"calibrant_bundle": 2, "novelty": 1}, r"newer format \(2\)"),
        ({"events": 103}, "At 'events'.*rounded to 5"),
        ({"events": 5}, "At 'events'.*above 7"),
        ({"events": 10**6}, "patients without the outcome"),
        ({"n": "300"}, "At 'n'"),
        ({"rows": [[61, 1]]}, "'rows' is no field"),
        ({"measures": {"c_statistic": {"estimate": 1.4}}}, "c_statistic is impossible"),
        ({"measures": {"c_statistic": {"estimate": float("nan")}}}, "measures > c_statistic"),
        (
            {"measures": {"brier": {"estimate": 0.3, "lower": 0.1, "upper": 0.2, "se": 0.1}}},
            "outside",
        ),
        ({"groups": [{"predicted": 0.1, "events": 10, "others": 10}]}, "do not add up"),
        ({"model": None}, "names no model"),
        ({"model_file": "format: 1"}, "only if"),
    ],
)
def test_an_altered_bundle_is_refused_with_the_reason(text, change, reason):
    with pytest.raises(InputError, match=reason):
        read_bundle(json.dumps(json.loads(text) | change))


def test_what_is_no_bundle_is_refused_with_the_reason(text, result):
    for content, reason in {
        text[:200]: "not valid JSON at line",
        text + " " * 1_000_000: "over 1 MB",
        "[" * 200_000: "nested too deeply",
        b"\xff\xd8\xff\xe0 a photograph": "not readable",
        "": "not valid JSON",
        "[1]": "not a Calibrant bundle",
        text.replace("{", '{"n": 15,', 1): "gives 'n' twice",
        result.model_dump_json(): "full result, with exact counts",
    }.items():
        with pytest.raises(InputError, match=reason):
            read_bundle(content)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_bundle_saved_again_on_windows_reads_the_same(text, encoding):
    assert read_bundle(text.replace("\n", "\r\n").encode(encoding)) == read_bundle(text)


def places(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.integers(0, 999), st.sampled_from([None, 0, -1, 1e308, 10**30, "", "\ud800", [], {}, True])
)
def test_any_one_changed_value_is_refused_or_can_be_shown(text, place, value):
    document = json.loads(text)
    node, key = (found := list(places(document)))[place % len(found)]
    node[key] = value
    try:
        bundle = read_bundle(json.dumps(document))
    except InputError:
        return
    assert blocks(bundle)
    assert read_bundle(bundle.dumps()) == bundle


def run(capsys, *arguments):
    with pytest.raises(SystemExit) as stop:
        main([str(argument) for argument in arguments])
    return stop.value.code, *capsys.readouterr()


def test_bundles_written_by_the_command_are_pooled_by_the_command(tmp_path, capsys):
    for seed in range(3):
        nodules(seed=seed).to_csv(cohort := tmp_path / "cohort.csv", index=False)
        written = run(
            capsys,
            "validate",
            "mayo-1997",
            cohort,
            "--outcome",
            "cancer",
            "--bundle",
            tmp_path / f"{seed}.json",
        )
        assert written[0] == 0
    assert load_bundle(tmp_path / "2.json") == disclose(mayo(nodules(seed=2)))
    status, out, _ = run(capsys, "pool", *tmp_path.glob("*.json"), tmp_path / "0.json", "--json")
    pooled = json.loads(out)
    assert (
        status,
        pooled["n"],
        pooled["pools"][0]["measures"]["oe_ratio"]["pooled"]["studies"],
    ) == (0, 900, 3)
    assert 1.1 < pooled["measures"]["oe_ratio"]["estimate"] < 1.4


def test_the_command_shows_a_small_cohort_s_result_but_writes_no_bundle(tmp_path, capsys):
    nodules(14).to_csv(cohort := tmp_path / "cohort.csv", index=False)
    status, out, error = run(
        capsys,
        "validate",
        "mayo-1997",
        cohort,
        "--outcome",
        "cancer",
        "--bundle",
        tmp_path / "b.json",
    )
    assert (status, "C statistic" in out, "7 or fewer" in error) == (2, True, True)
    assert not (tmp_path / "b.json").exists()


def test_updates_and_impact_studies_write_bundles_too(tmp_path, capsys):
    nodules(400).to_csv(cohort := tmp_path / "cohort.csv", index=False)
    common = [cohort, "--outcome", "cancer", "--bundle", path := tmp_path / "b.json"]
    commands = {
        "update": ["update", "mayo-1997", *common, "--method", "intercept", "--bootstraps", 20],
        "impact_study": ["impact-study", *common, "--arm", "upper_lobe"],
    }
    for analysis, arguments in commands.items():
        assert run(capsys, *arguments)[0] == 0
        assert load_bundle(path).analysis == analysis
        assert blocks(load_bundle(path))
        assert "cannot be pooled" in run(capsys, "pool", path)[2]
