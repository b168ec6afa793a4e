"""Gets one request answered by one endpoint and model: limits, money, retries and stops."""

import asyncio
import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from time import monotonic
from typing import Any, Generic, Protocol, TypeVar

import aiohttp
import orjson
from yarl import URL

from evalign.core.errors import MeasurementError, RunStoppedError
from evalign.core.jsontext import from_json, to_json
from evalign.core.remedies import option
from evalign.core.text import printable, shorten
from evalign.providers.context import RunContext
from evalign.providers.endpoints import Endpoint
from evalign.providers.failures import Failure, failure_of, network_failure, reports_error
from evalign.providers.lengths import FRAMING_TOKENS
from evalign.providers.limiter import Limiter, Ticket
from evalign.providers.outages import Attempts, Outages
from evalign.providers.prices import Price, price_of
from evalign.providers.proxies import proxy_for
from evalign.providers.sign_in import RequestHeaders
from evalign.providers.waiting import WaitNotice
from evalign.providers.wire import Json, Tokens

TIMEOUT, CONNECT_TIMEOUT = 300.0, 10.0
MAX_RESPONSE_BYTES = 128 << 20
FIRST_RETRY_DELAY, LONGEST_RETRY_DELAY = 0.1, 4.0

# How often one request may meet each passing failure. Outages decides about "unreachable".
_ATTEMPTS = {"server_error": 8, "connection": 8, "timeout": 3, "rate_limited": 60}
_STOPS = {
    "bad_key": "{name} refused the request's key. {key_advice}",
    "quota": "The account behind {name} is out of quota or credit.",
    "unknown_model": "{url} does not serve '{model}'. Check the model's name and the base URL.",
    "redirected": "{url} redirects, and keys do not follow redirects. Use the final address.",
    "settings": "{name} refuses one of the settings. Change it, or remove it from the settings.",
    "sign_in": "The sign-in for {name} failed. {key_advice}",
    "certificate": "The certificate of {url} is not trusted. Name its issuer in SSL_CERT_FILE.",
}
_ERRORS = {
    "too_long": "The text is too long for {name}. Shorten it, or use a model that takes more.",
    "filtered": "The content filter of {name} blocked the request.",
    "refused": "{name} declined to answer.",
    "truncated": "{name} reached the token limit. Raise max_tokens in the settings.",
    "timeout": "{name} did not answer in time.",
    "connection": "The connection to {name} kept breaking.",
    "server_error": "{name} kept failing.",
    "rate_limited": "{name} kept refusing this request as over its rate limit.",
}


class Counted(Protocol):
    @property
    def tokens(self) -> Tokens | None: ...


R = TypeVar("R", bound=Counted)


@dataclass(slots=True)
class Answer(Generic[R]):
    content: R
    cost: float | None
    ticket: Ticket


@dataclass(slots=True)
class _Request(Generic[R]):
    url: URL
    data: bytes
    headers: Mapping[str, str]
    parse: Callable[[Any], R]


class Channel:
    def __init__(self, endpoint: Endpoint, run: RunContext, concurrency: int | None) -> None:
        self.endpoint, self._run = endpoint, run
        limits = endpoint.limits
        timeout = (limits and limits.timeout) or TIMEOUT
        stated = filter(None, (concurrency, limits.concurrency if limits else None))
        self.limiter = Limiter(min(stated, default=None), limits, timeout)
        self.wait_notice = WaitNotice(endpoint.name, timeout)
        run.on_stop += [self.limiter.dismiss, self.wait_notice.close]
        self._headers = RequestHeaders(endpoint, timeout)
        self._proxy = proxy_for(endpoint.url)
        self.outages = Outages(endpoint, self.limiter, timeout, proxied=bool(self._proxy))
        self._price_wanted = False
        self._recalls = 0

    @cached_property
    def price(self) -> Price | None:
        price = price_of(self.endpoint)
        if price and self.endpoint.is_elsewhere and not self.endpoint.prices:
            self._run.note(
                f"Costs of {self.endpoint.name} use its list price. If {self.endpoint.url} "
                "charges otherwise, set prices in evalign.yaml."
            )
        return price

    def url(self, path: str) -> URL:
        query = self.endpoint.query
        return URL(self.endpoint.url + path + (f"?{query}" if query else ""))

    def recall(self) -> None:
        """Hand back the requests that have not left yet, since they are known to be refused."""
        self._recalls += 1
        self.limiter.dismiss()

    async def send(
        self,
        url: URL,
        body: Json,
        parse: Callable[[Any], R],
        most_output: int,
        *,
        urgent: bool,
        headers: Mapping[str, str] | None = None,
    ) -> Answer[R]:
        """Raises MeasurementError if this request cannot succeed, RunStoppedError if none can."""
        try:
            data = orjson.dumps(body)
        except orjson.JSONEncodeError:  # Lone surrogates, which the slower writer escapes.
            data = to_json(body).encode()
        if not self._price_wanted:
            # The price list is slow to load, so that happens while the first answers are awaited.
            self._price_wanted = True
            asyncio.get_running_loop().call_later(0.05, lambda: self._run.stopped or self.price)
        with self.wait_notice:
            return await self._attempt(
                _Request(url, data, headers or {}, parse), most_output, urgent
            )

    async def _attempt(self, request: _Request[R], most_output: int, urgent: bool) -> Answer[R]:
        run, recalls, attempts = self._run, self._recalls, Attempts()
        while True:
            reserved = await self._reserve(len(request.data), most_output) if run.budget else 0.0
            spent = 0.0
            try:
                tokens = len(request.data) // 4 + most_output
                ticket = await self._turn(tokens, recalls, urgent or bool(attempts.failures))
                if ticket is None:
                    break
                spent = reserved  # Until the server says otherwise: a lost answer may be billed.
                content = await self._post(request, ticket, attempts)
                if not isinstance(content, Failure):
                    cost = self._account(content.tokens, reserved, ticket)
                    spent = reserved if cost is None else cost
                    return Answer(content, cost, ticket)
                spent = reserved if content.maybe_billed else 0.0
            finally:
                if run.budget:
                    run.budget.settle(reserved, spent)
            attempts.add(content, ticket)
            await self._recover(content, ticket, attempts)
        if run.stopped:
            await run.stop()
        raise MeasurementError("recalled", "The request was withdrawn before it was sent.")

    async def _reserve(self, request_bytes: int, most_output: int) -> float:
        assert self._run.budget
        assert self.price
        # No tokenizer makes more than one token of a byte.
        worst = self.price.worst_case(request_bytes + FRAMING_TOKENS, most_output)
        if self._run.stopped:
            await self._run.stop()
        try:
            await self._run.budget.reserve(worst)
        except RunStoppedError as reason:
            await self._run.stop(reason)
        return worst

    async def _turn(self, tokens: int, recalls: int, urgent: bool) -> Ticket | None:
        run = self._run
        if run.stopped or recalls != self._recalls:
            return None
        ticket = await self.limiter.acquire(tokens, urgent=urgent)
        if ticket and run.gate:
            try:
                await run.gate.enter(self.endpoint.identity, self.endpoint.limits)
            except BaseException:
                self.limiter.release()
                raise
            ticket.sent = monotonic()
            self.limiter.sharers = max(1, run.gate.sharers(self.endpoint.identity))
        if ticket and (run.stopped or recalls != self._recalls):
            self._end_turn()
            return None
        return ticket

    def _end_turn(self) -> None:
        self.limiter.release()
        if self._run.gate:
            self._run.gate.leave(self.endpoint.identity)

    async def _post(self, request: _Request[R], ticket: Ticket, attempts: Attempts) -> R | Failure:
        self._run.in_flight += 1
        try:
            headers = await self._headers.for_request(request.url, request.data, request.headers)
            if isinstance(headers, Failure):
                return headers
            seconds = self.outages.time_limit(attempts)
            async with self._run.session.post(
                request.url,
                data=request.data,
                headers=headers,
                proxy=self._proxy,
                timeout=aiohttp.ClientTimeout(total=seconds, sock_connect=CONNECT_TIMEOUT),
                allow_redirects=False,
            ) as response:
                raw = await response.content.readany()
                if not response.content.at_eof():
                    raw = await _read_rest(response.content, raw)
        except (aiohttp.ClientError, OSError) as error:
            return network_failure(error)
        finally:
            self._end_turn()
            self._run.request_ended()
        if len(raw) > MAX_RESPONSE_BYTES:
            return Failure("rejected", f"over the response limit of {MAX_RESPONSE_BYTES >> 20} MB")
        self.limiter.observe(ticket, response.headers)
        body = _parse_body(raw)
        if response.status != 200 or reports_error(body):
            return failure_of(response.status, response.headers, body)
        try:
            return request.parse(body)
        except (LookupError, TypeError, AttributeError, ValueError):
            start = raw[:2000].decode(errors="replace")
            return Failure("server_error", f"not an answer of this API: {start}")

    def _account(self, tokens: Tokens | None, reserved: float, ticket: Ticket) -> float | None:
        self.limiter.answered()
        self.outages.answered(ticket)
        self.wait_notice.answered()
        cost = self.price.cost(tokens) if tokens and self.price else None
        self._run.usage.add(tokens, cost)
        if tokens is None:
            self._run.note(f"{self.endpoint.name} does not report tokens, so its cost is unknown.")
        elif self._run.budget and cost and cost > reserved:
            message = (
                f"{self.endpoint.name} used more tokens than the request allowed, so the cost cap "
                f"cannot be held. Run without {option('max_cost')}, or use another server."
            )
            self._run.halt(RunStoppedError("cost_cap", message))
        return cost

    async def _recover(self, failure: Failure, ticket: Ticket, attempts: Attempts) -> None:
        """Return when the request should be sent again; otherwise raise."""
        kind, endpoint, run = failure.kind, self.endpoint, self._run
        times = attempts.failures.count(kind)
        detail = shorten(endpoint.hide_secrets(failure.detail), 400)
        said = f" ({detail})"
        if kind == "bad_key" and times == 1 and self._headers.renew(ticket.sent):
            return
        if kind in _STOPS:
            await run.stop(RunStoppedError(kind, _STOPS[kind].format_map(vars(endpoint)) + said))
        if kind in _ATTEMPTS or kind == "unreachable":
            self.wait_notice.last_failure = printable(shorten(detail, 120))
            if failure.wait and run.gate:
                run.gate.pause(endpoint.identity, failure.wait)
            if verdict := self.outages.record(failure, ticket, attempts):
                await run.stop(RunStoppedError(verdict.kind, f"{verdict}{said}"))
            may_repeat = kind == "unreachable" or times < _ATTEMPTS[kind]
            if may_repeat and not self.outages.is_hopeless(ticket, attempts):
                if not failure.wait:
                    delay = FIRST_RETRY_DELAY * 2 ** min(times - 1, 10)
                    await run.sleep(min(delay, LONGEST_RETRY_DELAY) * random.uniform(0.5, 1))
                return
        message = _ERRORS.get(kind, "{name} rejected the request.").format(name=endpoint.name)
        raise MeasurementError(kind, message + said)


async def _read_rest(stream: aiohttp.StreamReader, start: bytes) -> bytes:
    received = bytearray(start)
    while len(received) <= MAX_RESPONSE_BYTES and (chunk := await stream.readany()):
        received += chunk
    return bytes(received)


def _parse_body(raw: bytes) -> Any:
    try:
        return orjson.loads(raw)
    except orjson.JSONDecodeError:
        text = raw.decode("utf-8-sig", errors="replace")
    try:
        return from_json(text)  # It accepts half an emoji, which a token limit can leave.
    except (ValueError, RecursionError):
        return text
