from evalign.evaluators.judging import rubric_judge

DEFINITION = rubric_judge(
    name="fluency",
    description="Whether each sentence of the output is correct and natural.",
    rubric="""
You grade fluency: how well each sentence of `output` is written, by the standards of the language
that it is written in.

Look at grammar, spelling, choice of words and whether sentences are complete and natural. Do not
grade truth, relevance or the order of ideas. Headings, list items, code and brief answers need not
be full sentences.

5: It reads as a careful native writer's work, with no errors.
4: One or two slips or stiff phrases that a reader would hardly notice.
3: Several noticeable errors or awkward sentences, but each is understood at first reading.
2: Frequent errors or broken sentences; some must be reread or guessed at.
1: So garbled that most of it cannot be understood.
""",
)
