import asyncio
import os
import subprocess
import sys

import numpy as np
import pytest
from aiohttp import web

from evalign.core.errors import InputError, MeasurementError
from evalign.providers.context import RecentCalls
from evalign.providers.models import Models
from tests.support.asking import error, served

EMBED = """
import asyncio
from evalign.providers.models import Models
print(asyncio.run(Models().embedder().embed(["a cat"])).shape)
"""


def count_letters(body):
    if "bad" in body["input"]:
        return error(400, "Invalid input.")
    data = [
        {"index": index, "embedding": [text.count("a"), text.count("b"), 1e-6]}
        for index, text in enumerate(body["input"])
    ]
    return web.json_response({"data": data[::-1], "usage": {"prompt_tokens": 1000}})


async def test_concurrent_callers_share_one_request_and_the_cache(server):
    server.script, cache = count_letters, RecentCalls()
    for _ in range(2):
        async with served(server, cache=cache) as models:
            embed = models.embedder("openai/text-embedding-3-small").embed
            first, second = await asyncio.gather(embed(["aa", "b", "aa"]), embed(["b", ""]))
        assert first.round(3).tolist() == [[1, 0, 0], [0, 1, 0], [1, 0, 0]]
        assert second.round(3).tolist() == [[0, 1, 0], [0, 0, 1]]
    assert [body["input"] for body in server.bodies] == [["aa", "b", " "]]


async def test_hosted_batches_keep_to_the_limit_and_are_priced(server):
    server.script = count_letters
    async with served(server, "gemini/gemini-embedding-001") as models:
        vectors = await models.embedder("gemini/gemini-embedding-001").embed(
            [*map(str, range(250))]
        )
    assert vectors.shape == (250, 3)
    assert sorted(len(body["input"]) for body in server.bodies) == [50, 100, 100]
    assert models.usage.cost > 0


async def test_long_text_is_windowed_for_a_host(server):
    server.script, text = count_letters, "a " * 10_000 + "b " * 10_000
    async with served(server) as models:
        [vector] = await models.embedder("openai/m").embed([text])
    assert "".join(server.bodies[0]["input"]) == text
    assert vector[0] == pytest.approx(vector[1], abs=0.01)


async def test_a_rejected_text_fails_alone(server):
    server.script = count_letters
    async with served(server) as models:
        work = (models.embedder("openai/m").embed([text]) for text in ("a", "bad", "b"))
        outcomes = await asyncio.gather(*work, return_exceptions=True)
    assert [type(outcome) for outcome in outcomes] == [np.ndarray, MeasurementError, np.ndarray]


def test_a_provider_without_embeddings_says_so():
    with pytest.raises(InputError, match="no embeddings"):
        Models(dry_run=True).embedder("anthropic/m")


async def test_local_vectors_follow_meaning_whatever_the_batch():
    texts = ["A cat sleeps.", "The kitten is napping.", "Tax law changed in March. " * 9, "\ud83d"]
    async with Models() as models:
        together = await models.embedder().embed(texts)
    async with Models() as models:
        [alone] = await models.embedder().embed(texts[:1])
    assert together[0] @ together[1] > 0.5 > 0.2 > together[0] @ together[2]
    np.testing.assert_allclose(alone, together[0], atol=1e-5)
    np.testing.assert_allclose(np.linalg.norm(together, axis=1), 1, atol=1e-5)


async def test_the_end_of_a_long_text_counts():
    start = "The committee met on Monday. " * 90
    endings = [start + "Volcanoes erupt molten rock. " * 60, start + "Bake the cake slowly. " * 60]
    async with Models() as models:
        volcano, cake, query = await models.embedder().embed([*endings, "lava"])
    assert volcano @ query > cake @ query + 0.1


def test_once_downloaded_the_model_needs_no_network(server, tmp_path):
    asyncio.run(Models().embedder().embed(["Download it."]))
    server.script = lambda body: error(403)

    def run(**variables):
        environment = os.environ | {"HF_ENDPOINT": server.url} | variables
        command = [sys.executable, "-c", EMBED]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    assert (run().stdout, server.requests) == ("(1, 384)\n", [])
    assert "could not be downloaded" in run(HF_HUB_CACHE=str(tmp_path)).stderr
