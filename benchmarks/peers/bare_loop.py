"""The limit: one request per row and nothing else. Arguments: DATA URL CONCURRENCY."""

import asyncio
import json
import sys
from pathlib import Path

import aiohttp

SCHEMA = {
    "type": "object",
    "properties": {"reason": {"type": "string"}, "score": {"type": "number"}},
}


async def main(data: str, url: str, concurrency: int) -> None:
    lines, scores = iter(Path(data).read_text().splitlines()), []

    async def work(session: aiohttp.ClientSession) -> None:
        for line in lines:
            row = json.loads(line)
            prompt = "Rate the output, 1 to 5.\n{input}\n{output}\n{ground_truth}".format(**row)
            body = {
                "model": "stub",
                "messages": [{"role": "user", "content": prompt}],
                "response_format": {"type": "json_schema", "json_schema": {"schema": SCHEMA}},
            }
            async with session.post(f"{url}/chat/completions", json=body) as response:
                reply = (await response.json())["choices"][0]["message"]["content"]
            scores.append(json.loads(reply)["score"])

    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        await asyncio.gather(*(work(session) for _ in range(concurrency)))
    print(len(scores))


asyncio.run(main(sys.argv[1], sys.argv[2], int(sys.argv[3])))
