"""An agent behind an HTTP endpoint: one POST for each input."""

import asyncio
import base64
import json
import time
import uuid
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, unquote, urlsplit

from evalign.core.errors import InputError
from evalign.core.jsontext import as_text, digest, to_json
from evalign.core.text import shorten
from evalign.targets.agents.base import Agent, new_trace, timed_out
from evalign.traces.conversations import trace_from_messages
from evalign.traces.messages import messages_in
from evalign.traces.reading import MAX_NESTING, Source, recognise
from evalign.traces.secrets import Secrets
from evalign.traces.steps import Step, Trace
from evalign.traces.values import describe_error, first, nested_deeper, parsed, plain

if TYPE_CHECKING:
    import aiohttp

MAX_REPLY_BYTES = 64 << 20

_ANSWER_KEYS = ("output", "answer", "response", "result", "content", "text")


class _ReplyError(Exception):
    pass


class Endpoint(Agent):
    """Sends `{"input", "session", "history"}` and reads steps, messages or a plain answer.

    Traces made under a `version` are reused. A URL can also carry it as `#version=NAME`.
    """

    def __init__(
        self, url: str, version: str | None = None, headers: Mapping[str, str] | None = None
    ) -> None:
        try:
            parts = urlsplit(url.strip())
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable:
            raise InputError("An agent's URL must look like http://HOST:PORT/PATH or https://...")
        host = parts.netloc.rpartition("@")[2]
        self.url = parts._replace(netloc=host, query="", fragment="").geturl()
        """Without credentials or query, so that it can be shown."""
        self.version = version or dict(parse_qsl(parts.fragment)).get("version")
        self._target = parts._replace(netloc=host, fragment="").geturl()
        self._is_local = parts.hostname in ("localhost", "127.0.0.1", "::1")
        self._headers = dict(headers or {})
        if parts.username:
            login = unquote(f"{parts.username}:{parts.password or ''}").encode()
            self._headers["Authorization"] = f"Basic {base64.b64encode(login).decode()}"
        self.address = digest(self._target, self._headers)
        self.secrets = [
            value.rpartition(" ")[2]
            for name, value in (*self._headers.items(), *parse_qsl(parts.query))
            if any(word in name.lower() for word in ("auth", "key", "token", "secret", "cookie"))
        ] + ([parts.password] if parts.password else [])
        self._session: aiohttp.ClientSession | None = None

    def __repr__(self) -> str:
        return f"Endpoint({self.url!r}, version={self.version!r})"

    async def aclose(self) -> None:
        session, self._session = self._session, None
        if session:
            await session.close()

    async def run(
        self, inputs: list[Any], *, case_id: str, timeout: float | None, repeat: int = 0
    ) -> Trace:
        import aiohttp

        trace = new_trace(case_id, inputs)
        try:
            async with asyncio.timeout(timeout):
                await self._converse(inputs, trace)
        except _ReplyError as error:
            trace.error = str(error)
        except InputError as error:
            trace.error = f"{self.url}: {error}"
        except (aiohttp.ClientError, ValueError, RecursionError) as error:
            trace.error = f"{self.url}: {describe_error(error)}".replace(self._target, self.url)
        except TimeoutError:
            trace.error = timed_out(timeout or 0)
        return trace

    async def _converse(self, inputs: list[Any], trace: Trace) -> None:
        session = uuid.uuid4().hex
        history: list[dict[str, Any]] = []
        earlier: list[Any] = []
        for given in inputs:
            start = time.monotonic()
            reply = await self._post({"input": given, "session": session, "history": history})
            seconds = round(time.monotonic() - start, 6)
            fields = reply if isinstance(reply, dict) else {}
            messages = [] if "steps" in fields else messages_in(reply)
            if messages:  # a stateful agent may send the whole conversation each time
                repeated = len(messages) > len(earlier) and messages[: len(earlier)] == earlier
                turn = trace_from_messages("", messages[len(earlier) if repeated else 0 :])
                earlier = messages
            else:
                turn = self._turn(reply, Step("agent", reply, plain(given), "agent", seconds))
            trace.steps += turn.steps
            trace.output = turn.output
            if error := fields.get("error") or turn.error:
                raise _ReplyError(f"{self.url} reported an error: {as_text(error)}")
            if fields.get("finished") is True:
                return
            history.append({"input": given, "output": turn.output})

    def _turn(self, reply: Any, whole: Step) -> Trace:
        answer = first(reply, *_ANSWER_KEYS) if isinstance(reply, dict) else None
        found = recognise(Source("", [reply]), "its reply")
        if not found:
            return Trace("", [whole], output=reply if answer is None else answer)
        steps = [step for trace in found for step in trace.steps]
        output = found[-1].output if answer is None else answer
        return Trace("", steps, output=output, error=found[-1].error)

    async def _post(self, request: dict[str, Any]) -> Any:
        import aiohttp

        if self._session is None:
            self._session = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0),
                cookie_jar=aiohttp.DummyCookieJar(),  # a cookie would join the cases' sessions
                timeout=aiohttp.ClientTimeout(),
                headers={"Content-Type": "application/json"},
                trust_env=not self._is_local,
            )
        async with self._session.post(
            self._target, data=to_json(request), headers=self._headers, allow_redirects=False
        ) as response:
            body = bytearray()
            async for chunk in response.content.iter_any():
                body += chunk
                if len(body) > MAX_REPLY_BYTES:
                    raise _ReplyError(
                        f"{self.url}: the reply is past the limit of {MAX_REPLY_BYTES >> 20} MB."
                    )
            try:
                text = body.decode(response.charset or "utf-8-sig")
            except (LookupError, UnicodeDecodeError):
                raise _ReplyError(f"{self.url}: the reply is not text in UTF-8.") from None
            if response.status >= 300:
                said = Secrets(self.secrets).hide(text)
                raise _ReplyError(f"{self.url} answered {response.status}: {shorten(said, 300)}")
            return self._decoded(text, response.content_type)

    def _decoded(self, text: str, content_type: str) -> Any:
        try:
            if content_type.endswith(("ndjson", "jsonl")):
                reply = [json.loads(line) for line in text.split("\n") if line.strip()]
            else:
                reply = json.loads(text) if content_type.endswith("json") else parsed(text)
        except json.JSONDecodeError as error:
            raise _ReplyError(f"{self.url}: the reply is broken JSON: {error}.") from None
        if nested_deeper(reply, MAX_NESTING):
            raise _ReplyError(f"{self.url}: the reply is past the limit of {MAX_NESTING} levels.")
        return reply
