"""One Ragas judge call per row, by its lightest API. Arguments: DATA URL CONCURRENCY."""

import asyncio
import json
import sys
from pathlib import Path

from openai import AsyncOpenAI
from ragas.llms import llm_factory
from ragas.metrics import NumericMetric


async def main(data: str, url: str, concurrency: int) -> None:
    llm = llm_factory("stub", client=AsyncOpenAI(base_url=url, api_key="unused"))
    metric = NumericMetric(
        name="agreement",
        prompt="Rate the output, 1 to 5.\n{input}\n{output}\n{ground_truth}",
        allowed_values=(1, 5),
    )
    lines, scores = iter(Path(data).read_text().splitlines()), []

    async def work() -> None:
        for line in lines:
            row = json.loads(line)
            del row["id"]
            scores.append((await metric.ascore(llm=llm, **row)).value)

    await asyncio.gather(*(work() for _ in range(concurrency)))
    print(sum(score is not None for score in scores))


asyncio.run(main(sys.argv[1], sys.argv[2], int(sys.argv[3])))
