from evalign.evaluators.judging import rubric_judge

DEFINITION = rubric_judge(
    name="completeness",
    description="Whether the output keeps all the information in its source text.",
    variables=("input", "output"),
    references=("input",),
    reads_source=True,
    rubric="""
You grade completeness: how much of the information in `input`, the source text, survives in
`output`.

List for yourself the points that the source makes, with their figures, conditions and exceptions,
and mark which are essential. Then look for each in the output. A point counts in any wording, but
not if it is distorted or too vague to recover. Additions and style cost nothing here.

5: Every point is there.
4: Every essential point is there; a few minor details are lost.
3: The main message and most essential points are there; one essential point or many details are
   lost.
2: The main message or several essential points are lost.
1: Next to nothing of the source remains.
""",
)
