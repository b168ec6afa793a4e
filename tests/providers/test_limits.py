"""The limiter on a simulated clock, so that minutes of traffic take no time."""

import asyncio
import math
import selectors
import time
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from evalign.providers import limiter as limiter_module
from evalign.providers.connections import Limits
from evalign.providers.http import retry_after, seconds_until
from evalign.providers.limiter import Limiter
from tests.support.asking import GOOD, ask_many, error, served

TOKENS = 100


class SkippingSelector(selectors.DefaultSelector):
    now = 1000.0

    def select(self, timeout=None):
        self.now += timeout + 1e-6
        return []


@pytest.fixture
def simulate(monkeypatch):
    """Send requests through a limiter to `serve`; return the seconds and the refusals."""
    clock = SkippingSelector()
    loop = asyncio.SelectorEventLoop(clock)
    loop.time = lambda: clock.now
    monkeypatch.setattr(limiter_module, "monotonic", loop.time)

    async def request(limiter, serve):
        refusals = 0
        while True:
            permit = await limiter.acquire(TOKENS, urgent=refusals > 0)
            admitted, headers = await serve(loop.time() - 1000)
            limiter.release()
            limiter.observe(permit, headers)
            if admitted:
                limiter.answered()
                limiter.widen(permit)
                return refusals
            refusals += 1
            limiter.refused(permit, retry_after(headers))
            await asyncio.sleep(0.1)

    async def run(count, serve, concurrency=None, limits=None, processes=1):
        limiters = [Limiter(concurrency, limits, 300) for _ in range(processes)]
        for limiter in limiters:
            limiter.sharers = processes
        requests = (request(limiters[number % processes], serve) for number in range(count))
        refusals = await asyncio.gather(*requests)
        return loop.time() - 1000, sum(refusals)

    yield lambda *arguments, **options: loop.run_until_complete(run(*arguments, **options))
    loop.close()


class Bucket:
    def __init__(self, rate, size, latency, *, names=None, cost=1, retry=True):
        self.rate, self.size, self.latency = rate, size, latency
        self.names, self.cost, self.retry = names, cost, retry
        self.level, self.updated = size, 0

    async def __call__(self, now):
        self.level = min(self.size, self.level + (now - self.updated) * self.rate)
        self.updated, admitted = now, self.level >= self.cost
        self.level -= self.cost * admitted
        reset = f"{(self.size - self.level) / self.rate:.3f}s"
        state = {"limit": self.rate * 60, "remaining": int(self.level), "reset": reset}
        headers = {self.names.format(part): str(state[part]) for part in state if self.names}
        if not admitted and self.retry:
            headers["retry-after"] = str(math.ceil((self.cost - self.level) / self.rate))
        await asyncio.sleep(self.latency if admitted else 0.01)
        return admitted, headers


@pytest.mark.parametrize(
    ("bucket", "ideal"),
    [
        (Bucket(100, 100, 0.2, names="x-ratelimit-{}-requests"), 9.2),
        (Bucket(5, 300, 2, names="anthropic-ratelimit-requests-{}"), 142),
        (Bucket(1000, 60_000, 2, names="x-ratelimit-{}-tokens", cost=TOKENS), 42),
    ],
)
def test_announced_limits_are_used_in_full_and_hardly_hit(simulate, bucket, ideal):
    seconds, refusals = simulate(1000, bucket)
    assert seconds < ideal * 1.2
    assert refusals < 40


@pytest.mark.parametrize("retry", [True, False])
@pytest.mark.parametrize(("rate", "latency"), [(100, 0.2), (50, 0.002), (10, 2)])
def test_limits_that_are_not_announced_are_found(simulate, rate, latency, retry):
    seconds, refusals = simulate(1000, Bucket(rate, rate, latency, retry=retry))
    assert seconds < 1.5 * 1000 / rate
    assert refusals < 300


def test_a_limit_that_lifts_all_at_once_each_minute(simulate):
    used = [0] * 100

    async def serve(now):
        minute, left = int(now // 60), f"{60 - now % 60:.3f}"
        admitted = used[minute] < 200
        used[minute] += admitted
        state = {"limit": "200", "remaining": str(200 - used[minute]), "reset": f"{left}s"}
        await asyncio.sleep(1 if admitted else 0.01)
        headers = {f"x-ratelimit-{part}-requests": value for part, value in state.items()}
        return admitted, headers | ({} if admitted else {"retry-after": left})

    seconds, refusals = simulate(700, serve)
    assert seconds < 215
    assert refusals < 100


def test_processes_share_an_announced_limit(simulate):
    bucket = Bucket(100, 100, 0.2, names="x-ratelimit-{}-requests")
    seconds, refusals = simulate(1000, bucket, processes=4)
    assert seconds < 9.2 * 1.3
    assert refusals < 100


@pytest.mark.parametrize("processes", [1, 2])
def test_a_stated_limit_is_never_passed(simulate, processes):
    limits = Limits(requests_per_minute=600)
    seconds, refusals = simulate(200, Bucket(10, 11, 0.2), limits=limits, processes=processes)
    assert (round(seconds), refusals) == (19, 0)


@pytest.mark.parametrize(
    ("latency", "concurrency", "rounds"), [(0.2, None, 11), (20, None, 14), (1, 100, 20)]
)
def test_an_open_server_is_soon_used_fully(simulate, latency, concurrency, rounds):
    seconds, _ = simulate(2000, Bucket(1e6, 1e6, latency), concurrency)
    assert seconds < (rounds + 0.1) * latency


@pytest.mark.parametrize("service_time", [0.5, 5, 30])
def test_a_server_that_works_on_one_request_at_a_time_is_not_drowned(simulate, service_time):
    ends, waits = [0], []

    async def serve(now):
        ends.append(max(now, ends[-1]) + service_time)
        waits.append(ends[-1] - now)
        await asyncio.sleep(waits[-1])
        return True, {}

    seconds, _ = simulate(500, serve)
    assert max(waits) < 300
    assert seconds < 501 * service_time


def test_a_server_with_few_slots_is_kept_busy(simulate):
    busy = []

    async def serve(now):
        busy[:] = [end for end in busy if end > now]
        if admitted := len(busy) < 4:
            busy.append(now + 0.2)
        await asyncio.sleep(0.2 if admitted else 0.01)
        return admitted, {}

    seconds, refusals = simulate(400, serve)
    assert seconds < 20 * 1.4
    assert refusals < 60


def test_waits_are_read_in_every_form():
    soon = datetime.now(UTC) + timedelta(seconds=600)
    assert [seconds_until(text) for text in ("2", "6m0s", "1m30.5s", "20ms")] == [
        2,
        360,
        90.5,
        0.02,
    ]
    for text in (soon.isoformat(), format_datetime(soon, usegmt=True), str(soon.timestamp())):
        assert seconds_until(text) == pytest.approx(600, abs=30)
    assert [seconds_until(text) for text in ("", "soon", "-1", "nan")] == [None] * 4
    assert retry_after({"retry-after-ms": "250", "retry-after": "9"}) == 0.25


async def test_retry_after_holds_back_every_request(server):
    arrivals = []

    def script(body):
        arrivals.append(time.monotonic())
        return GOOD if arrivals[1:] else error(429, headers={"Retry-After": "0.3"})

    server.script = script
    async with served(server, concurrency=1) as models:
        assert await ask_many(models, 3) == [4] * 3
    assert arrivals[1] - arrivals[0] >= 0.3


async def test_a_shared_gate_sees_every_request_and_wait(server):
    seen = []

    class SharedLimiter:
        async def enter(self, identity, limits):
            seen.append(identity)

        def leave(self, identity):
            seen.append("left")

        def sharers(self, identity):
            return 1

        def pause(self, identity, seconds):
            seen.append(seconds)

    server.script = lambda body: GOOD if seen[1:] else error(429, headers={"Retry-After": "0.01"})
    async with served(server, shared_limiter=SharedLimiter()) as models:
        await ask_many(models, 1)
    assert seen == [f"{server.url} scripted", "left", 0.01, f"{server.url} scripted", "left"]
