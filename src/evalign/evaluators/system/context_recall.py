from evalign.evaluators.definition import Ask, Definition, Inputs, not_applicable, scored
from evalign.evaluators.rag.claims import REFERENCE_CLAIMS_PROMPT, split_reference
from evalign.evaluators.rag.evidence import NOTHING_RETRIEVED, check_claims
from evalign.evaluators.rag.metric import prompts, share_supported
from evalign.evaluators.rag.sheets import SUPPORT_PROMPT
from evalign.evaluators.scales import SHARE
from evalign.evaluators.score import Score


async def measure(inputs: Inputs, ask: Ask) -> Score:
    if not inputs["contexts"]:
        return scored(0, NOTHING_RETRIEVED)
    reference = await split_reference(inputs, ask)
    if not reference.claims:
        return not_applicable("The reference makes no claim.")
    verdicts = await check_claims(reference.claims, inputs["contexts"], ask)
    return share_supported(verdicts, "reference")


DEFINITION = Definition(
    name="context_recall",
    category="rag",
    description="The share of the reference's claims that the retrieved passages support.",
    variables=("input", "contexts", "ground_truth"),
    scale=SHARE,
    build=lambda setup: measure,
    prompt=prompts(REFERENCE_CLAIMS_PROMPT, SUPPORT_PROMPT),
)
