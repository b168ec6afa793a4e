"""Groundedness and faithfulness: one check of the output's claims, on two scales."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from evalign.core.jsontext import as_text
from evalign.core.text import counted, shorten
from evalign.evaluators.definition import Inputs, not_applicable, scored
from evalign.evaluators.local.calibration import chance, one_to_five
from evalign.evaluators.local.claims import find_claims
from evalign.evaluators.local.evidence import Source
from evalign.evaluators.local.language import require_english, require_mostly_english
from evalign.evaluators.local.sentences import split_sentences
from evalign.evaluators.local.support import Support, check_claims, pooled
from evalign.evaluators.outcome import Outcome
from evalign.evaluators.rag.evidence import Verdict
from evalign.evaluators.rag.metric import examples
from evalign.tables.lists import read_passages


def measure_groundedness(inputs: Inputs, params: Mapping[str, Any]) -> Outcome:
    return _measure(as_text(inputs["output"]), read_passages(inputs["input"]), one_to_five)


def measure_faithfulness(inputs: Inputs, params: Mapping[str, Any]) -> Outcome:
    output = as_text(inputs["output"])
    return _measure(output, inputs["contexts"], lambda log_odds: round(chance(log_odds), 4))


def _measure(output: str, passages: Sequence[str], to_scale: Callable[[float], float]) -> Outcome:
    require_english(split_sentences(output), "output")
    claims = find_claims(output)
    if not claims:
        return not_applicable("The output makes no claim.")
    source = Source(passages)
    if not source.sentences:
        reason = "There is no source text to support it."
        verdicts = [Verdict(claim, False, [], reason).to_dict() for claim in claims]
        return scored(to_scale(float("-inf")), reason, {"claims": verdicts})
    require_mostly_english(source.sentences, "source")
    supports = check_claims(claims, source)
    weakest_first = sorted(supports, key=lambda support: support.log_odds)
    missed = [support.claim for support in weakest_first if support.log_odds <= 0]
    reason = (
        f"The source supports {len(claims) - len(missed)} of the output's "
        f"{counted(len(claims), 'claim')}.{examples('Not supported', missed)}"
    )
    details = {"claims": [_verdict(support, source) for support in supports]}
    return scored(to_scale(pooled([support.log_odds for support in supports])), reason, details)


def _verdict(support: Support, source: Source) -> dict[str, Any]:
    supported = support.log_odds > 0
    passages = {source.passage_of[place] + 1 for place in support.evidence}
    alone = list(passages) if supported and len(passages) == 1 else []
    evidence = shorten(source.text(support.evidence[:3]), 600)
    reason = f'{"Supported by" if supported else "Nearest in the source"}: "{evidence}"'
    verdict = Verdict(support.claim, supported, alone, reason)
    return {**verdict.to_dict(), "support": round(chance(support.log_odds), 3)}
