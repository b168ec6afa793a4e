from evalign.evaluators.judging import rubric_judge

DEFINITION = rubric_judge(
    name="coherence",
    description="Whether the output holds together, in a sensible order.",
    rubric="""
You grade coherence: whether `output` holds together as a whole.

Look at the order of its ideas, at whether each sentence connects to those around it, at whether
words such as "he" or "this" point to something, and at whether it agrees with itself. Do not grade
truth, grammar, spacing or capitals. A short text that makes one clear point is coherent.

5: One clear line of thought; each part follows from the last and nothing is out of place.
4: Well ordered, with one abrupt step or needless repetition that does not slow the reader.
3: The point is clear, but the reader must supply some links or reorder some parts.
2: A pile of loosely related statements, or a text that contradicts itself; the point is unclear.
1: No line of thought can be found.
""",
)
