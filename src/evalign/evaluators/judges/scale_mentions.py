"""Noticing that a custom prompt asks for another scale than the one its evaluator declares."""

import re
import unicodedata

from evalign.evaluators.scales import Scale

_NUMBER = r"(\d+(?:\.\d+)?)"
_ANCHOR = r"(?: ?\([^()\n]{0,60}\))?"
_UNIT = r"(?![\d.]*\d)(?! ?(?:word|sentence|line|paragraph|bullet|item|reason|example|error)s?\b)"
_UP_TO = r"-|–|—|~|〜|\.\.|to|and|through|à|bis|a|al|até|tot|до|到|至|から|에서|부터"
_RANGE = re.compile(rf"(?<![\d.]){_NUMBER}[分点점]?{_ANCHOR} ?(?:{_UP_TO}) ?{_NUMBER}{_UNIT}")
_BAND = re.compile(r" ?(?:[:=]|(?:if|for|when|means|is)\b)")
_MAXIMUM = re.compile(
    rf"(?:out of|\bsur|\bsobre|满分为?|滿分|[x_n] ?/) ?{_NUMBER}{_UNIT}"
    r"|(?<![\d.])(\d+)(?:[- ]point\b|分制|点満点|段階|점 ?만점)"
)
_RATING = re.compile(
    r"scale|scor|\brat(?:e|ing)|grade|stars|\bnot[ae]|number|échelle|skala|escala|scala|schaal"
    r"|bewert|punt[uo]|punteggio|calific|évalu|avali|valuta|оцен|шкал|балл|分|点|評価|评|점|평가"
)
_ASKING = (
    r"(?<!the )(?<!this )(?<!\{\{)"  # there the word is a noun or a variable
    r"\b(?:answer|reply|respond|return|say|output|print|give|assign|label|mark|classify)\b"
)
_PAIRS = (
    "yes no,true false,pass fail,correct incorrect,good bad,safe unsafe,relevant irrelevant,"
    "valid invalid,ja nein,oui non,sí no,sim não,да нет"
)
_OR = r"\W{0,3}(?:or|oder|ou|o|или|/|\|)\W{0,3}"
_CONDITION = r"\W{0,2} (?:if|when)\b[^\n]{0,120}?\b"
_CHOICE = "|".join(
    rf"{one}{_OR}{other}|{other}{_OR}{one}|{one}{_CONDITION}{other}\W{{0,2}} (?:if|when|otherwise)"
    for one, other in map(str.split, _PAIRS.split(","))
)
_TWO_ANSWERS = re.compile(
    rf"(?:{_ASKING}|antwort|répond|respond|ответ)[^.\n]{{0,25}}?\b({_CHOICE}|0{_OR}1|1{_OR}0)\b"
    r"|(是或否|はいかいいえ)"
)
_OTHER_MARKS = re.compile(r"letter grade|\bgrade\b[^.\n]{0,20}\ba ?(?:-|–|to) ?f\b|as a percentage")
# "0 otherwise" after a word that asks for an answer, or a rubric's line such as "0 = wrong".
_NAMED_SCORE = re.compile(r"(?<![\w.-])(-?\d+(?:\.\d+)?)\W? (?:if|otherwise|when)\b")
_RUBRIC_LINE = re.compile(r"[-* ]*(0) ?(?:[:=]|[-–] )")


def other_scale(prompt: str, scale: Scale) -> str | None:
    """Return the words of `prompt` that name a different scale, if there are any."""
    text = unicodedata.normalize("NFKC", prompt).lower()
    for sentence in re.split(r"(?<=[.!?])\s+|[\n。]", text):
        if scale.kind == "score" and (choice := _TWO_ANSWERS.search(sentence)):
            return choice[1] or choice[2]
        if marks := _OTHER_MARKS.search(sentence):
            return marks[0]
        is_rating = _RATING.search(sentence)
        if is_rating and (words := _other_numbers(sentence, scale)):
            return words
        asks = is_rating or re.search(_ASKING, sentence)
        for named in (
            *_NAMED_SCORE.finditer(sentence if asks else ""),
            _RUBRIC_LINE.match(sentence),
        ):
            if named and not scale.low <= float(named[1]) <= scale.high:
                return named[0].strip()
    return None


def _other_numbers(sentence: str, scale: Scale) -> str | None:
    for found in _RANGE.finditer(sentence):
        low, high = float(found[1]), float(found[2])
        is_band = low >= scale.low and high <= scale.high and _BAND.match(sentence, found.end())
        if low <= 1 and low < high and not is_band and (low, high) != (scale.low, scale.high):
            return found[0]
    for found in _MAXIMUM.finditer(sentence):
        if float(found[1] or found[2]) != scale.high:
            return found[0]
    return None
