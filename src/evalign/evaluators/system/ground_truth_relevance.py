from evalign.evaluators.judging import rubric_judge

DEFINITION = rubric_judge(
    name="ground_truth_relevance",
    description="Whether the output gives the answer that the ground truth gives.",
    variables=("input", "ground_truth", "output"),
    references=("ground_truth",),
    rubric="""
You grade agreement with the ground truth: whether `output`, as an answer to `input`, says what
`ground_truth` says.

Treat the ground truth as correct, even where you believe otherwise. Pick out its key points, those
that answer the input, and find each in the output. Wording, order, language and format do not
matter; values, names and conclusions do. Extra detail costs nothing unless it conflicts with the
ground truth. Offering several rival answers is not giving the right one.

5: It gives all the key points and conflicts with none.
4: It gives the central answer and conflicts with nothing; a minor point is missing or vague.
3: It gives the central answer, but an important point is missing or a side detail conflicts.
2: The central answer is missing or wrong, although some lesser points agree.
1: It contradicts the ground truth outright, shares nothing with it, or gives no answer.
""",
)
