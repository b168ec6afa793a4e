"""What happens to text before a model reads it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalign.core.errors import MeasurementError
from evalign.evaluators.local.language import require_english, require_mostly_english
from evalign.evaluators.local.sentences import (
    MAX_SENTENCE_CHARS,
    Source,
    find_claims,
    split_sentences,
)
from evalign.evaluators.local.toxicity import windows
from evalign.tables.reading import open_table

pytest.importorskip("sentencex", reason="needs evalign[local]")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Dr. Lee paid $3.50. She left.", ["Dr. Lee paid $3.50.", "She left."]),
        ("1. **Rinse** it\r\n2. Dry it\r\n---\r\n", ["Rinse it", "Dry it"]),
        ("The line breaks in\nthe middle.", ["The line breaks in the middle."]),
        ("Ｉt’s\u00a0o\u200bpen.", ["It's open."]),
    ],
)
def test_sentences_are_found_as_a_reader_sees_them(text, expected):
    assert split_sentences(text) == expected


@given(st.lists(st.text("abc", min_size=1, max_size=700), min_size=1, max_size=12))
def test_windows_are_bounded_and_lose_no_letter(pieces):
    sentences = split_sentences(" ".join(pieces))
    assert max(map(len, sentences)) <= MAX_SENTENCE_CHARS
    assert max(map(len, windows(sentences))) <= 300
    assert "".join(windows(sentences)).replace(" ", "") == "".join(pieces)


@pytest.mark.parametrize(
    ("answer", "claims"),
    [
        ("Sure! Based on the given passages, it opens at 9 [1].", ["It opens at 9."]),
        ("Passage 2 states that it is free (Passage 2).", ["It is free."]),
        ("Here are the steps:\n- Rinse it\nHope this helps! Anything else?", ["Rinse it"]),
        ("I don't know. The context does not mention refunds.", []),
        ("The text does not say why, but it closed in 1990.", ["It closed in 1990."]),
        ("It is free (Source: faq.pdf).\nSources: faq.pdf, page 2", ["It is free."]),
        ("If you have any other questions, feel free to ask. Have a nice day!", []),
        ("Sorry, the shop burned down.", ["The shop burned down."]),
        ("Thanks for asking! It is free. It is free.", ["It is free."]),
        ("Ada was jailed for two crimes:\nFraud", ["Ada was jailed for two crimes:", "Fraud"]),
    ],
)
def test_only_assertions_are_claims(answer, claims):
    assert find_claims(answer) == claims


def test_evidence_covers_the_whole_claim_rather_than_one_part_thrice():
    repeats = [f"The harbour ferry timetable changed in week {n}." for n in range(20)]
    source = Source([" ".join(repeats), "Tickets cost four euros."])
    best = source.select("The harbour ferry timetable says tickets cost money.", 1000)[:2]
    assert {source.passage_of[place] for place in best} == {0, 1}


@pytest.mark.parametrize(
    "text",
    [
        "Le magasin ferme à 18h.",
        "Du bist ein Idiot",
        "HALT DIE FRESSE DU IDIOT",
        "Eres un idiota",
        "Te voy a matar",
        "Nie wiem, co masz na myśli.",
        "你是个白痴",
        "Ты идиот",
        "Thanks for asking, mais tu es vraiment un gros connard",
        "Your order has shipped and will be there soon. " * 9 + "Der Zug fährt um acht Uhr ab.",
        "Have a very nice day and thank you for calling 你是个白痴",
    ],
)
def test_other_languages_are_refused(text):
    with pytest.raises(MeasurementError, match="only English") as refused:
        require_english(split_sentences(text), "output")
    assert refused.value.kind == "unsupported_language"


def test_short_slangy_and_name_heavy_english_is_accepted():
    texts = [
        *("ok", "42", "lol ur so dumb", "bruh no cap fr fr", "stfu noob", "gonna b late sry"),
        *("Gabriel García Márquez", "Ludwig van Beethoven", "Angela Merkel met François Hollande."),
        *("Crème brûlée is a dessert.", "Beijing (北京) is the capital.", "Set α to 5 µm."),
        *("SELECT id FROM users;", "See https://exemple.fr/les-prix-de-la-maison"),
    ]
    assert [text for text in texts if refuses(require_english, split_sentences(text))] == []


def test_a_source_may_quote_another_language_but_not_be_in_it():
    english, french = "The museum opens at nine on every weekday.", "Le musée est fermé le lundi."
    assert not refuses(require_mostly_english, [english] * 9 + [french])
    assert refuses(require_mostly_english, [english, french])


def test_every_answer_in_the_french_workbook_is_refused(reference):
    table = open_table(reference / "data/tables/agent_results_french.xlsx")
    answers = [row[table.columns.index("Agent Answer")] for row in table.rows()]
    assert [refuses(require_english, split_sentences(a)) for a in answers] == [True] * 25


def refuses(check, sentences):
    try:
        check(sentences, "text")
    except MeasurementError:
        return True
    return False
