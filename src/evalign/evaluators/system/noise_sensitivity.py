from typing import Any

from evalign.core.text import counted
from evalign.evaluators.definition import (
    Ask,
    Definition,
    Inputs,
    Measure,
    Setup,
    not_applicable,
    scored,
)
from evalign.evaluators.params import Param, read_choice
from evalign.evaluators.rag import claims, sheets
from evalign.evaluators.rag.evidence import Verdict, check_claims
from evalign.evaluators.rag.metric import examples, prompts
from evalign.evaluators.rag.together import together
from evalign.evaluators.scales import Scale
from evalign.evaluators.score import Score


def build(setup: Setup) -> Measure:
    async def measure(inputs: Inputs, ask: Ask) -> Score:
        splits: list[Any] = await together(
            [claims.split_output(inputs, ask), claims.split_reference(inputs, ask)]
        )
        said, reference = splits
        if not said or not reference.claims:
            return not_applicable(f"The {'reference' if said else 'output'} makes no claim.")
        checks: list[Any] = await together(
            [
                check_claims(said, inputs["contexts"], ask),
                claims.check_against_reference(said, inputs, ask),
                check_claims(reference.claims, inputs["contexts"], ask),
            ]
        )
        return _outcome(setup.params["mode"], *checks)

    return measure


def _outcome(
    mode: str, verdicts: list[Verdict], truths: list[claims.Correctness], recalled: list[Verdict]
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


DEFINITION = Definition(
    name="noise_sensitivity",
    category="rag",
    description="The share of the output's claims that are wrong and came from a passage.",
    variables=("input", "output", "contexts", "ground_truth"),
    scale=Scale("score", 0, 1, higher_is_better=False),
    build=build,
    params=(
        Param(
            "mode",
            "Count wrong claims from relevant passages, or from irrelevant ones.",
            read_choice("relevant", "irrelevant"),
            "relevant",
        ),
    ),
    prompt=prompts(
        claims.OUTPUT_CLAIMS_PROMPT,
        claims.REFERENCE_CLAIMS_PROMPT,
        sheets.SUPPORT_PROMPT,
        claims.CORRECTNESS_PROMPT,
    ),
)
