import re

import pytest

from evalign import stats
from evalign.core.text import NO_ANSWER
from tests.support.studio import MODEL, POLITE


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


def test_a_judge_gets_figures_only_from_thumbs_on_the_reply_that_it_scores(api, server):
    api.connect(server)
    rows = [{"question": f"Q{n}?", "old_reply": "Old.", "new_reply": "New."} for n in range(4)]
    table = api.table(rows)
    prompts = {
        "old": "{{question}} {{old_reply}}",
        "old_alone": "{{old_reply}}",
        "new": "{{question}} {{new_reply}}",
        "asked": "{{question}}",
    }
    for name, prompt in prompts.items():
        table.add({"name": name, "prompt": prompt, "model": MODEL})
    table.add({"use": "fluency", "name": "fluent", "model": MODEL, "map": {"output": "new_reply"}})
    table.run()

    def thumbs(name, *judges):
        human = table("POST", "/plain-columns", {"type": "thumbs", "name": name, "judges": judges})
        for position in range(4):
            table("PUT", f"/columns/{human['id']}/review/{position}", {"value": 0})
        return human["id"]

    def checked(human):
        found = table("GET", "/insights", human=human)["evaluators"]
        names = [each["column"]["name"] for each in found if each["agreement"]]
        assert names == [each["column"]["name"] for each in found if each["corrected"]]
        counts = table("GET", "/disagreements", human=human)["counts"]
        assert [int(key) for key in counts if counts[key]] == list(map(table.column, names))
        return names

    on_old = thumbs("on_old", "question", "old_reply")
    assert checked(on_old) == ["old", "old_alone"]
    new_reply = {"column": table.column("new_reply")}
    table.refused(422, "PUT", f"/columns/{on_old}/rated", new_reply)

    on_both = thumbs("on_both", "question", "old_reply", "new_reply")
    assert checked(on_both) == []
    for part in ("insights?", "review?position=0&", "disagreements?"):
        page = api.client.get(f"{table.page}/{part}human={on_both}")
        assert "Which column do the thumbs in “on_both” rate?" in page.text
    table("PUT", f"/columns/{on_both}/rated", new_reply)
    assert checked(on_both) == ["new", "fluent"]


def test_the_disagreements_follow_the_view(scored):
    review(scored, scored("POST", "/review")["id"], 12, lambda row: 1)
    found = scored("GET", "/disagreements", q="answer 1")
    assert ([row["number"] for row in found["rows"]], found["compared"]) == ([11], 3)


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


@pytest.fixture
def two_replies(api, server):
    api.connect(server)
    table = api.table([{"question": "Q?", "old_reply": "Old.", "new_reply": f"{n}."} for n in "ab"])
    table.human = table("POST", "/review")["id"]
    table.old, table.new = ({"column": table.column(f"{age}_reply")} for age in ("old", "new"))
    return table


def test_a_judge_of_two_replies_gets_no_figures_until_the_scored_one_is_known(api, two_replies):
    table, path = two_replies, f"/columns/{two_replies.human}"
    spec = POLITE | {"prompt": "We said {{old_reply}}. Is the new reply polite? {{new_reply}}"}
    judge = table.add(spec)
    table.run()
    review(table, table.human, 2, lambda row: 1)

    def checked():
        [insight] = table("GET", "/insights")["evaluators"]
        return insight["fit"], bool(insight["agreement"] or insight["corrected"])

    assert checked() == ("unknown", False)
    table("PUT", f"{path}/rated", table.old)
    assert checked() == ("unknown", False)
    assert "Which column does “polite” score?" in api.client.get(f"{table.page}/insights").text
    table.refused(
        422, "PUT", f"{path}/scored", {"judge": judge, "column": table.column("question")}
    )
    table("PUT", f"{path}/scored", table.new | {"judge": judge})
    assert checked() == ("other", False)
    table("PUT", f"{path}/rated", table.new)
    assert checked() == ("same", True)
    table("PUT", f"/columns/{judge}", {"spec": spec | {"prompt": "{{new_reply}} {{old_reply}}?"}})
    assert checked() == ("unknown", False)


def test_thumbs_stay_with_the_column_that_was_chosen_for_them(two_replies):
    table, path = two_replies, f"/columns/{two_replies.human}/rated"
    for choice in (table.new, table.old):
        table("PUT", path, choice)
    review(table, table.human, 1, lambda row: 0)
    table("PUT", path, table.old)
    for choice in (table.new, {"column": None}):
        assert "given on 'old_reply'" in str(table.refused(409, "PUT", path, choice))
    added = table("POST", path, table.new)
    assert (added["name"], added["spec"]["rates"]) == ("human_new_reply", table.new["column"])
    assert table("GET", "/review", human=added["id"])["reviewed"] == 0
    assert table("GET", "/review", human=table.human)["reviewed"] == 1


def test_rows_without_an_answer_are_not_drawn(api, server):
    api.connect(server)
    table = api.table([{"output": "Kind." if n < 3 else NO_ANSWER} for n in range(8)])
    table.add(POLITE)
    table.run()
    human = table("POST", "/review")["id"]
    assert sorted(review(table, human, 3, lambda row: row % 2)) == [0, 1, 2]
    step = table("GET", "/review")
    assert (step["position"], step["reviewed"], step["total"]) == (None, 3, 3)
