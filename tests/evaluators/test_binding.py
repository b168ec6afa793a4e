import pytest

from evalign import InputError, Judge
from evalign.columns.binding import bind, suggest_mapping
from evalign.columns.config import parse_spec
from evalign.tables.reading import open_table

pytestmark = pytest.mark.usefixtures("command_line_words")

RAG = ["question", "contexts", "answer", "ground_truth"]


def bound(specs, columns, **mapping):
    return bind([parse_spec(spec) for spec in specs], columns, mapping)


def mapped(spec, columns, **mapping):
    return list(bound([spec], columns, **mapping)[0].mapping.values())


def generated(name, prompt):
    return {"type": "prompt", "name": name, "prompt": prompt}


@pytest.mark.parametrize(
    ("spec", "columns", "expected"),
    [
        ("coherence", [" OUTPUT", "answer"], [" OUTPUT"]),
        ("exact_match", ["Expected Answer", "Agent Answer"], ["Agent Answer", "Expected Answer"]),
        ("query_relevance", RAG, ["question", "question", "answer"]),
        ("groundedness", RAG, ["contexts", "answer"]),
        ("groundedness", ["input", "output"], ["input", "output"]),
        ("completeness", ["input", "Document", "output"], ["Document", "output"]),
        ("context_precision", RAG[:3], ["question", "answer", "contexts"]),
        ("context_precision", ["input", "context", "reference"], ["input", "context", "reference"]),
        ("context_entity_recall", ["context", "reference"], ["context", "reference"]),
        ({"use": "contains", "params": {"text": "x"}}, RAG, ["answer"]),
        (
            Judge(name="j", prompt="{{ Ответ бота }} {{问题}}"),
            ["问题", "ответ_бота"],
            ["ответ_бота", "问题"],
        ),
        (Judge(name="j", prompt="{{answer}}"), ["response"], ["response"]),
    ],
)
def test_variables_find_their_columns(spec, columns, expected):
    assert mapped(spec, columns) == expected


@pytest.mark.parametrize(
    ("spec", "columns", "remedy"),
    [
        ("coherence", ["text", "id"], "--map output=COLUMN"),
        ("coherence", ["answer", "response"], "--map output=COLUMN"),
        ("coherence", ["Output", "OUTPUT"], "--map output=COLUMN"),
        ("groundedness", ["question", "answer"], "--map input=COLUMN"),
        ("paraphrasing", ["source", "contexts", "output"], "--map input=COLUMN"),
        ("context_recall", ["input", "reference_contexts", "reference"], "--map contexts=COLUMN"),
        (Judge(name="j", prompt="{{my text}}"), ["output"], "--map 'my text=COLUMN'"),
    ],
)
def test_a_missing_or_ambiguous_column_lists_the_columns(spec, columns, remedy):
    with pytest.raises(InputError, match=remedy) as refused:
        mapped(spec, columns)
    assert all(f"'{column}'" in str(refused.value) for column in columns)


def test_a_map_must_name_a_variable_and_a_column():
    with pytest.raises(InputError, match="no evaluator here has the variable 'ouput'"):
        mapped("coherence", RAG, ouput="answer")
    with pytest.raises(InputError, match=r"no such column\. Did you mean 'answer'"):
        mapped("coherence", RAG, output="anwser")
    with pytest.raises(InputError, match="does not have the variable 'input'"):
        mapped({"use": "coherence", "map": {"input": "question"}}, RAG)


def test_a_map_for_the_question_does_not_become_the_source_text():
    both, columns = ["groundedness", "faithfulness"], ["Frage", "Stellen", "answer"]
    grounded, faithful = bound(both, columns, input="Frage", contexts="Stellen")
    assert (grounded.mapping["input"], faithful.mapping["input"]) == ("Stellen", "Frage")
    assert bound(both, RAG, input="question")[0].mapping["input"] == "contexts"
    assert mapped("groundedness", [*RAG, "notes"], input="notes") == ["notes", "answer"]
    with pytest.raises(InputError, match="--map source=COLUMN"):
        bound(["groundedness", "gpt_similarity"], RAG[::2], input="question")


def test_the_shared_map_fills_what_is_open_or_else_overrides():
    own = {"use": "coherence", "map": {"output": "a"}}
    kept, filled = bound([own, "fluency"], ["a", "b"], output="b")
    assert (kept.mapping, filled.mapping) == ({"output": "a"}, {"output": "b"})
    assert kept.warnings
    assert mapped(own, ["a", "b"], output="b") == ["b"]


@pytest.mark.parametrize(
    ("present", "name"),
    [
        (["coherence"], "coherence_2"),
        (["coherence.reason"], "coherence_2"),
        (["coherence", "coherence_2.passed"], "coherence_3"),
    ],
)
def test_a_data_column_is_never_overwritten(present, name):
    [binding] = bound(["coherence"], ["output", *present])
    assert binding.name == name
    assert name in binding.warnings[0]


def test_one_name_twice_is_refused_but_one_evaluator_twice_is_not():
    with pytest.raises(InputError, match="Two columns are named 'fluency'"):
        bound(["fluency", "fluency"], RAG)
    second = {"use": "fluency", "name": "of reference", "map": {"output": "ground_truth"}}
    assert [each.name for each in bound(["fluency", second], RAG)] == ["fluency", "of reference"]


def test_generated_columns_come_before_their_readers():
    specs = ["fluency", generated("answer", "{{draft}}"), generated("draft", "{{question}}")]
    assert [each.name for each in bound(specs, ["question"])] == ["draft", "answer", "fluency"]
    with pytest.raises(InputError, match="circle"):
        bound([generated("a", "{{b}}"), generated("b", "{{a}}")], ["question"])


def test_a_renamed_generated_column_is_still_the_one_that_is_scored():
    old_against_new = {
        "use": "exact_match",
        "map": {"output": "answer_2", "ground_truth": "answer"},
    }
    specs = [generated("answer", "Improve {{answer}}"), "fluency", old_against_new]
    improved, fluency, match = bound(specs, ["answer"])
    assert (improved.name, improved.mapping) == ("answer_2", {"answer": "answer"})
    assert fluency.mapping == {"output": "answer_2"}
    assert match.mapping == old_against_new["map"]


def test_a_suggestion_leaves_open_what_it_cannot_tell():
    found = suggest_mapping(parse_spec("faithfulness"), ["question", "answer", "response"])
    assert found == {"input": "question", "output": None, "contexts": None}


def test_public_tables_map_as_they_are(reference):
    def columns(name):
        return open_table(reference / "data" / name).columns

    for name in ("v01_results_report", "v01_results_helpdesk", "v01_testset_helpdesk"):
        found = mapped("noise_sensitivity", columns(f"tables/ragas_{name}.csv"))
        assert found == ["question", "answer", "contexts", "ground_truth"]
    found = mapped("noise_sensitivity", columns("tables/ragas_v02_results_books.csv"))
    assert found == ["user_input", "response", "retrieved_contexts", "reference"]
    found = mapped("ground_truth_relevance", columns("tables/agent_results_french.xlsx"))
    assert found == ["Question", "Expected Answer", "Agent Answer"]
    sources = {"ragtruth_qa": "contexts", "mtrag": "contexts", "topicalchat": "context"}
    for name in (*sources, "summeval", "qags_cnndm", "qags_xsum", "paws"):
        found = mapped("groundedness", columns(f"judges/{name}.jsonl"))
        assert found == [sources.get(name, "input"), "output"]
    found = mapped("context_precision", columns("judges/clapnq_relevance.jsonl"))
    assert found == ["input", "context", "reference"]


def test_a_map_may_name_a_usual_variable_that_nothing_reads():
    [binding] = bound(["coherence"], ["Q", "A"], input="Q", output="A")
    assert binding.mapping == {"output": "A"}
    assert binding.warnings == ["--map: nothing here reads input."]
    with pytest.raises(InputError, match="the variables are: answer"):
        bound([Judge(name="j", prompt="{{answer}}")], ["answer", "A"], output="A")
