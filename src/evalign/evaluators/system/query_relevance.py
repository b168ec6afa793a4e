from evalign.evaluators.judging import rubric_judge

DEFINITION = rubric_judge(
    name="query_relevance",
    description="Whether the output answers the query, in keeping with the input.",
    variables=("input", "query", "output"),
    references=("query",),
    rubric="""
You grade relevance: whether `output` answers `query`, and does so with regard to `input`, the
material or request that it was given. The input may be the query itself.

Work out what the query asks for, including each of its parts and constraints, and see which of
them the output addresses. Grade whether it answers what was asked, not whether the answer is true
or well written. Length earns nothing.

5: It answers every part of the query directly, fits the input, and has nothing beside the point.
4: It answers the query, with a small part left thin or a little that was not asked for.
3: It answers the main question but skips a real part of it, or buries the answer in other matter.
2: It stays on the subject but does not answer: it evades, declines, answers a nearby question,
   or disregards the input.
1: It has nothing to do with the query.
""",
)
