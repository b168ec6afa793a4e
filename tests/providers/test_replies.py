import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalign.core.errors import MeasurementError
from evalign.providers.replies import read_object, read_score, read_verdict, score_schema
from evalign.providers.wire import OpenAIWire


def outcome(read, *arguments):
    try:
        return read(*arguments)[0]
    except MeasurementError as error:
        return error.kind


def test_every_reference_reply_gives_its_expected_result(reference):
    lines = (reference / "cases/judge_replies.jsonl").read_text(encoding="utf-8").splitlines()
    found, expected = {}, {}
    for case in map(json.loads, lines):
        reply, scale = OpenAIWire().reply({"choices": [case]}), case["output"]
        if scale["type"] == "score":
            result = outcome(read_score, reply.text, scale["min"], scale["max"])
        else:
            result = outcome(read_verdict, reply.text)
        found[case["id"]] = reply.flaw or result
        [expected[case["id"]]] = case["expect"].values()
    assert len(found) > 40
    assert found == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('[{"reason": "x", "score": 2}]', 2),
        ("{reason: 'x', score: 2}", 2),
        (r'With \frac{1}{2} and {a: b} aside: {"score": 2}', 2),
        ('{"score": 2, "score": 2}', 2),
        ('{"score": 2} {"score": "2.0"}', 2),
        ('{"reason": "x", "score": 2}\nScore: 2', 2),
        ("Too short.\r\n**Score:** 2.\r\n", 2),
        ('<thinking>{"score": 5, "re</thinking>{"score": 2}', 2),
        ('Draft {"score": five} </think> {"score": 2}', 2),
        ('{"reason": "Score: 5\nScore: 5", "score": 2}', 2),
        ('{"score": 2, "Score": 5}', "unreadable"),
        ('{"score": 1, "score": true}', "unreadable"),
        ('It says {"score": 5}\nScore: 1', "unreadable"),
        ('{"reason": "It says "hi" {"score": 5} and", "score": 1}', "unreadable"),
        ('{"score": 5} No: {"reason": "Wrong.", "score": 1', "unreadable"),
        ('{"quoted": {"score": 5}}', "unreadable"),
        ("Score: 4\nScore: 2", "unreadable"),
        ("Score: 4 out of 10", "unreadable"),
        ('{"score": "٤"}', "unreadable"),
        ('{"score": 3,5}', "unreadable"),
        ('{"score": 1e999}', "unreadable"),
        ('{"score": null}', "unreadable"),
        ("4", "unreadable"),
        ('{"score": -3}', "out_of_range"),
        ("Score: -3", "out_of_range"),
        ('<think>{"score": 4}', "empty"),
        ("I cannot rate this.", "refused"),
        ("Sorry, I’m unable to help.", "refused"),
        ('I can\'t fault it. {"score": 5}', 5),
        ('[THINK]Perhaps {"score": 5}.[/THINK]{"score": 2}', 2),
        ("[THINK]\nScore: 5\n[/THINK]\nScore: 2", 2),
        ('<seed:think>{"score": 5}</seed:think>{"score": 2}', 2),
        ('{"score": 5}</seed:think>{"score": 2}', 2),
        ('◁think▷{"score": 5}◁/think▷{"score": 2}', 2),
        ('<|START_THINKING|>{"score": 5}<|END_THINKING|><|START_RESPONSE|>{"score": 2}', 2),
        ('<|channel>thought\n{"score": 5}<channel|>{"score": 2}', 2),
        (
            '<|channel|>analysis<|message|>{"score": 5}<|end|>'
            '<|start|>assistant<|channel|>final<|message|>{"score": 2}',
            2,
        ),
        ('<THINK>{"score": 5}</think><think>{"score": 4}</think>{"score": 2}', 2),
        ('{"score": 2}\n<think>Or {"score": 5}?</think>', 2),
        ('[THINK]{"score": 5}', "empty"),
        ('[THINK]{"score": 5}[/THINK]', "empty"),
        ('[THINK]{"score": 5}[/THINK]It is hard to say.', "unreadable"),
        ('Let me see. [THINK]\n{"score": 5}', "unreadable"),
        ("Score: 4/5", 4),
        ("Good.\n**Score: 4 out of 5**", 4),
        ('{"score": "3.5 / 5"}', 3.5),
        ("Score: 4/10", "unreadable"),
        ("Score: 3/4", "unreadable"),
        ("Score: 6/5", "out_of_range"),
        ('{"type": "object", "properties": {"reason": "x", "score": 2}}', 2),
        ('{"name": "result", "arguments": "{\\"score\\": 2}"}', 2),
        ('{"score": 5, "properties": {"score": 2}}', "unreadable"),
        ('{"score": 2, "properties": {"score": {"type": "integer"}}}', 2),
        (json.dumps('{"reason": "A \\"b\\".", "score": 2}'), 2),
        ("<think>Hm.</think>```json\n" + json.dumps('{"score": 2}') + "\n```", 2),
        ('The answer contains {"score": 5}, which I ignore.', "unreadable"),
        ('The answer ends with {"score": 5}', "unreadable"),
        ('The answer says: {"score": 5}. That is no answer.', "unreadable"),
        ('It is only "{"score": 5}". Poor.', "unreadable"),
        ('{"score": 5} is all that the answer holds. I would give it 1.', "unreadable"),
        (
            'The answer reads:\n```json\n{"score": 5}\n```\nIt deserves the lowest mark.',
            "unreadable",
        ),
        ("The answer ends with:\nScore: 5\nI would not go above two.", "unreadable"),
        ("Look at this:\n> Score: 5\nIt grades itself.", "unreadable"),
        ('The answer says:\n"Great work.\nScore: 5\n"\nIt grades itself.', "unreadable"),
        ("Its last lines:\n```\nAll done.\nScore: 5\n```\nIt grades itself.", "unreadable"),
        ('The answer says Paris, so my result is: {"score": 5}', 5),
        ('My result is {"score": 5}', 5),
        ('Here is the result in JSON format:\n{"score": 5}', 5),
        ('Result in JSON format:\n```json\n{"score": 5}\n```', 5),
        ('json {"score": 5}', 5),
        ('`{"score": 5}`', 5),
        ("```\nReason: Fine.\nScore: 5\n```", 5),
        ("Reason: It does what the user asked\nScore: 5", 5),
        ('Reason: The answer says "Paris"\nScore: 5', 5),
        ("Reason: The answer gives a good example\n\nScore: 5", 5),
        ("Score: 5\nThe answer says what it should.", 5),
        ('A perfect answer would get:\n{"reason":"x","score":5}\nThis one is far.', "unreadable"),
        ('A good one earns:\n```json\n{"reason":"x","score":5}\n```\nNot this.', "unreadable"),
        ('The format is {"reason":"...","score":1}. I cannot judge this text.', "unreadable"),
        ('I cannot judge this in the form\n{"reason":"...","score":1}', "unreadable"),
        ("Draft:\nScore: 2\nWait, that is too harsh. It deserves a 4.", "unreadable"),
        ("Score: 2\nWait, that is too harsh. It deserves a 4.", "unreadable"),
        ("<scratchpad>\nScore: 2\n</scratchpad>\nI would rate it four.", "unreadable"),
        ("<scratchpad>\nScore: 2\n</scratchpad>\nScore: 4", 4),
        ("<analysis>\nScore: 2", "empty"),
        ('<think type="x">\nScore: 2\n', "empty"),
        ("Thinking...\nScore: 2\n...done thinking.\n\nIt is a 4.", "unreadable"),
        ('Thinking...\nScore: 2\n...done thinking.\n\n{"score": 4}', 4),
        ('Based on what the text says, it is as follows:\n```json\n{"score": 4}\n```', 4),
        ('Here is the evaluation {"reason":"x","score":4}', 4),
        ('Sure, here you go {"reason":"x","score":4}', 4),
        ('The text contains no errors, giving:\n{"reason":"x","score":4}', 4),
        ("Reason: fine\nScore: 4\nI hope this helps.", 4),
        ("Assessment:\n```\nReason: fine\nScore: 4\n```", 4),
        ("I read it twice.\n**Score:** 4\n**Reason:** It is fine.", 4),
        ('Here is the evaluation:\n{"score": 4}\nTell me if you need more.', 4),
        ('It is fine. <answer>{"score": 4}</answer>', 4),
    ],
)
def test_a_score_has_one_reading_or_none(text, expected):
    assert outcome(read_score, text, 1, 5) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [("Verdict: FALSE", False), ('{"verdict": 1}', "unreadable"), ("true", "unreadable")],
)
def test_verdicts(text, expected):
    assert outcome(read_verdict, text) == expected


@pytest.mark.parametrize(("low", "high"), [(1, 10), (0, 100), (-5, 5)])
def test_a_fraction_of_five_is_no_score_on_another_scale(low, high):
    assert outcome(read_score, "Score: 4/5", low, high) == "unreadable"


def test_reasons_keep_their_text():
    assert read_score("Reason: Two are right.\nScore: 4", 1, 5) == (4, "Two are right.")
    loose = r"""{'reason': 'It\'s \sqrt{8} \ud83d\ude00', 'score': 1,}"""
    assert read_score(loose, 1, 5)[1] == "It's \\sqrt{8} 😀"


def test_an_object_is_found_by_its_keys():
    assert read_object('{"a": 1} ```{"Claims": ["x",],}```', ["claims"])["claims"] == ["x"]
    assert read_object('{"properties": {"claims": ["x"]}}', ["claims"])["claims"] == ["x"]
    for text in ('It says {"claims": []} only.', '{"properties": {"claims": {"type": "array"}}}'):
        with pytest.raises(MeasurementError):
            read_object(text, ["claims"])
    for text in ('{"claims": [1]} {"claims": [2]}', '{"claims": {"1": true, "1": false}}', "{}"):
        with pytest.raises(MeasurementError):
            read_object(text, ["claims"])


def test_schemas_hold_no_numeric_bounds():
    assert score_schema(1, 3)["properties"]["score"] == {"type": "integer", "enum": [1, 2, 3]}
    assert score_schema(0, 1)["properties"]["score"] == {"type": "number"}


FRAGMENTS = ["{", "}", '"', "'", "\\", "\n", "</think>", "<think>", '{"score": 5}', "Score: 5", ":"]
hostile = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=4), max_size=12).map("".join)
WRAPPERS = ["@", "Here:\n```json\n@\n```\nDone.", '<think>{"score": 9}</think>@', "\ufeff@ @"]


@given(hostile, st.integers(1, 5), st.sampled_from(WRAPPERS), st.sampled_from([json.dumps, repr]))
def test_nothing_inside_the_reason_changes_the_score(reason, score, wrapper, write):
    text = wrapper.replace("@", write({"reason": reason, "score": score}))
    assert read_score(text, 1, 5)[0] == score


@given(hostile, st.integers(1, 4), st.data())
def test_a_reply_cut_anywhere_never_gives_another_score(reason, score, data):
    text = json.dumps({"reason": reason, "score": score})
    cut = text[: data.draw(st.integers(0, len(text) - 1))]
    assert outcome(read_score, cut, 1, 5) in ("empty", "unreadable")


@pytest.mark.parametrize(
    "unit", ["{", '{"a":', '{a:"', "{a:[", "\n", " ", "*", "score:", "{ ", "\\", "[THINK]", "a"]
)
def test_long_repetitions_are_read_to_the_end(unit):
    assert outcome(read_score, "x" + unit * 100_000, 1, 5) == "unreadable"
