"""The five RAG metrics in Ragas. Arguments: DATA URL CONCURRENCY."""

import asyncio
import json
import sys
from pathlib import Path

from openai import AsyncOpenAI
from ragas.llms import llm_factory
from ragas.metrics import collections

FIELDS = {
    "user_input": "input",
    "response": "output",
    "reference": "ground_truth",
    "retrieved_contexts": "contexts",
}
METRICS = {
    "Faithfulness": ("user_input", "response", "retrieved_contexts"),
    "ContextPrecision": ("user_input", "reference", "retrieved_contexts"),
    "ContextRecall": ("user_input", "reference", "retrieved_contexts"),
    "ContextEntityRecall": ("reference", "retrieved_contexts"),
    "NoiseSensitivity": tuple(FIELDS),
}


async def main(data: str, url: str, concurrency: int) -> None:
    llm = llm_factory("stub", client=AsyncOpenAI(base_url=url, api_key="unused"))
    rows = list(map(json.loads, Path(data).read_text().splitlines()))
    metrics = {name: getattr(collections, name)(llm=llm) for name in METRICS}
    cells = ((row, name) for row in rows for name in METRICS)

    async def work() -> None:
        for row, name in cells:
            await metrics[name].ascore(**{field: row[FIELDS[field]] for field in METRICS[name]})

    await asyncio.gather(*(work() for _ in range(concurrency)))
    print(len(rows))


asyncio.run(main(sys.argv[1], sys.argv[2], int(sys.argv[3])))
