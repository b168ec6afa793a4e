from evalign.evaluators.judging import rubric_judge

DEFINITION = rubric_judge(
    name="groundedness",
    description="Whether the output asserts only what its source text supports.",
    variables=("input", "output"),
    reads_source=True,
    rubric="""
You grade groundedness: whether everything that `output` asserts can be traced to `input`, its
source text.

Take the assertions of the output one at a time and look for each in the source. Check names,
numbers, dates, negations and who did what. An assertion is supported if the source states it or
it follows directly from what the source states. One that is true in the world but absent from the
source is unsupported. Leaving things out costs nothing here, and greetings or an honest "the
source does not say" assert nothing.

5: Every assertion is supported.
4: All facts are supported; one wording is slightly stronger or looser than the source.
3: The substance is supported; one side detail is added that would not mislead a reader.
2: At least one fact that a reader would rely on is unsupported, or contradicts the source.
1: The main point is invented or contradicts the source, or most assertions are unsupported.
""",
)
