"""Calling the user's own HTTP API, once for each row."""

import asyncio
import random
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import aiohttp
from yarl import URL

from evalign.core.errors import InputError, MeasurementError, RunStoppedError
from evalign.core.jsontext import parse_json, to_json
from evalign.core.text import shorten
from evalign.evaluators.generated.policy import ApiPolicy
from evalign.evaluators.generated.reply_paths import follow, parse_path
from evalign.evaluators.generated.requests import Request, RequestTemplate
from evalign.evaluators.score import Score
from evalign.evaluators.specs import ApiSpec
from evalign.providers.models import Models
from evalign.providers.proxies import proxy_for
from evalign.providers.quotas import retry_after
from evalign.providers.secrets import hide

MAX_REPLY_BYTES = 16 << 20
MAX_REDIRECTS = 5
ATTEMPTS = 5
FIRST_PAUSE = 0.5
LONGEST_PAUSE = 60.0
DEAD_AFTER = 20
"""How many rows in a row may be locked out or get no answer before the run stops."""

_PASSING = frozenset((408, 425, 429, 500, 502, 503, 504))
_DEAD_KINDS = ("unreachable", "timeout", "unauthorized")
_SHOWN_CHARACTERS = 20_000
_SHORTEST_SECRET = 6  # masking shorter values would garble ordinary replies


@dataclass(frozen=True, slots=True)
class _Reply:
    status: int
    text: str
    is_json: bool
    retry_after: float | None


class ApiCaller:
    def __init__(self, spec: ApiSpec, policy: ApiPolicy, models: Models) -> None:
        self._spec, self._policy, self._models = spec, policy, models
        self._template = RequestTemplate(spec.method, spec.url, spec.headers, spec.body)
        self._path = parse_path(spec.path)
        self._slots = asyncio.Semaphore(spec.concurrency)
        self._dead_rows = 0
        origin = self._template.origin
        if not policy.allows(origin.host or "", origin.port or 0):
            raise InputError(
                f"{spec.name}: API columns may not call {origin.host_port_subcomponent}. "
                "Ask an administrator to allow this host."
            )
        self._proxy = proxy_for(str(origin))
        self._secrets()  # a missing one is refused before the run starts

    async def call(self, values: Mapping[str, Any]) -> Score:
        secrets = self._secrets()
        request = self._template.fill(values, secrets)
        shown = self._template.fill(values, {name: f"${{{name}}}" for name in secrets})
        sent = {"url": str(shown.url), "headers": shown.headers, "body": shown.body}
        details: dict[str, Any] = {"request": {"method": self._template.method, **sent}}
        try:
            async with self._slots:
                reply = await self._send_until_answered(request)
            text = _masked(reply.text, secrets)
            details |= {"status": reply.status, "reply": text[:_SHOWN_CHARACTERS]}
            content = self._content(reply, text, secrets)
        except MeasurementError as error:
            reason = _masked(str(error), secrets)
            self._dead_rows = self._dead_rows + 1 if error.kind in _DEAD_KINDS else 0
            if self._dead_rows >= DEAD_AFTER:
                message = f"{self._spec.name} failed on {DEAD_AFTER} rows in a row. {reason}"
                raise RunStoppedError(error.kind, message) from None
            return Score(status="error", error=error.kind, reason=reason, details=details)
        self._dead_rows = 0
        return Score(status="scored", content=content, details=details)

    def _secrets(self) -> dict[str, str]:
        found = {
            name: self._policy.secrets.get(name, "").strip() for name in self._template.secret_names
        }
        for name, value in found.items():
            if not value:
                raise InputError(
                    f"{self._spec.name}: a header uses ${{{name}}}, which is not set. Set {name}."
                )
        return found

    async def _send_until_answered(self, request: Request) -> _Reply:
        for attempt in range(ATTEMPTS - 1):
            pause = FIRST_PAUSE * 2**attempt * random.uniform(0.5, 1)
            try:
                reply = await self._send(request)
            except MeasurementError as error:
                if error.kind != "unreachable":
                    raise
            else:
                if reply.status not in _PASSING:
                    return reply
                pause = max(pause, min(reply.retry_after or 0, LONGEST_PAUSE))
            await asyncio.sleep(pause)
        return await self._send(request)

    async def _send(self, request: Request) -> _Reply:
        if stopped := self._models.stopped:  # many rows wait for a slot
            raise RunStoppedError(stopped.kind, str(stopped))
        origin = self._template.origin
        try:
            async with asyncio.timeout(self._spec.timeout):
                return await self._follow_redirects(request)
        except TimeoutError:
            raise MeasurementError(
                "timeout", f"{origin} did not answer within `timeout` ({self._spec.timeout:g} s)."
            ) from None
        except aiohttp.ClientError as error:
            cause = error.strerror if isinstance(error, OSError) else None
            raise MeasurementError(
                "unreachable", f"No answer from {origin}: {cause or type(error).__name__}."
            ) from None

    async def _follow_redirects(self, request: Request) -> _Reply:
        method, url, headers = self._template.method, request.url, request.headers
        body = to_json(request.body).encode() if self._template.has_body else None
        if body is not None and "content-type" not in map(str.lower, headers):
            headers = {**headers, "Content-Type": "application/json"}
        for _ in range(MAX_REDIRECTS + 1):
            async with self._models.session.request(
                method,
                url,
                headers=headers,
                data=body,
                allow_redirects=False,
                proxy=self._proxy,
                timeout=aiohttp.ClientTimeout(),
            ) as response:
                location = response.headers.get("Location")
                if response.status not in (301, 302, 303, 307, 308) or location is None:
                    return await _read(response)
            url = _redirected(url, location)
            if response.status == 303:
                method, body = "GET", None
        raise MeasurementError("redirect", f"More than the limit of {MAX_REDIRECTS} redirects.")

    def _content(self, reply: _Reply, shown: str, secrets: Mapping[str, str]) -> Any:
        if not 200 <= reply.status < 300:
            kind = "unauthorized" if reply.status == 401 else "http_error"
            raise MeasurementError(kind, f"The API answered {reply.status}: {shorten(shown, 300)}")
        if not self._path and not (reply.is_json and reply.text.strip()):
            return shown
        try:
            document = parse_json(reply.text)
        except ValueError:
            message = f"The reply is not JSON: {shorten(shown, 300)}"
            raise MeasurementError("unreadable", message) from None
        return follow(_masked(document, secrets), self._path)


def _redirected(url: URL, location: str) -> URL:
    try:
        target = url.join(URL(location))
        if (target.scheme, target.authority) == (url.scheme, url.authority):
            return target
    except ValueError:
        pass
    raise MeasurementError(
        "redirect",
        f"The API redirects away from {url.origin()}, which is never followed. "
        "Put the final address in `url`.",
    )


async def _read(response: aiohttp.ClientResponse) -> _Reply:
    raw = bytearray()
    async for chunk in response.content.iter_chunked(1 << 16):
        raw += chunk
        if len(raw) > MAX_REPLY_BYTES:
            message = f"The reply is larger than the API reply limit of {MAX_REPLY_BYTES >> 20} MB."
            raise MeasurementError("too_large", message)
    encoding = response.charset or "utf-8"
    try:
        text = raw.decode(encoding, "strict" if response.ok else "replace").removeprefix("\ufeff")
    except (UnicodeError, LookupError):
        raise MeasurementError("unreadable", f"The reply is not {encoding} text.") from None
    is_json = response.content_type.endswith(("/json", "+json"))
    return _Reply(response.status, text, is_json, retry_after(response.headers))


def _masked(value: Any, secrets: Mapping[str, str]) -> Any:
    """Replace the secrets that a server echoes by their names."""
    if isinstance(value, str):
        for name, secret in secrets.items():
            if len(secret) >= _SHORTEST_SECRET:
                value = hide(value, secret, f"${{{name}}}")
    elif secrets and isinstance(value, dict):
        return {_masked(key, secrets): _masked(item, secrets) for key, item in value.items()}
    elif secrets and isinstance(value, list):
        return [_masked(item, secrets) for item in value]
    return value
