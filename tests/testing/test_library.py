import csv
import os
from pathlib import Path

import pytest

import evalign
from evalign.analysis.stored_tests import load_case_detail, load_overviews, summary_of
from evalign.reports.testing.html import case_view, macros
from evalign.store.projects import default_project
from evalign.store.test_runs import delete_run, find_run, list_runs

DOCUMENTED = {
    "run_summaries": "agent datapoint distance avg_distance coverage alignment "
    "serialized_test_case test_case_path trace_log_path status",
    "run_details": "agent datapoint node_label trace_idx func key actual expected distance "
    "node_idx trace_name node_name kwargs aggregation agg_meta per_node_comp_id comp_id",
    "comp_summaries": "from_agent to_agent datapoint alignment_change score_change_type "
    "total_score_change",
    "comp_details": "from_agent to_agent datapoint change_type value comp_id node_label expected "
    "before after",
}


@pytest.mark.parametrize("versions", [("good",), ("good", "slips")])
async def test_the_frames_start_with_the_documented_columns(project, versions):
    project.cases(2)
    result = await evalign.eval(test_dir="cases", out_dir="out", agents=project.agents(*versions))
    for name, columns in DOCUMENTED.items():
        assert list(getattr(result, name))[: len(columns.split())] == columns.split()
    first = result.run_summaries.iloc[0]
    assert (first.alignment, first.coverage) == ({"read": 0, "double": 1}, 1)
    assert evalign.validate_test_case(first.serialized_test_case).inputs == [0]


async def test_eval_single_also_blocks_inside_a_running_loop(project):
    project.cases(2)
    frame, log = evalign.eval_single_sync("doublers.py:good", "cases/c01.yaml", log_dir="logs")
    assert list(frame)[:16] == DOCUMENTED["run_details"].split()[1:]
    assert frame[["trace_idx", "actual", "distance"]].values.tolist() == [[1, 2, 0]]
    assert frame.attrs["status"] == "passed"
    assert [step.name for step in evalign.read_traces(log)[0].steps] == ["read", "double"]


@pytest.mark.parametrize(("agent", "reason"), [("slips", "No alignment"), ("crashes", "is down")])
async def test_eval_single_logs_why_there_is_no_frame(project, caplog, agent, reason):
    project.cases(2)
    frame, log = await evalign.eval_single(f"doublers.py:{agent}", "cases/c01.yaml")
    assert frame is None
    assert log.is_file()
    assert reason in caplog.text


def test_the_printed_report(project, capsys):
    project.cases(3)
    result = evalign.eval_sync("cases", "out", project.agents("good", "slips"), silent=True)
    assert capsys.readouterr().out == ""
    result.pprint(formatter=lambda value: f"<<{value}>>")
    printed = capsys.readouterr().out
    for part in (
        "Dist",
        "AvgDist",
        "Coverage",
        "Regressed (1)",
        "<<2>>",
        "<<-1>>",
        "step 1 double",
    ):
        assert part in printed
    assert "out/runs/slips/logs/c01.log.yaml" in printed
    assert "c02" not in printed
    result.pprint("c02")
    assert "step 0 read" in capsys.readouterr().out
    with pytest.raises(evalign.InputError, match="Did you mean 'c02'"):
        result.pprint("c022")


def test_a_stored_run_reads_back_in_parts(project, store):
    project.cases(3)
    result = evalign.eval_sync("cases", "out", project.agents("good", "slips"), repeats=2)
    with store.write() as connection:
        (row,) = list_runs(connection, default_project(connection))
        summary = summary_of(row)
        urgent, *_ = load_overviews(connection, row.id)
        detail = load_case_detail(connection, row.id, urgent.position)
        assert load_case_detail(connection, row.id, 3) is None
        delete_run(connection, row.id)
        assert find_run(connection, row.id) is None
    assert summary.versions == result.runs
    assert (urgent.datapoint, urgent.versions["slips"].change) == ("c01", "regressed")
    assert detail.traces["slips"].steps[1].output == -1
    assert [a.result for a in detail.record.versions["slips"].each] == result.results(
        "slips", "c01"
    )

    markup = macros().case(case_view(detail))
    assert "No alignment" in markup
    assert "style" not in markup
    assert "<script" not in markup


def test_an_agent_that_changes_folder_does_not_move_the_results(project):
    project.write("cases/a.yaml", "inputs: [cases]\ntest_nodes: []")
    here = Path.cwd()
    evalign.eval_sync("cases", "out", {"v": lambda folder: os.chdir(folder)}, silent=True)
    with (here / "out/run_summaries.csv").open(encoding="utf-8") as table:
        assert [(row["agent"], row["status"]) for row in csv.DictReader(table)] == [("v", "passed")]


def test_a_result_can_be_printed_without_its_cases(project, capsys):
    project.cases(2)
    result = evalign.eval_sync("cases", "out", project.agents("good", "slips"), silent=True)
    for verbose in (False, True):
        result.pprint(verbose=verbose)
        printed = capsys.readouterr().out
        assert ("Pass rate" in printed, "c01" in printed) == (True, verbose)
    assert result.run_details.aggregation.tolist() == [None] * 3
