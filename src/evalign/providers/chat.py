"""Asks a chat model until its reply can be used, and never pays twice for one question."""

import asyncio
import os
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from evalign.core.errors import MeasurementError, RunStoppedError
from evalign.core.jsontext import digest, to_json
from evalign.providers.calls import Call, Prompt
from evalign.providers.channel import Answer, Channel
from evalign.providers.context import RunContext
from evalign.providers.lengths import ContextWatch, fewest_tokens, likely_tokens
from evalign.providers.settings import Settings
from evalign.providers.standings import Standings
from evalign.providers.usage import Estimate
from evalign.providers.wire import Dialect, Json, Reply, Tokens, sampling

T = TypeVar("T")

ATTEMPTS = 6
LIKELY_OUTPUT_TOKENS = 150
CAPPED_OUTPUT_TOKENS, REQUIRED_OUTPUT_TOKENS, MOST_OUTPUT_TOKENS = 1024, 4096, 16384
PROBE_OUTPUT_TOKENS = 16

_FLAWS = {
    "truncated": "The reply was cut off at the token limit. Raise max_tokens in the settings.",
    "refused": "The model declined to answer.",
    "filtered": "The provider's content filter withheld the reply.",
    "unreadable": "The provider could not complete the reply.",
}


class ChatModel:
    def __init__(self, name: str, channel: Channel, run: RunContext) -> None:
        self.name = name
        self._channel, self._run = channel, run
        self._endpoint = endpoint = channel.endpoint
        self.identity = endpoint.identity
        self._wire = endpoint.service.wire
        self._url = channel.url(self._wire.path)
        # Other servers all know max_tokens, and some silently ignore the newer name.
        parameter = "max_tokens" if endpoint.is_elsewhere else endpoint.service.token_parameter
        self._dialect = Dialect(parameter)
        self._own_limit = REQUIRED_OUTPUT_TOKENS if self._wire.needs_token_limit else 0
        if run.budget:
            self._own_limit = CAPPED_OUTPUT_TOKENS
        self._under_way: dict[str, list[asyncio.Future[Call | MeasurementError | None]]] = {}
        self.standings: dict[str, Standings] = defaultdict(Standings)
        self._context = ContextWatch(endpoint.limits.context_tokens if endpoint.limits else None)

    async def ask(
        self,
        prompt: Prompt,
        *,
        read: Callable[[str], T],
        schema: Json | None,
        settings: Settings,
        calls: list[Call],
        repeat: int = 0,
        asker: str = "",
    ) -> T:
        """Return `read(reply)`, and append every answered request to `calls`.

        Each `asker` has its own standings, so that one that succeeds hides none that fails.
        """
        standings = self.standings[asker]
        key = self._key(prompt, schema, settings, repeat)
        known = await self._follow(key) if key in self._under_way else None
        leading = known is None
        if leading:
            self._under_way[key] = []
        shared: Call | MeasurementError | None = None
        try:
            if known := known or await self._cached(key):
                try:
                    value = read(known.reply)
                except MeasurementError:
                    known = None
                else:
                    self._run.usage.cached_calls += 1
                    calls.append(known if known.cached else replace(known, cached=True))
            if not known:
                value = await self._obtain(key, prompt, read, schema, settings, calls)
            shared = calls[-1]
        except MeasurementError as error:
            shared = error
            if standings.failed(prompt.system, error):
                self._give_up(error)
            raise
        finally:
            for follower in self._under_way.pop(key) if leading else ():
                if not follower.done():
                    follower.set_result(shared)
        standings.succeeded(prompt.system)
        return value

    async def estimate(self, prompt: Prompt, schema: Json | None, settings: Settings) -> Estimate:
        """Guess at one call from its length, without making it."""
        read = likely_tokens(prompt.system + prompt.user + (to_json(schema) if schema else ""))
        written = min(LIKELY_OUTPUT_TOKENS, settings.max_tokens or LIKELY_OUTPUT_TOKENS)
        if await self._cached(self._key(prompt, schema, settings, 0)):
            return Estimate(read, written, 0.0, cached=True)
        price = self._channel.price
        cost = price.cost(Tokens(read, written)) if price else None
        return Estimate(read, written, cost, cached=False)

    def _key(self, prompt: Prompt, schema: Json | None, settings: Settings, repeat: int) -> str:
        """The question as the user set it: a dialect or a cap's token limit changes no answer."""
        chosen = settings.temperature, settings.top_p, settings.max_tokens
        return digest(self.identity, prompt.system, prompt.user, schema, chosen, repeat)

    async def _cached(self, key: str) -> Call | None:
        renewed = self._run.renewed
        return await self._run.cache.get(key) if renewed is None or key in renewed else None

    async def _follow(self, key: str) -> Call | None:
        """Share the outcome of the same question. None means that its asker gave up."""
        while (followers := self._under_way.get(key)) is not None:
            followers.append(asyncio.get_running_loop().create_future())
            outcome = await followers[-1]
            if isinstance(outcome, MeasurementError):
                raise MeasurementError(outcome.kind, str(outcome))
            if outcome:
                return outcome
        return None

    async def _obtain(
        self,
        key: str,
        prompt: Prompt,
        read: Callable[[str], T],
        schema: Json | None,
        settings: Settings,
        calls: list[Call],
    ) -> T:
        self._check_length(prompt)
        asked, limit = prompt, settings.max_tokens or self._own_limit
        for attempt in range(ATTEMPTS):
            sent, answer = await self._send(asked, schema, settings, limit, urgent=attempt > 0)
            reply, call = answer.content, self._call_of(key, sent, answer)
            calls.append(call)
            try:
                if reply.tokens:
                    await self._check_for_cut(sent, reply.tokens.input, schema, calls)
                if reply.flaw:
                    raise MeasurementError(reply.flaw, _FLAWS[reply.flaw])
                value = read(call.reply)
            except MeasurementError as error:
                self._set_aside(call)
                problem = error
            else:
                self._run.cache.put(call)
                if self._run.renewed is not None:
                    self._run.renewed.add(key)
                self._channel.limiter.widen(answer.ticket)
                if not settings.max_tokens:
                    self._own_limit = max(self._own_limit, limit)
                return value
            own_limit = not settings.max_tokens and 0 < limit < MOST_OUTPUT_TOKENS
            if problem.kind == "truncated" and own_limit:
                limit *= 4
            elif problem.kind == "too_long" or reply.flaw not in (None, "unreadable"):
                raise problem
            elif schema:  # At temperature 0 the same words would bring the same reply.
                reminder = "An earlier reply could not be used. Reply with only the JSON object"
                asked = Prompt(prompt.system, f"{prompt.user}\n\n{reminder}, exactly as specified.")
        raise MeasurementError(problem.kind, f"{problem} It was asked {ATTEMPTS} times.")

    async def _send(
        self, prompt: Prompt, schema: Json | None, settings: Settings, limit: int, *, urgent: bool
    ) -> tuple[Prompt, Answer[Reply]]:
        endpoint = self._endpoint
        while True:
            dialect, sent = self._dialect, prompt
            if schema and dialect.structure != "schema":
                form = f"Reply with one JSON object that fits this json_schema: {to_json(schema)}"
                sent = Prompt(f"{prompt.system}\n\n{form}".lstrip(), prompt.user)
            if not dialect.system_role:
                sent = Prompt("", f"{sent.system}\n\n{sent.user}".lstrip())
            body = {
                "model": endpoint.model,
                **self._wire.request(sent, schema, dialect),
                **sampling(settings),
                **endpoint.service.extra_body,
            }
            if limit:
                body[dialect.token_parameter] = limit
            try:
                return sent, await self._channel.send(
                    self._url, body, self._wire.reply, limit, urgent=urgent
                )
            except MeasurementError as error:
                if error.kind == "recalled":
                    continue
                if error.kind not in ("schema", "token_parameter", "system_role"):
                    raise
                # Of the many requests that meet the same error, only the first changes anything.
                if dialect is self._dialect and not self._adapt(error.kind, schema, limit):
                    raise MeasurementError("rejected", str(error)) from None
                urgent = True

    def _adapt(self, complaint: str, schema: Json | None, limit: int) -> bool:
        dialect = self._dialect
        if complaint == "schema" and schema and dialect.structure != "none":
            json_mode = dialect.structure == "schema" and self._wire.has_json_mode
            self._dialect = replace(dialect, structure="json" if json_mode else "none")
            self._run.note(f"{self.name} rejects a response schema, so the prompt carries it.")
        elif complaint == "token_parameter" and limit and not dialect.token_parameter_changed:
            was_old = dialect.token_parameter == "max_tokens"
            other = "max_completion_tokens" if was_old else "max_tokens"
            self._dialect = replace(dialect, token_parameter=other, token_parameter_changed=True)
        elif complaint == "system_role" and dialect.system_role:
            self._dialect = replace(dialect, system_role=False)
        else:
            return False
        self._channel.recall()
        return True

    def _call_of(self, key: str, sent: Prompt, answer: Answer[Reply]) -> Call:
        tokens = answer.content.tokens
        return Call(
            key=key,
            model=self.name,
            prompt=sent,
            reply=self._endpoint.hide_key(answer.content.text),
            input_tokens=tokens.input if tokens else None,
            output_tokens=tokens.output if tokens else None,
            cost=answer.cost,
        )

    def _set_aside(self, call: Call) -> None:
        """Keep a call for inspection, under a key that no question has."""
        call.key = os.urandom(16).hex()
        self._run.cache.put(call)

    def _check_length(self, prompt: Prompt) -> None:
        size = self._context.size
        if size and (fewest := fewest_tokens(prompt)) > size:
            raise self._too_long(f"The prompt has at least {fewest:,} tokens", size)

    async def _check_for_cut(
        self, sent: Prompt, reported: int, schema: Json | None, calls: list[Call]
    ) -> None:
        finding = self._context.check(sent, reported)
        if finding == "whole":
            return
        if finding == "doubtful":
            longer = Prompt(sent.system, sent.user + " ." * 8)
            probed, answer = await self._send(
                longer, schema, Settings(), PROBE_OUTPUT_TOKENS, urgent=True
            )
            probe = self._call_of("", probed, answer)
            self._set_aside(probe)
            calls.insert(-1, probe)
            if not self._context.resolve(reported, probe.input_tokens):
                return
        raise self._too_long("The server cut the prompt", reported)

    def _too_long(self, finding: str, most: int) -> MeasurementError:
        return MeasurementError(
            "too_long",
            f"{finding}: {self.name} reads only {most:,} tokens. Shorten the text, or give the "
            "model a longer context (for Ollama, set OLLAMA_CONTEXT_LENGTH).",
        )

    def _give_up(self, error: MeasurementError) -> None:
        message = (
            f"{self.name} fails on most rows. Try another model, or "
            f"check the prompt and the settings. The last failure: {error}"
        )
        self._run.halt(RunStoppedError("judge_failing", message))
