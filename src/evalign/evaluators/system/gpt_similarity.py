from evalign.evaluators.judging import rubric_judge

DEFINITION = rubric_judge(
    name="gpt_similarity",
    description="How near the output comes to the answer of a stronger model.",
    variables=("input", "superior_output", "output"),
    references=("superior_output",),
    rubric="""
You grade similarity: how close `output` comes to `superior_output`, the answer that a stronger
model gave to the same `input`.

Compare what the two say: their conclusions, the facts and steps that they give, and their caveats.
Shared words, equal length and like formatting count for nothing. Do not decide which is better; a
difference is a difference in either direction.

5: They are interchangeable: the same conclusion, with the same supporting content.
4: The same conclusion and main points; they differ in minor details.
3: The same conclusion, but one has important content that the other lacks.
2: Some content is shared, but the conclusions differ or only one of them reaches a conclusion.
1: They are opposed, or have no content in common.
""",
)
