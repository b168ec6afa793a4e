import asyncio
import re
import signal
import subprocess
import sys
import threading

import pytest
from aiohttp import web

import evalign
from tests.support.model_server import approve, prompt_of
from tests.support.rows import answers, write_csv


@pytest.fixture
def score(server):
    def run(rows, *evaluators, **options):
        return evalign.score_sync(
            rows, evaluators, model="openai/scripted", base_url=server.url, **options
        )

    return run


def test_a_rerun_a_new_threshold_and_a_longer_table_pay_only_for_what_is_new(
    score, server, database
):
    assert score(answers(5), "coherence").evaluators["coherence"].pass_rate == 1
    again = score(answers(5), "coherence")
    stricter = score(answers(5), {"use": "coherence", "pass": "> 4"})
    assert (len(server.bodies), again.reused, again.usage["calls"]) == (5, 5, 0)
    assert stricter.evaluators["coherence"].pass_rate == 0
    longer = score(answers(7), "coherence")
    assert (longer.usage["calls"], longer.usage["cached_calls"]) == (2, 5)


def test_a_result_keeps_its_own_threshold_and_replies(score, server, database):
    first = score(answers(1), "coherence")
    score(answers(1), {"use": "coherence", "pass": "> 4"})
    server.script = lambda body: {"reason": "On second thought.", "score": 2}
    forced = score(answers(1), "coherence", force=True)
    assert [row["coherence.passed"] for row in first.rows()] == [True]
    assert "Mostly right." in first.cell(0, "coherence").calls[0].reply
    assert "On second thought." in forced.cell(0, "coherence").calls[0].reply
    assert score(answers(2), "coherence").cell(0, "coherence").value == 2


def test_an_edited_table_of_the_same_length_is_scored_anew(score):
    rows = [{"answer": "a", "reference": "a"}]
    assert score(rows, "exact_match").evaluators["exact_match"].mean == 1
    rows[0]["answer"] = "b"
    assert score(rows, "exact_match").evaluators["exact_match"].mean == 0


def test_only_errors_are_asked_again(score, server):
    server.script = lambda body: "Hmm." if "Answer 1." in prompt_of(body) else approve(body)
    failed = score(answers(3), "fluency")
    assert failed.errors == 1
    assert [call.reply for call in failed.cell(1, "fluency").calls] == ["Hmm."] * 6
    server.script = approve
    mended = score(answers(3), "fluency")
    assert (mended.errors, mended.usage["calls"]) == (0, 1)


def test_retrying_old_errors_is_not_taken_for_a_failing_judge(score, server):
    server.script = lambda body: (
        "Hmm." if re.search(r"Answer \d*7\.", prompt_of(body)) else approve(body)
    )
    assert score(answers(300), "fluency").errors == 30
    again = score(answers(300), "fluency")
    assert (again.stopped, again.errors) == (None, 30)


@pytest.mark.parametrize(("signal_number", "repeats"), [(signal.SIGKILL, 4), (signal.SIGINT, 0)])
def test_a_signal_loses_at_most_the_calls_in_flight(server, cli, signal_number, repeats):
    halfway, signalled = threading.Event(), threading.Event()

    async def pausing(body):
        if len(server.bodies) > 20:
            halfway.set()
            await asyncio.to_thread(signalled.wait, 30)
            await asyncio.sleep(0.01)
        return approve(body)

    server.script = pausing
    command = ["score", write_csv(answers(40)), "-e", "fluency", *server.options, "--concurrency=4"]
    with subprocess.Popen(
        [sys.executable, "-m", "evalign", *command], stderr=subprocess.PIPE
    ) as child:
        assert halfway.wait(60)
        while (
            evalign.estimate_sync(
                "data.csv", "fluency", model="openai/scripted", base_url=server.url
            ).estimate.totals["cached_calls"]
            < 20
        ):
            assert child.poll() is None
        child.send_signal(signal_number)
        signalled.set()
        assert b"Traceback" not in child.communicate()[1]
    assert child.returncode in (-signal.SIGKILL, 130)
    assert cli(*command, "--json").json["evaluators"]["fluency"]["scored"] == 40
    assert len(server.bodies) <= 40 + repeats


def api_column(server):
    return {
        "name": "answer",
        "url": f"{server.url}/app",
        "body": {"q": "{{question}}"},
        "path": "a",
    }


def test_a_failed_generated_cell_is_not_judged_as_an_empty_output(score, server):
    server.script = lambda body: web.json_response({}, status=422)
    result = score([{"question": "Why?"}], "fluency", api_column(server))
    assert result.cell(0, "fluency").error == "upstream"
    assert result.evaluators["fluency"].mean is None


def test_two_processes_share_a_new_store(server, database):
    commands = [
        [
            sys.executable,
            "-m",
            "evalign",
            "score",
            write_csv(answers(300)),
            "-e",
            name,
            *server.options,
        ]
        for name in ("fluency", "coherence")
    ]
    children = [
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for command in commands
    ]
    assert all("300 of 300" in child.communicate()[0] for child in children)
    assert len(server.bodies) == 600
