from collections.abc import Sequence
from dataclasses import asdict
from fractions import Fraction

from evalign.core.text import counted
from evalign.evaluators.definition import (
    Ask,
    Definition,
    Inputs,
    Measure,
    Setup,
    is_blank,
    not_applicable,
    scored,
)
from evalign.evaluators.params import Param, read_flag
from evalign.evaluators.rag.claims import question_and
from evalign.evaluators.rag.evidence import NOTHING_RETRIEVED, check_usefulness
from evalign.evaluators.rag.sheets import USEFULNESS_PROMPT
from evalign.evaluators.scales import SHARE
from evalign.evaluators.score import Score


def average_precision(ranks: Sequence[int]) -> float:
    """Add up exactly: a rounding error could carry a score of one half past the threshold."""
    precisions = [Fraction(hits, rank) for hits, rank in enumerate(ranks, 1)]
    return float(sum(precisions) / len(ranks)) if ranks else 0.0


def build(setup: Setup) -> Measure:
    async def measure(inputs: Inputs, ask: Ask) -> Score:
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
            average_precision(ranks) if setup.params["ranked"] else len(ranks) / len(found),
            f"Useful for the {against}: {len(ranks)} of {counted(len(found), 'passage')}{places}.",
            {"against": against, "passages": list(map(asdict, found))},
        )

    return measure


DEFINITION = Definition(
    name="context_precision",
    category="rag",
    description="How far the useful passages are ranked ahead of the useless ones.",
    variables=("input", "output", "contexts"),
    optional_variables=("ground_truth",),
    stand_ins={"output": "ground_truth"},
    references=(),
    scale=SHARE,
    build=build,
    params=(Param("ranked", "With false, the plain share of useful passages.", read_flag, True),),
    prompt=USEFULNESS_PROMPT,
)
