import json
import re

import pytest

from evalign import stats
from evalign.api.workspace.labels import LabelForm, set_label
from tests.support.studio import POLITE


def review(table, human, count, verdict):
    rows = []
    for _ in range(count):
        step = table("GET", "/review")
        path = f"/columns/{human}/review/{step['position']}"
        table("PUT", path, {"value": verdict(step["row"])})
        rows.append(step["row"])
    return rows


def test_review_draws_every_row_once_and_hides_the_judge(api, scored):
    human = scored("POST", "/review")["id"]
    scored("PUT", f"/columns/{human}/labels/0", {"value": 1})
    for path in (f"{scored.prefix}/review", f"{scored.page}/review"):
        assert "It is " not in api.client.get(path).text
    rows = review(scored, human, 12, lambda row: 1)
    assert sorted(rows) == list(range(12)) != rows
    assert scored("GET", "/review")["position"] is None
    disputes = scored("GET", "/disagreements")
    assert sorted(row["number"] for row in disputes["rows"]) == [3, 7, 11]


def test_only_random_labels_on_unchanged_text_correct_the_rate(scored):
    human = scored("POST", "/review")["id"]
    drawn = review(scored, human, 8, lambda row: row % 2)
    picked = next(row for row in range(12) if row not in drawn)
    scored("PUT", f"/columns/{human}/labels/{picked}", {"value": 0})
    scored.edit("answer", edited := drawn.pop(), "Changed.")

    [insight] = scored("GET", "/insights")["evaluators"]
    expected = stats.corrected_rate(
        [None if row == edited else row % 4 != 3 for row in range(12)],
        [row % 2 if row in drawn else None for row in range(12)],
    )
    assert insight["corrected"]["labelled"] == 7
    assert insight["corrected"]["estimate"] == pytest.approx(expected.estimate)
    assert insight["corrected"]["interval"] == pytest.approx(list(expected.interval))
    assert insight["agreement"]["n"] == 8
    [skewed] = scored("GET", "/insights", filter=f"{human}:up")["evaluators"]
    assert skewed["corrected"] is None


def test_a_label_stays_tied_to_the_text_that_it_judged(scored):
    human = scored("POST", "/review")["id"]
    judged = scored("PUT", f"/columns/{human}/labels/3", {"value": 0})["judged"]
    scored.edit("answer", 3, "Mended.")
    detail = scored("GET", f"/columns/{human}/cells/3")
    assert list(detail["judged"].values()) == [{"answer": "Rude answer 3."}]
    assert scored.numbers(filter=f"{human}:down") == []
    scored.refused(409, "PUT", f"/columns/{human}/labels/3", {"value": 1, "judged": judged})
    scored.edit("answer", 3, "Rude answer 3.")
    assert scored.numbers(filter=f"{human}:down") == [3]


def test_reviewers_keep_their_own_labels_and_a_tie_says_nothing(api, scored):
    human = scored("POST", "/review")["id"]
    workspace = api.client.app.state.workspace
    for row, reviewer, value in ((0, "first", 1), (0, "second", 0), (1, "first", 1)):
        set_label(workspace, scored.id, human, row, reviewer, LabelForm(value=value))
    export = api.client.get(f"{scored.prefix}/export?format=jsonl").text
    tied, single, none = map(json.loads, export.splitlines()[:3])
    assert (tied["human"], tied["human.reviewer"]) == (None, "first, second")
    assert (single["human"], single["human.chosen"]) == (1, "picked")
    assert single["human.time"].endswith("+00:00")
    assert none["human.status"] is None


def test_a_comment_edited_elsewhere_is_not_overwritten(scored):
    comment = scored("POST", "/plain-columns", {"type": "comment", "name": "note"})["id"]
    path = f"/columns/{comment}/labels/0"
    scored("PUT", path, {"value": "First tab", "replaces": ""})
    refusal = scored.refused(409, "PUT", path, {"value": "Second tab", "replaces": ""})
    assert refusal["current"] == {"value": "First tab"}
    scored.refused(422, "PUT", path, {"value": 1})
    assert scored.numbers(q="first tab") == [0]


def test_thumbs_on_one_output_do_not_vouch_for_a_judge_of_another(scored):
    human = scored("POST", "/review")["id"]
    review(scored, human, 4, lambda row: 0)
    other = scored.add(POLITE | {"name": "asked", "map": {"answer": "question"}})
    scored.run()
    seen, unseen = scored("GET", "/insights")["evaluators"]
    assert seen["agreement"]["n"] == 4
    assert (unseen["agreement"], unseen["corrected"]) == (None, None)
    assert scored("GET", "/disagreements", judge=other)["rows"] == []


@pytest.mark.parametrize("labelled", [[0], [1], [0, 3]])
def test_pages_hold_with_few_labels_and_every_state_of_a_cell(api, labelled):
    pairs = [("a", "a"), ("a", None), ("{", "a"), ("b", "a"), ("a", "a")]
    table = api.table([{"answer": answer, "reference": truth} for answer, truth in pairs])
    match = table.add({"use": "exact_match"})
    table.run(rows=[0, 1, 2, 3])
    table.edit("answer", 2, "c")
    human = table("POST", "/review")["id"]
    for position in range(5):
        if table("GET", "/review", position=position)["row"] in labelled:
            table("PUT", f"/columns/{human}/review/{position}", {"value": 1})
    cells = [f"/columns/{column}/cells/{row}" for column in (match, human) for row in range(5)]
    for part in ("/insights", "/disagreements", "/rates", "/standings", "/rows/2", *cells):
        assert api.client.get(table.page + part).status_code == 200
    grid = api.client.get(f"{table.page}/grid").text
    states = re.findall(rf'<td class="(\w+)" data-column="{match}"', grid)
    assert states == ["pass", "not_applicable", "stale", "fail", "missing"]


def test_the_output_is_marked_and_comes_before_the_passages(api, server):
    api.connect(server)
    table = api.table([{"contexts": "['One.', 'Two.']", "answer": "So.", "question": "Why?"}])
    for name in ("groundedness", "faithfulness"):
        table.add({"use": name, "model": "openai/scripted"})
    table("POST", "/review")
    page = api.client.get(f"{table.page}/review").text
    parts = ("Why?", 'class="named judged"', "So.", ">One.</li>", ">Two.</li>")
    assert sorted(parts, key=page.index) == list(parts)
