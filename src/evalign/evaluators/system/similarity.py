from evalign.core.jsontext import as_text
from evalign.evaluators.checks import expectation
from evalign.evaluators.definition import Ask, Definition, Inputs, Measure, Setup, scored
from evalign.evaluators.scales import SHARE
from evalign.evaluators.score import Score


def build(setup: Setup) -> Measure:
    embedder = setup.embedder
    assert embedder is not None

    async def measure(inputs: Inputs, ask: Ask) -> Score:
        expected = inputs.get("ground_truth", setup.params["text"])
        first, second = await embedder.embed([as_text(inputs["output"]), as_text(expected)])
        # Vectors are single precision: further digits are noise, and would put equal texts past 1.
        cosine = round(float(first.astype(float) @ second), 5)
        reason = f"The cosine of the two embeddings is {cosine:.3f}."
        return scored(0 if cosine <= 0 else cosine, reason, {"cosine": cosine})

    return measure


DEFINITION = Definition(
    name="similarity",
    category="check",
    description="How near the output's embedding lies to that of the expected text.",
    variables=("output", "ground_truth"),
    scale=SHARE,
    build=build,
    params=(expectation("text", "The text to compare with.", as_text),),
    model_kind="embedding",
)
