"""Picks out the sentences of an answer that assert something."""

import re

from evalign.evaluators.local.sentences import split_sentences, words

_SOURCE = (
    r"(?:(?:the|these|this) )?(?:(?:given|provided|above|retrieved|first|second|third) )?"
    r"(?:passage|context|document|source|text|article|excerpt|information)s?"
    r"(?: #?\d\d?(?:(?:,| and|, and| &) (?:passage )?\d\d?)*\b)?(?: provided| given| above)?"
)
# No source says "according to passage 2" of itself, so such words would count as invented.
_ATTRIBUTION = re.compile(
    rf" ?[(\[](?:see |from |ref: )?{_SOURCE}(?:[,;] (?:{_SOURCE}|step \d+))*[)\]]"
    r"| ?[(\[]sources?: [^()\[\]]*[)\]]|^(?:source|reference)s?: .*"
    r"| ?\[\^?\d\d?(?:, ?\d\d?)*\]"
    rf"|\b(?:based on|according to|as (?:per|\w+ed in)) {_SOURCE}(?: (?:provided )?in {_SOURCE})?"
    r"(?:, ?| ?(?=[.:]))"
    rf"|(?:^|(?<=, )){_SOURCE} (?:also |further )?"
    r"(?:state|mention|say|explain|suggest|note|indicate)s?(?: that)? "
    rf"|^in {_SOURCE}, ",
    re.IGNORECASE,
)
_DECLINES = re.compile(
    rf"\b{_SOURCE} (?:do|does|did)(?: not|n't) (?:\w+ly )?"
    r"(?:provide|mention|contain|say|specify|state|give|include|offer|address)"
    rf"|\b(?:none|neither) of {_SOURCE} "
    rf"|\bnot (?:\w+ly )?(?:mentioned|provided|specified|stated) in {_SOURCE}"
    r"|\b(?:unable to|cannot|can't|not possible to) (?:answer|determine)\b"
    r"|\bI(?: am|'m)? (?:do not|don't|cannot|can't|could not|couldn't|unable to|not) "
    r"(?:know|have|find|provide|help|sure)\b"
    r"|\bthere is no (?:\w+ )?(?:information|mention)\b",
    re.IGNORECASE,
)
_COURTESY = re.compile(
    r"(?:sure|certainly|of course|okay|hello|hi|good luck|great question|thanks|thank you"
    r"|(?:I'm |I am )?sorry|I apologi[sz]e|(?:I'm |I'd be )?(?:happy|glad|here) to help"
    r"|I can help(?: you)? with that|you're welcome|have a (?:great|nice|good) day)"
    r"(?:[,!.]+ ?|$)"
    r"|(?:(?:I )?hope (?:this|that) helps|(?:please )?let (?:me|us) know"
    r"|(?:please )?(?:feel free|(?:don't|do not) hesitate) to (?:contact us|reach out|ask)"
    r"|if you (?:have|need) (?:any )?(?:other|more|further) (?:questions|help|assistance)"
    r"|(?:thanks|thank you) for)[^,;]*[,;]? ?",
    re.IGNORECASE,
)
_LEAD_IN = re.compile(r"\b(?:here(?:'s| is| are)|follow(?:s|ing)?)\b.*:$", re.IGNORECASE)
_CLAUSE_BREAK = re.compile(r",? but |; ")
_HEADING_WORDS = 4


def find_claims(answer: str) -> list[str]:
    """Its sentences, less citations, questions, headings, courtesies and "I don't know"."""
    sentences = split_sentences(answer)
    claims = []
    for number, sentence in enumerate(sentences, 1):
        claim = _assertion(sentence)
        introduces = claim.endswith(":") and number < len(sentences)
        if introduces and (_LEAD_IN.search(claim) or len(words(claim)) <= _HEADING_WORDS):
            continue
        if words(claim) and not claim.endswith("?"):
            claims.append(claim[0].upper() + claim[1:])
    return list(dict.fromkeys(claims))


def _assertion(sentence: str) -> str:
    while courtesy := _COURTESY.match(sentence):
        sentence = sentence[courtesy.end() :]
    if _DECLINES.search(sentence):
        # "The text does not say, but it opened in 1990" still claims something.
        clauses = _CLAUSE_BREAK.split(sentence)
        sentence = "; ".join(clause for clause in clauses if not _DECLINES.search(clause))
    return _ATTRIBUTION.sub("", sentence).strip()
