import asyncio
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from evalign import InputError, semaphore_decorator, step


def names(trace):
    return [found.name for found in trace.steps]


@step
def lookup(key, *more, limit=3, **options):
    return {"key": key}


def test_a_step_keeps_its_arguments_result_and_time(run):
    def agent(question):
        return lookup(question, 1, 2, colour="red")["key"].upper()

    trace = run(agent, "a")
    inner, own = trace.steps
    assert (inner.name, inner.output) == ("lookup", {"key": "a"})
    assert inner.input == {"key": "a", "more": [1, 2], "colour": "red"}
    assert (own.name, own.kind, own.input, own.output) == ("agent", "agent", "a", "A")
    assert 0 <= inner.duration <= own.duration
    assert (trace.input, trace.output, trace.error) == ("a", "A", None)


def test_outside_a_test_a_step_is_the_function_itself():
    @step("other")
    def doubles():
        """Documented."""
        received = yield 1
        return received * 2

    running = doubles()
    assert next(running) == 1
    with pytest.raises(StopIteration, match="8"):
        running.send(4)
    assert (doubles.__name__, doubles.__doc__) == ("doubles", "Documented.")
    assert lookup("k") == {"key": "k"}


def test_values_are_kept_as_they_were_at_the_time(run):
    @step
    def extend(items):
        items.append("inside")
        return items

    def agent(given):
        extend(given).append("after")

    inputs = ["before"]
    first = run(agent, inputs).steps[0]
    assert (first.input, first.output) == ({"items": ["before"]}, ["before", "inside"])
    assert inputs == ["before"]


def test_nested_steps_are_named_by_their_path(run):
    @step
    async def chemistry(question):
        return question

    @step(indexed=True)
    async def experts(delay):
        await asyncio.sleep(delay)
        return await chemistry(delay)

    @step("ask[{subject}]", kind="tool")
    async def ask(subject="maths"):
        return subject

    async def agent(_):
        await asyncio.gather(experts(0.05), experts(0))
        return await ask()

    trace = run(agent, "q")
    assert names(trace) == [
        "experts[1].chemistry",
        "experts[1]",
        "experts[0].chemistry",
        "experts[0]",
        "ask[maths]",
        "agent",
    ]
    assert trace.steps[4].kind == "tool"


def test_methods_and_classes(run):
    @step
    class Retriever:
        def __call__(self, query):
            return self.rank(query)

        @step
        def rank(self, query):
            return self.clean(query)

        @step
        @staticmethod
        def clean(text):
            return text.strip()

    trace = run(lambda question: Retriever()(question), " a ")
    assert names(trace) == ["Retriever.rank.clean", "Retriever.rank", "Retriever", "agent"]
    assert trace.steps[1].input == {"query": " a "}


def test_generators_record_what_they_yielded_and_do_not_nest_their_consumer(run):
    @step
    def words():
        yield lookup("w")["key"]
        yield "x"

    @step
    async def tokens():
        yield "t"
        yield "never read"

    async def agent(_):
        for word in words():
            lookup(word)
        async for _token in tokens():
            break

    trace = run(agent, "q")
    outputs = {found.name: found.output for found in trace.steps}
    assert names(trace)[:4] == ["words.lookup", "lookup", "lookup", "words"]
    assert (outputs["words"], outputs["tokens"]) == (["w", "x"], ["t"])


def test_a_decorated_agent_is_one_step_and_no_prefix(run):
    @semaphore_decorator(2)
    @step("support")
    async def agent(question):
        return lookup(question)

    assert names(run(agent, "q")) == ["lookup", "support"]


def test_a_failed_step_is_kept_even_if_the_agent_recovers(run):
    @step
    def flaky():
        raise KeyError("gone")

    def agent(_):
        try:
            flaky()
        except KeyError:
            return "fallback"

    trace = run(agent, "q")
    assert (trace.steps[0].error, trace.error) == ("KeyError: 'gone'", None)


def test_a_step_still_running_at_the_end_is_not_lost(run):
    started, release = threading.Event(), threading.Event()

    @step
    def delete_account():
        started.set()
        release.wait(30)

    def agent(_):
        threading.Thread(target=delete_account, daemon=True).start()
        started.wait(30)

    trace = run(agent, "q")
    release.set()
    assert names(trace) == ["agent", "delete_account"]


def test_jobs_of_a_shared_pool_record_into_their_own_case(run):
    together = threading.Barrier(6)

    with ThreadPoolExecutor(2) as pool:

        async def agent(number):
            await asyncio.to_thread(together.wait, 30)
            await asyncio.to_thread(lookup, number)
            list(pool.map(lookup, [number] * 5))
            await asyncio.get_running_loop().run_in_executor(pool, lookup, number)

        traces = run(agent, cases=range(6))
    for number, trace in enumerate(traces):
        assert [found.output for found in trace.steps[:-1]] == [{"key": number}] * 7


class Peak:
    def __init__(self):
        self.lock, self.now, self.most = threading.Lock(), 0, 0

    def __enter__(self):
        with self.lock:
            self.now += 1
            self.most = max(self.most, self.now)

    def __exit__(self, *failure):
        with self.lock:
            self.now -= 1


def test_a_semaphore_is_shared_by_instances_loops_and_threads():
    peak = Peak()

    @semaphore_decorator(2)
    class Model:
        async def __call__(self):
            with peak:
                await asyncio.sleep(0.02)

    async def several():
        await asyncio.gather(*(Model()() for _ in range(4)))

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: asyncio.run(several()), range(3)))
    assert peak.most == 2


def test_a_semaphore_limits_a_named_sync_method():
    peak = Peak()

    @semaphore_decorator(1, method_name="search")
    class Index:
        def search(self, number):
            with peak:
                time.sleep(0.005)
            return number

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda n: Index().search(n), range(8))) == list(range(8))
    assert peak.most == 1


async def test_a_cancelled_waiter_leaves_no_slot_taken():
    @semaphore_decorator(1)
    async def work(seconds):
        await asyncio.sleep(seconds)
        return "done"

    tasks = [asyncio.create_task(work(30)) for _ in range(3)]
    await asyncio.sleep(0.01)
    for task in tasks:
        task.cancel()
    assert await asyncio.wait_for(work(0), 10) == "done"


def test_a_hung_holder_spoils_only_its_own_case(run):
    holding, release = threading.Event(), threading.Event()

    @semaphore_decorator(1)
    def scarce(given):
        if given == "hang":
            holding.set()
            release.wait(30)
        return given

    def agent(given):
        if given != "hang":
            holding.wait(30)
        return scarce(given)

    hung, *others = run(agent, cases=["hang", "a", "b"], timeout=1)
    release.set()
    assert "timed out" in hung.error
    assert [(trace.output, trace.error) for trace in others] == [("a", None), ("b", None)]


def test_misused_decorators_say_what_to_do():
    with pytest.raises(InputError, match="number of calls"):
        semaphore_decorator(lookup)
    with pytest.raises(InputError, match="no method '__call__'"):
        semaphore_decorator(1)(Peak)
    with pytest.raises(InputError, match="directly above"):
        step(property(lookup))
