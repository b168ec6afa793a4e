from collections import Counter
from math import inf

import pytest
from scipy.stats import binomtest

import evalign

GAP = {"gap": lambda out, expected: abs(out - expected)}


def compare(project, *names, **options):
    agents = project.agents(*names)
    return evalign.eval_sync("cases", "out", agents, names[0], silent=True, **options)


def test_passes_get_the_exact_test_and_several_versions_are_corrected(project):
    project.cases(20)
    alone = compare(project, "good", "bad").comparisons["good", "bad"]
    passes = alone.measures["passes"]
    assert alone.verdict == "worse"
    assert passes["difference"] == pytest.approx(-0.6)
    assert passes["p_value"] == pytest.approx(binomtest(0, 12).pvalue)

    several = compare(project, "good", "bad", "slips", "twin").comparisons
    assert several["good", "bad"].measures["passes"]["p_value"] == pytest.approx(
        2 * passes["p_value"]
    )
    assert several["good", "slips"].verdict == several["good", "twin"].verdict == "cannot_tell"
    assert several["good", "slips"].measures["passes"]["needed"] > 20
    assert compare(project, "bad", "good").comparisons["bad", "good"].verdict == "better"


def test_a_case_that_stops_aligning_is_an_infinite_regression(project):
    project.cases(3)
    result = compare(project, "good", "slips")
    assert result.comp_summaries.values.tolist() == [
        ["good", "slips", "c01", True, "regressed", -inf]
    ]
    detail = result.comp_details.iloc[0]
    assert (detail.node_label, detail.expected, detail.before, detail.after) == ("double", 2, 2, -1)
    assert (result.runs["slips"].distance.scored, result.runs["slips"].distance.total) == (2, 3)


def test_dropping_hard_cases_is_not_called_better(project):
    project.measured_cases(20)

    def quitter(number):
        yield {"name": "read"}
        if number > 2:
            yield {"name": "double", "output": number * 2}

    agents = {**project.agents("skewed"), "quitter": quitter}
    found = evalign.eval_sync("cases", "out", agents, silent=True).comparisons["skewed", "quitter"]
    assert found.measures["distance"]["verdict"] == "better"
    assert found.verdict == "cannot_tell"


def test_an_error_is_neither_a_failure_nor_a_change(project):
    project.cases(4)
    result = compare(project, "good", "crashes")
    version = result.runs["crashes"]
    assert (version.passed, version.failed, version.errors) == (3, 0, 1)
    assert (version.not_failed.mean, version.not_failed.mean_range) == (1, (0.75, 1))
    assert result.comparisons["good", "crashes"].measures["passes"]["unscored"] == 1
    assert result.comp_summaries.empty


@pytest.mark.parametrize(
    ("steps", "change"),
    [
        ([1, 1], None),
        ([1.0005, 1], None),
        ([0.5, 1], [False, "improved", 0.5]),
        ([1, 3], [False, "regressed", -2]),
        ([0, 2], [False, "changed", 0]),
        ([9, 1, 1], [True, None, 0]),
    ],
)
def test_kinds_of_change(project, steps, change):
    node = "{name: step, conditions: [{func: gap, value: 0}]}"
    project.write("cases/a.yaml", f"inputs: [1]\ntest_nodes: [{node}, {node}]")
    agents = {
        name: lambda _, outputs=outputs: ({"name": "step", "output": value} for value in outputs)
        for name, outputs in (("old", [1, 1]), ("new", steps))
    }
    result = evalign.eval_sync("cases", "out", agents, "old", silent=True, eval_funcs=GAP)
    assert [row[3:] for row in result.comp_summaries.values.tolist()] == [change] * bool(change)


def test_a_forbidden_step_regresses_a_case_whose_distance_is_the_same(project):
    project.write("cases/a.yaml", "inputs: [1]\ntest_nodes: []\nforbidden: [{name: rash}]")

    def rash(number):
        return number

    result = evalign.eval_sync("cases", "out", {"old": abs, "new": rash}, silent=True)
    assert list(result.comp_summaries.score_change_type) == ["regressed"]
    assert result.comp_details[["before", "after"]].values.tolist() == [["passed", "failed"]]


def test_repeats_are_averaged_first_and_flaky_cases_marked(project, capsys):
    project.cases(4)
    tries = Counter()

    def moody(number):
        tries[number] += 1
        yield {"name": "read"}
        yield {"name": "double", "output": -1 if tries[number] <= number else number * 2}

    result = evalign.eval_sync("cases", "out", {"v": moody}, repeats=3, concurrency=1)
    version = result.runs["v"]
    assert (version.passed, version.failed, version.flaky) == (1, 3, 2)
    assert (version.not_failed.mean, version.not_failed.total) == (pytest.approx(0.5), 4)
    assert (version.pass_at_k.mean, version.pass_hat_k.mean) == (0.75, 0.25)
    assert set(result.run_summaries.query("flaky").datapoint) == {"c01", "c02"}
    assert result.statistics.pass_hat_k.tolist() == [0.25]
    printed = capsys.readouterr().out
    assert "Flaky: failed 2 of 3 runs" in printed
    assert "pass^3" in printed


def test_rates_by_folder(project):
    for name, number in (("easy/a", 0), ("easy/deep/b", 2), ("hard/a", 1), ("loose", 3)):
        project.case(name, number)
    folders = compare(project, "slips").runs["slips"].folders
    assert {name: (part.total, part.mean) for name, part in folders.items()} == {
        "easy": (2, 1),
        "hard": (1, 0),
        ".": (1, 1),
    }


@pytest.mark.parametrize(("third_loses", "verdict"), [(0, "worse"), (1, "cannot_tell")])
def test_test_and_compare_agree_on_the_same_outcomes(cli, project, third_loses, verdict):
    project.cases(20)
    losses = {"base": 0, "six": 6, "third": third_loses}
    agents = [f"{name} = doubler(wrong=range({lost}))" for name, lost in losses.items()]
    project.write("versions.py", "\n".join(["from doublers import doubler", *agents]))
    for name, lost in losses.items():
        project.write(f"{name}.csv", "id,ok\n" + "".join(f"{n},{n >= lost}\n" for n in range(20)))

    options = [f"--agent={name}=versions.py:{name}" for name in losses]
    tested = cli("test", "cases", *options, "--base=base", "--json").json["comparisons"]
    files = [f"{name}.csv" for name in losses]
    compared = cli("compare", *files, "--column=ok", "--json").json["comparisons"]
    assert [entry["verdict"] for entry in tested] == [verdict, "cannot_tell"]
    for ours, theirs in zip(tested, compared, strict=True):
        assert ours["measures"]["passes"].items() <= theirs.items()


def test_copies_of_a_case_file_count_once(project):
    for copy in range(10):
        for number in range(3):
            project.case(f"c{number}-{copy}", number)
    result = compare(project, "good", "slips")
    passes = result.comparisons["good", "slips"].measures["passes"]
    assert (passes["n"], passes["verdict"]) == (3, "cannot_tell")
    assert result.runs["good"].not_failed.interval == pytest.approx(evalign.stats.wilson(3, 3))
    assert "30 files hold 3 different cases" in result.to_markdown()
