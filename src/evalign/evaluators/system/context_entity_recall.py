from evalign.core.text import counted
from evalign.evaluators.definition import Ask, Definition, Inputs, not_applicable, scored
from evalign.evaluators.rag.claims import REFERENCE_CLAIMS_PROMPT, split_reference
from evalign.evaluators.rag.evidence import NOTHING_RETRIEVED, find_entities
from evalign.evaluators.rag.metric import examples, prompts
from evalign.evaluators.rag.sheets import ENTITIES_PROMPT
from evalign.evaluators.scales import SHARE
from evalign.evaluators.score import Score


async def measure(inputs: Inputs, ask: Ask) -> Score:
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
        f"The passages mention {present} of the reference's {total}.{examples('Missing', missing)}",
        {"entities": [{"entity": entity, "found": found[entity]} for entity in found]},
    )


DEFINITION = Definition(
    name="context_entity_recall",
    category="rag",
    description="The share of the reference's entities that the retrieved passages mention.",
    variables=("contexts", "ground_truth"),
    optional_variables=("input",),  # with it, the first call is shared with context_recall
    scale=SHARE,
    build=lambda setup: measure,
    prompt=prompts(REFERENCE_CLAIMS_PROMPT, ENTITIES_PROMPT),
)
