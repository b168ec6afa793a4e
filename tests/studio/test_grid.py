import io
import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import openpyxl
import pytest

import evalign
from evalign.evaluators.scales import Threshold
from evalign.studio.services.views import passing
from tests.support.studio import MODEL, POLITE, Evaluation, fail_the_rude, rude_every_fourth


def test_a_preview_is_corrected_before_the_import(api):
    project, upload = api.upload(
        "old.csv", "Report,\nquestion,answer\nCafé?,Oui\n".encode("cp1252")
    )
    assert "“Encoding”" in api.refused(422, "GET", f"{project}/uploads/{upload}")["detail"]
    reading = {"encoding": "cp1252", "header_row": 2}
    assert api("GET", f"{project}/uploads/{upload}", **reading)["rows"] == [["Café?", "Oui"]]
    made = api("POST", f"{project}/evaluations", {"upload_id": upload, **reading})
    assert (made["name"], made["row_count"]) == ("old", 1)
    api.refused(404, "GET", f"{project}/uploads/{upload}")


def test_traces_become_rows(api):
    said = [{"role": "user", "content": "Open?"}, {"role": "assistant", "content": "Until six."}]
    project, upload = api.upload("chat.json", json.dumps(said))
    preview = api("GET", f"{project}/uploads/{upload}", content="traces")
    [row] = [dict(zip(preview["columns"], row, strict=True)) for row in preview["rows"]]
    assert (row["input"], row["output"]) == ("Open?", "Until six.")


def test_a_tracing_tools_export_is_read_as_traces_unless_told_otherwise(api):
    span = {"traceId": "a" * 32, "spanId": "b" * 16, "name": "agent"}
    export = {"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}
    project, upload = api.upload("export.jsonl", json.dumps(export))
    assert api("GET", f"{project}/uploads/{upload}")["content"] == "traces"
    as_table = api("GET", f"{project}/uploads/{upload}", content="table")
    assert as_table["columns"] == ["resourceSpans"]
    project, upload = api.upload("rows.jsonl", json.dumps({"span_id": 7, "answer": "Yes."}))
    assert api("GET", f"{project}/uploads/{upload}")["columns"] == ["span_id", "answer"]


def test_imported_numbers_are_filtered_by_their_size(api):
    values = ("10", "9", None, "b", -1.5, "2024-01-02", "1E2", "1.2.3", "5 stars", "")
    table = api.table([{"n": n, "k": 1} for n in values])
    assert table.numbers(filter=f"{table.column('n')}:at_least:1") == [0, 1, 6]
    assert table.numbers(filter=f"{table.column('n')}:at_most:9") == [1, 4]


def test_a_column_of_many_distinct_scores_is_read_alike(scored, monkeypatch):
    scored.edit("answer", 3, "Stale now.")
    grouped = scored("GET", "/insights")["evaluators"]
    monkeypatch.setattr("evalign.store.grid._MOST_GROUPS", 1)
    scored.edit("question", 0, "Unread, but it empties what the server remembers.")
    assert scored("GET", "/insights")["evaluators"] == grouped
    assert scored.numbers(filter=f"{scored.polite}:fail") == [7, 11]


def test_a_connections_default_name_follows_its_model(api, server):
    for given, expected in ((MODEL, "openai/newer"), ("judge", "judge")):
        path = f"/models/{api.connect(server, name=given)['id']}"
        edited = {"provider": "openai", "model": "newer", "name": given, "base_url": server.url}
        assert api("PUT", path, edited)["name"] == expected


def test_sorting_puts_numbers_in_order_and_blanks_last(api):
    table = api.table([{"n": n, "k": 1} for n in ("10", "9", None, "b", -1.5, "A", "2024-01-02")])
    column = table.column("n")
    assert table.numbers(sort=column) == [4, 1, 0, 6, 5, 3, 2]
    assert table.numbers(sort=column, descending=True) == [3, 5, 6, 0, 1, 4, 2]
    table.edit("n", 1, "11")
    assert table.numbers(sort=column, offset=1, limit=2) == [0, 1]


def test_search_ignores_case_and_takes_wildcards_as_text(api):
    table = api.table([{"text": text} for text in ("École [1]", "100% sure", "a_b", "AXB")])
    found = {words: table.numbers(q=words) for words in ("%", "a_b", "axb", "cole [", "\0")}
    assert found == {"%": [1], "a_b": [2], "axb": [3], "cole [": [0], "\0": []}
    assert table.numbers(q="éCOLE [") == [0]


def test_filters_combine_and_insights_follow_them(scored):
    fails, answer = f"{scored.polite}:fail", scored.column("answer")
    assert scored.numbers(filter=fails) == [3, 7, 11]
    assert scored.numbers(filter=[fails, f"{answer}:contains:answer 1"]) == [11]
    assert scored.numbers(filter=f"{scored.polite}:at_most:1") == [3, 7, 11]
    assert scored.numbers(sort=scored.polite, limit=4) == [3, 7, 11, 0]
    [whole] = scored("GET", "/insights")["evaluators"]
    assert (whole["summary"]["pass_rate"], whole["summary"]["mean"]) == (0.75, 4)
    assert [bar["passed"] + bar["failed"] for bar in whole["distribution"]] == [3, 0, 0, 0, 9]
    [part] = scored("GET", "/insights", q="answer 1")["evaluators"]
    assert (part["counts"]["pass"], part["counts"]["fail"]) == (2, 1)
    scored.refused(422, "GET", "/rows", filter=f"{answer}:pass")


def test_a_cell_shows_what_lies_behind_it(scored):
    outcome = scored("GET", f"/columns/{scored.polite}/cells/3")["outcome"]
    [call] = outcome["calls"]
    assert outcome["reason"] == "It is rude."
    assert "Rude answer 3." in call["prompt"]["user"]
    assert json.loads(call["reply"])["score"] == 1
    assert call["cost"] == pytest.approx((call["input_tokens"] + 2 * call["output_tokens"]) / 1e6)


def test_an_edit_makes_only_its_dependents_stale(scored, server):
    scored.edit("question", 0, "Unread by the judge")
    scored.edit("answer", 3, "Kind after all.")
    assert scored.numbers(filter=f"{scored.polite}:stale") == [3]
    assert scored("GET", "/insights")["evaluators"][0]["summary"]["scored"] == 11
    assert scored("POST", "/estimates", {"cells": "stale"})["totals"]["calls"] == 1
    assert scored.run(cells="stale")["total"] == 1
    assert scored.numbers(filter=f"{scored.polite}:fail") == [7, 11]
    assert len(server.bodies) == 13


def test_a_threshold_costs_nothing_and_a_prompt_makes_cells_stale(scored):
    path = f"/columns/{scored.polite}"
    scored("PUT", path, {"spec": POLITE | {"pass": ">= 1", "name": "civil"}})
    assert all(cell["passed"] for cell in scored.cells(scored.polite))
    changed = {"spec": POLITE | {"prompt": "Kind? {{answer}}"}}
    scored.refused(409, "PUT", path, changed | {"version": "older"})
    scored("PUT", path, changed)
    assert all(cell["stale"] and cell["passed"] is None for cell in scored.cells(scored.polite))


def test_of_simultaneous_edits_one_wins_and_the_others_are_told(api):
    table = api.table([{"a": "x", "b": [1]}])
    path = f"{table.prefix}/columns/{table.column('a')}/cells/0"
    with ThreadPoolExecutor(4) as pool:
        answers = list(
            pool.map(lambda text: api.client.put(path, json={"text": text, "revision": 0}), "abcd")
        )
    [winner] = [answer.json()["text"] for answer in answers if answer.status_code == 200]
    told = [answer.json()["current"]["value"] for answer in answers if answer.status_code == 409]
    assert told == [winner] * 3
    assert table.edit("b", 0, "[1, 2]")["cell"]["value"] == [1, 2]


def test_column_names_never_clash_and_read_columns_stay(scored):
    for name in ("Answer", "polite", "polite.passed"):
        scored.refused(409, "POST", "/plain-columns", {"type": "empty", "name": name})
    scored.refused(409, "POST", "/columns", {"spec": POLITE})
    answer = f"/columns/{scored.column('answer')}"
    assert "'polite'" in scored.refused(409, "DELETE", answer)["detail"]
    revision = scored("GET")["evaluation"]["revision"]
    scored("DELETE", f"/columns/{scored.polite}")
    assert scored("GET")["evaluation"]["revision"] > revision
    assert scored("PATCH", answer, {"name": "reply"})["name"] == "reply"


def test_ids_of_another_evaluation_are_not_found(api, scored):
    other = api.table(rude_every_fourth(2), "other")
    other.refused(404, "GET", f"/columns/{scored.polite}/cells/0")
    other.refused(404, "GET", f"/runs/{scored.ended()['id']}")
    scored.refused(404, "GET", f"/columns/{scored.polite}/cells/12")


def test_an_evaluator_reads_a_generated_column(api, server):
    server.script = lambda body: fail_the_rude(body) if "response_format" in body else "Rude answer"
    api.connect(server)
    table = api.table(rude_every_fourth(2))
    reply = table.add({"type": "prompt", "name": "reply", "prompt": "{{question}}", "model": MODEL})
    judge = POLITE | {"map": {"answer": "reply"}}
    assert "Run it first" in table.refused(422, "POST", "/trials", {"spec": judge})["detail"]
    polite = table.add(judge)
    table.run(columns=[polite])
    assert [cell["passed"] for cell in table.cells(polite)] == [False, False]
    table.edit("question", 1, "New?")
    assert table.numbers(filter=[f"{reply}:stale", f"{polite}:stale"]) == [1]


def test_a_trial_keeps_no_cell_and_is_not_paid_for_twice(api, server):
    api.connect(server)
    table = api.table(rude_every_fourth(5))
    tried = table("POST", "/trials", {"spec": POLITE})
    assert [row["cell"]["value"] for row in tried["rows"]] == [4, 4, 4]
    assert len(table("GET")["columns"]) == 2
    table.add(POLITE)
    table.run()
    assert len(server.bodies) == 5


def test_a_global_evaluator_is_an_independent_copy(api, scored):
    column = scored.add(POLITE | {"name": "kind"}, save_globally=True)
    scored("PUT", f"/columns/{column}", {"spec": POLITE | {"name": "kind", "max_score": 10}})
    [saved] = api("GET", "/evaluators")
    assert saved["spec"] == POLITE | {"name": "kind", "type": "score"}
    api.refused(409, "POST", "/evaluators", {"spec": POLITE | {"name": "Toxicity"}})
    api("DELETE", f"/evaluators/{saved['id']}")
    assert scored.column("kind") == column


def test_exports_follow_the_view_and_keep_formulas_as_text(api, scored):
    scored.edit("question", 7, "=1+1")

    def export(kind):
        view = {"format": kind, "filter": f"{scored.polite}:fail"}
        return api.client.get(f"{scored.prefix}/export", params=view).content

    assert export("csv").decode().splitlines()[2].startswith("'=1+1,Rude answer 7.,1,false")
    cell = openpyxl.load_workbook(io.BytesIO(export("xlsx"))).active["A3"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")
    assert [json.loads(line)["polite"] for line in export("jsonl").splitlines()] == [1, 1, 1]


def test_the_library_s_evaluation_runs_once_its_model_is_connected(api, server):
    evalign.score_sync(rude_every_fourth(3), [POLITE], model=MODEL, base_url=server.url)
    table = Evaluation(api.client, api("GET", "/projects/1/evaluations")[0]["id"])
    polite = table.column("polite")
    spec = table("GET")["columns"][-1]["spec"]
    table("PUT", f"/columns/{polite}", {"spec": spec | {"pass": "> 4.5"}})
    table.edit("answer", 0, "Another.")
    assert "not connected" in table.refused(422, "POST", "/runs", {})["detail"]
    assert f"Connect {MODEL}" in api.client.post(f"{table.page}/estimate", json={}).text
    api.connect(server)
    assert table.run()["total"] == 1


def test_two_evaluations_are_compared(api, scored):
    rows = [row | {"answer": f"Rude answer {n}!"} for n, row in enumerate(rude_every_fourth(12))]
    worse = api.table(rows[::-1], "worse")
    refusal = worse.refused(422, "GET", "/comparison", base=scored.id)
    assert "no evaluator in common" in refusal["detail"]
    worse.add(POLITE)
    worse.run()
    report = worse("GET", "/comparison", base=scored.id)
    assert (report["verdict"], report["regressed"], report["difference"]) == ("worse", 9, -3)
    page = api.client.get(f"{worse.page}/compare", params={"base": scored.id}).text
    first = page.partition("is worse in 9 rows")[2].partition("</article>")[0]
    for text in ("replies, row 1<", "Kind answer 0.", "worse, row 12<", "Rude answer 0!"):
        assert text in first
    assert "--" not in page


def test_pages_show_any_text_as_text(api, server):
    nasty = "<img src=x>{{7*7}}\0\ud800"
    server.script = lambda body: {"reason": "<img src=x>", "score": 2}
    api.connect(server)
    table = api.table([{"answer": nasty, "<img src=x>": 1}], "<img src=x>")
    polite = table.add(POLITE)
    table.run()
    table("POST", "/review")
    assert table.cells(table.column("answer"))[0]["value"] == nasty
    parts = (
        "",
        "/rows/0",
        f"/columns/{polite}/cells/0",
        "/review",
        "/insights?sort=99",
        "/compare",
    )
    for part in (*parts, f"/column-form?column_id={polite}", "/column-form?type=thumbs"):
        page = api.client.get(table.page + part)
        assert page.status_code == 200
        assert "<img src=x" not in page.text
    assert "&lt;img src=x&gt;{{7*7}}" in api.client.get(table.page).text


def test_every_system_evaluator_has_a_form_and_a_page(api):
    table = api.table([{"question": "Why?", "answer": "So.", "context": "So it is."}])
    for each in api("GET", "/system-evaluators"):
        form = api.client.get(f"{table.page}/column-form", params={"use": each["name"]}).text
        assert all(f"Column for {variable}" in form for variable in each["variables"])
        assert ("read-only" in form) == bool(each["prompt"])
        assert each["name"] in api.client.get(f"/evaluators/system/{each['name']}").text


@pytest.mark.parametrize("written", ["> 0.3", ">= 0.3", "< 0.3", "<= 0.3", "true", "false"])
def test_whole_columns_pass_as_single_cells_do(written):
    threshold, values = Threshold.parse(written), [0, 0.1 + 0.2, 0.3, 0.29999, 1, np.nan]
    assert passing(threshold, np.array(values)).tolist() == list(map(threshold.passes, values))


def test_a_run_stops_when_its_cells_would_arrive_stale(scored, built_app):
    built_app.state.workspace.runner.launch = lambda run_id: None
    path = f"/columns/{scored.polite}"
    scored("POST", "/runs", {"cells": "all"})
    scored("PUT", path, {"spec": POLITE | {"pass": "> 4"}})
    assert scored("GET", "/latest-run")["status"] == "running"
    scored("PUT", path, {"spec": POLITE | {"prompt": "Kind? {{answer}}"}})
    assert scored("GET", "/latest-run")["status"] == "stopping"


def test_a_headings_rate_says_when_it_covers_only_some_rows(api, scored):
    assert "75%</template>" in api.client.get(f"{scored.page}/rates").text
    scored.edit("answer", 3, "Stale now.")
    assert "81.8% of 11</template>" in api.client.get(f"{scored.page}/rates").text


def test_a_run_stops_when_its_column_is_deleted(scored, built_app):
    built_app.state.workspace.runner.launch = lambda run_id: None
    scored("POST", "/runs", {"cells": "all"})
    scored("DELETE", f"/columns/{scored.column('question')}")
    assert scored("GET", "/latest-run")["status"] == "running"
    scored("DELETE", f"/columns/{scored.polite}")
    assert scored("GET", "/latest-run")["status"] == "stopping"


def test_a_cell_says_that_it_outlived_a_failed_rerun(api, scored, server):
    server.script = lambda body: "No score at all."
    scored.run(cells="all", force=True, rows=[0])
    kept, untouched, *_ = scored.cells(scored.polite)
    assert (kept["value"], bool(kept["failed_rerun"]), untouched["failed_rerun"]) == (5, True, None)
    assert api.client.get(f"{scored.page}/grid").text.count('class="kept"') == 1
    assert (
        "from an earlier run"
        in api.client.get(f"{scored.page}/columns/{scored.polite}/cells/0").text
    )
