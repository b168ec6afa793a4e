from evalign.evaluators.definition import Ask, Definition, Inputs, not_applicable
from evalign.evaluators.rag.claims import OUTPUT_CLAIMS_PROMPT, split_output
from evalign.evaluators.rag.evidence import check_claims
from evalign.evaluators.rag.metric import prompts, share_supported
from evalign.evaluators.rag.sheets import SUPPORT_PROMPT
from evalign.evaluators.scales import SHARE
from evalign.evaluators.score import Score


async def measure(inputs: Inputs, ask: Ask) -> Score:
    claims = await split_output(inputs, ask)
    if not claims:
        return not_applicable("The output makes no claim.")
    return share_supported(await check_claims(claims, inputs["contexts"], ask), "output")


DEFINITION = Definition(
    name="faithfulness",
    category="rag",
    description="The share of the output's claims that the retrieved passages support.",
    variables=("input", "output", "contexts"),
    scale=SHARE,
    build=lambda setup: measure,
    prompt=prompts(OUTPUT_CLAIMS_PROMPT, SUPPORT_PROMPT),
)
