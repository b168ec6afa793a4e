"""The five RAG metrics. They share their requests, so that several cost little more than one."""

from collections.abc import Sequence
from dataclasses import asdict
from fractions import Fraction
from types import MappingProxyType
from typing import Any, ClassVar

from evalign.core.text import counted, shorten
from evalign.evaluators.base import Context, NamedEvaluator
from evalign.evaluators.cells import is_blank
from evalign.evaluators.params import Param, read_choice, read_flag
from evalign.evaluators.rag.claims import (
    CORRECTNESS_PROMPT,
    OUTPUT_CLAIMS_PROMPT,
    REFERENCE_CLAIMS_PROMPT,
    Correctness,
    check_against_reference,
    question_and,
    split_output,
    split_reference,
)
from evalign.evaluators.rag.evidence import (
    NOTHING_RETRIEVED,
    Verdict,
    check_claims,
    check_usefulness,
    find_entities,
)
from evalign.evaluators.rag.forms import together
from evalign.evaluators.rag.sheets import ENTITIES_PROMPT, SUPPORT_PROMPT, USEFULNESS_PROMPT
from evalign.evaluators.scales import SHARE, Scale
from evalign.evaluators.score import Score, not_applicable, scored


class RagMetric(NamedEvaluator):
    category = "rag"
    scale = SHARE
    steps: ClassVar[tuple[str, ...]]
    """The instructions of its calls, in order."""

    @property
    def prompt(self) -> str:
        if len(self.steps) == 1:
            return self.steps[0]
        return "\n\n".join(f"--- Call {n} ---\n{step}" for n, step in enumerate(self.steps, 1))


class Faithfulness(RagMetric):
    use: str = "faithfulness"
    description = "The share of the output's claims that the retrieved passages support."
    variables = ("input", "output", "contexts")
    steps = (OUTPUT_CLAIMS_PROMPT, SUPPORT_PROMPT)

    async def evaluate(self, context: Context) -> Score:
        inputs, ask = context.inputs, context.ask
        claims = await split_output(inputs, ask)
        if not claims:
            return not_applicable("The output makes no claim.")
        return share_supported(await check_claims(claims, inputs["contexts"], ask), "output")


class ContextRecall(RagMetric):
    use: str = "context_recall"
    description = "The share of the reference's claims that the retrieved passages support."
    variables = ("input", "contexts", "ground_truth")
    steps = (REFERENCE_CLAIMS_PROMPT, SUPPORT_PROMPT)

    async def evaluate(self, context: Context) -> Score:
        inputs, ask = context.inputs, context.ask
        if not inputs["contexts"]:
            return scored(0, NOTHING_RETRIEVED)
        reference = await split_reference(inputs, ask)
        if not reference.claims:
            return not_applicable("The reference makes no claim.")
        verdicts = await check_claims(reference.claims, inputs["contexts"], ask)
        return share_supported(verdicts, "reference")


class ContextEntityRecall(RagMetric):
    use: str = "context_entity_recall"
    description = "The share of the reference's entities that the retrieved passages mention."
    variables = ("contexts", "ground_truth")
    optional_variables = ("input",)  # with it, the first call is shared with context_recall
    steps = (REFERENCE_CLAIMS_PROMPT, ENTITIES_PROMPT)

    async def evaluate(self, context: Context) -> Score:
        inputs, ask = context.inputs, context.ask
        if not inputs["contexts"]:
            return scored(0, NOTHING_RETRIEVED)
        reference = await split_reference(inputs, ask)
        if not reference.entities:
            return not_applicable("The reference names no entity.")
        mentioned = await find_entities(reference.entities, inputs["contexts"], ask)
        found = {entity: entity in mentioned for entity in reference.entities}
        missing = [entity for entity in found if not found[entity]]
        present, total = len(found) - len(missing), counted(len(found), "entity", "entities")
        return scored(
            present / len(found),
            f"The passages mention {present} of the reference's {total}."
            + examples("Missing", missing),
            {"entities": [{"entity": entity, "found": found[entity]} for entity in found]},
        )


class ContextPrecision(RagMetric):
    use: str = "context_precision"
    description = "How far the useful passages are ranked ahead of the useless ones."
    variables = ("input", "output", "contexts")
    optional_variables = ("ground_truth",)
    stand_ins = MappingProxyType({"output": "ground_truth"})
    references = ()
    ranked = Param("With false, the plain share of useful passages.", read_flag, True)
    steps = (USEFULNESS_PROMPT,)

    async def evaluate(self, context: Context) -> Score:
        inputs, ask = context.inputs, context.ask
        has_reference = not is_blank(inputs.get("ground_truth"))
        if not has_reference and "output" not in inputs:
            return not_applicable("This row has no reference, and the table has no output.")
        if not inputs["contexts"]:
            return scored(0, NOTHING_RETRIEVED)
        goal = question_and(inputs, "answer", "ground_truth" if has_reference else "output")
        found = await check_usefulness(goal, inputs["contexts"], ask)
        ranks = [passage.rank for passage in found if passage.useful]
        against = "reference" if has_reference else "output"
        places = f", at rank {', '.join(map(str, ranks))}" if ranks else ""
        return scored(
            average_precision(ranks) if self.ranked else len(ranks) / len(found),
            f"Useful for the {against}: {len(ranks)} of {counted(len(found), 'passage')}{places}.",
            {"against": against, "passages": list(map(asdict, found))},
        )


class NoiseSensitivity(RagMetric):
    use: str = "noise_sensitivity"
    description = "The share of the output's claims that are wrong and came from a passage."
    variables = ("input", "output", "contexts", "ground_truth")
    scale = Scale("score", 0, 1, higher_is_better=False)
    mode = Param(
        "Count wrong claims from relevant passages, or from irrelevant ones.",
        read_choice("relevant", "irrelevant"),
        "relevant",
    )
    steps = (OUTPUT_CLAIMS_PROMPT, REFERENCE_CLAIMS_PROMPT, SUPPORT_PROMPT, CORRECTNESS_PROMPT)

    async def evaluate(self, context: Context) -> Score:
        inputs, ask = context.inputs, context.ask
        splits: list[Any] = await together(
            [split_output(inputs, ask), split_reference(inputs, ask)]
        )
        said, reference = splits
        if not said or not reference.claims:
            return not_applicable(f"The {'reference' if said else 'output'} makes no claim.")
        checks: list[Any] = await together(
            [
                check_claims(said, inputs["contexts"], ask),
                check_against_reference(said, inputs, ask),
                check_claims(reference.claims, inputs["contexts"], ask),
            ]
        )
        return _noise(self.mode, *checks)


def _noise(
    mode: str, verdicts: list[Verdict], truths: list[Correctness], recalled: list[Verdict]
) -> Score:
    relevant = {rank for verdict in recalled for rank in verdict.passages}
    rows: list[dict[str, Any]] = []
    for verdict, truth in zip(verdicts, truths, strict=True):
        origin = "irrelevant" if relevant.isdisjoint(verdict.passages) else "relevant"
        is_noise = not truth.correct and bool(verdict.passages) and origin == mode
        extra = {"correct": truth.correct, "correct_reason": truth.reason, "noise": is_noise}
        rows.append(verdict.to_dict() | extra)
    noise = [row["claim"] for row in rows if row["noise"]]
    return scored(
        len(noise) / len(rows),
        f"Wrong and taken from {mode} passages: {len(noise)} of the output's "
        f"{counted(len(rows), 'claim')}.{examples('Namely', noise)}",
        {
            "claims": rows,
            "reference_claims": [verdict.to_dict() for verdict in recalled],
            "relevant_passages": sorted(relevant),
        },
    )


def average_precision(ranks: Sequence[int]) -> float:
    """Add up exactly: a rounding error could carry a score of one half past the threshold."""
    precisions = [Fraction(hits, rank) for hits, rank in enumerate(ranks, 1)]
    return float(sum(precisions) / len(ranks)) if ranks else 0.0


def share_supported(verdicts: Sequence[Verdict], whose: str) -> Score:
    missed = [verdict.claim for verdict in verdicts if not verdict.supported]
    supported = len(verdicts) - len(missed)
    reason = f"The passages support {supported} of the {whose}'s {counted(len(verdicts), 'claim')}."
    details = {"claims": [verdict.to_dict() for verdict in verdicts]}
    return scored(supported / len(verdicts), reason + examples("Not supported", missed), details)


def examples(label: str, texts: Sequence[str]) -> str:
    """Return a sentence that quotes the first few, to append to a reason."""
    quoted = ", ".join(f'"{shorten(text, 120)}"' for text in texts[:3])
    more = f" and {len(texts) - 3} more" if len(texts) > 3 else ""
    return f" {label}: {quoted}{more}." if texts else ""
