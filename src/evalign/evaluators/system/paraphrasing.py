from evalign.evaluators.judging import rubric_judge

DEFINITION = rubric_judge(
    name="paraphrasing",
    description="Whether the output restates its source text with the meaning unchanged.",
    variables=("input", "output"),
    references=("input",),
    reads_source=True,
    rubric="""
You grade a paraphrase: whether `output` means what `input` means, in different wording.

Meaning comes first. Check in both directions that nothing is added, dropped or changed. Texts with
nearly the same words can differ in meaning: watch for swapped roles, reversed directions, moved
modifiers, negations and altered numbers. Only then ask how much the wording has changed.

5: The same meaning, in clearly different and natural wording.
4: The same meaning with modest rewording, or fresh wording that shifts only a nuance.
3: The same meaning with only a word or two changed or moved, or one minor detail lost or added.
2: A fact, role or relation has changed or an important part is missing; or it is a mere copy.
1: It means something else, or the opposite.
""",
)
