"""The target of an API column: one request for each row, built from a template."""

import asyncio
import re
from collections.abc import Sequence
from typing import Any

from evalign.core.errors import InputError, MeasurementError, RunStoppedError
from evalign.core.jsontext import parse_json, to_json
from evalign.core.text import shorten
from evalign.evaluators.base import Context
from evalign.providers.models import Models
from evalign.targets.base import TargetResult
from evalign.targets.http import ApiPolicy, HttpTarget, Reply
from evalign.targets.requests import RequestTemplate

DEAD_AFTER = 20
"""How many rows in a row may be locked out or get no answer before the run stops."""

_DEAD_KINDS = ("unreachable", "timeout", "unauthorized")
_SHOWN_CHARACTERS = 20_000
_STEP = re.compile(r"""\.?(?:\[(?:"([^"]*)"|'([^']*)'|(-?\d+|\*))\]|([^.\[\]]+))""")


class ApiTarget(HttpTarget):
    attempts = 5
    max_redirects = 5
    max_reply_bytes = 16 << 20

    def __init__(
        self,
        name: str,
        template: RequestTemplate,
        *,
        path: str,
        timeout: float,
        concurrency: int,
        policy: ApiPolicy,
        models: Models,
    ) -> None:
        self._name, self._template, self._timeout = name, template, timeout
        self._path = parse_path(path)
        self._slots = asyncio.Semaphore(concurrency)
        self._dead_rows = 0
        self._secrets = {key: policy.secrets.get(key, "").strip() for key in template.secret_names}
        self._placeholders = {key: f"${{{key}}}" for key in self._secrets}
        masks = {secret: self._placeholders[key] for key, secret in self._secrets.items()}
        super().__init__(name, template.origin, masks, policy=policy, models=models)
        for key, secret in self._secrets.items():
            if not secret:
                raise InputError(f"{name}: a header uses ${{{key}}}, which is not set. Set {key}.")

    async def call(self, context: Context) -> TargetResult:
        template = self._template
        request = template.fill(context.inputs, self._secrets)
        body = to_json(request.body) if template.has_body else None
        shown = template.fill(context.inputs, self._placeholders)
        sent = {"url": str(shown.url), "headers": shown.headers, "body": shown.body}
        details: dict[str, Any] = {"request": {"method": template.method, **sent}}
        try:
            async with self._slots:
                reply = await self.send(
                    template.method, request.url, request.headers, body, self._timeout
                )
            text = self.hide_secrets(reply.text)
            details |= {"status": reply.status, "reply": text[:_SHOWN_CHARACTERS]}
            output = self._output(reply, text)
        except MeasurementError as error:
            reason = self.hide_secrets(str(error))
            self._dead_rows = self._dead_rows + 1 if error.kind in _DEAD_KINDS else 0
            if self._dead_rows >= DEAD_AFTER:
                message = f"{self._name} failed on {DEAD_AFTER} rows in a row. {reason}"
                raise RunStoppedError(error.kind, message) from None
            return TargetResult(error=error.kind, reason=reason, details=details)
        self._dead_rows = 0
        return TargetResult(output=output, seconds=reply.seconds, details=details)

    def _output(self, reply: Reply, shown: str) -> Any:
        self.check_status(reply, "The API")
        is_json = reply.content_type.endswith(("/json", "+json"))
        if not self._path and not (is_json and reply.text.strip()):
            return shown
        try:
            document = parse_json(reply.text)
        except ValueError:
            message = f"The reply is not JSON: {shorten(shown, 300)}"
            raise MeasurementError("unreadable", message) from None
        return follow(self.hide_secrets(document), self._path)


def parse_path(path: str) -> list[str]:
    """Read a path into a JSON reply, such as `choices[0].message.content` or `hits[*].text`."""
    text, steps, position = re.sub(r"^\$(?=[.\[]|$)", "", path.strip()), [], 0
    while position < len(text):
        step = _STEP.match(text, position)
        if step is None:
            raise InputError(f"'{path}' is no path. Write it like choices[0].message.content.")
        steps.append(next(part for part in step.groups() if part is not None))
        position = step.end()
    return steps


def follow(value: Any, steps: Sequence[str]) -> Any:
    for done, step in enumerate(steps, 1):
        if isinstance(value, dict) and step in value:
            value = value[step]
        elif isinstance(value, list) and step == "*":
            return [follow(item, steps[done:]) for item in value]
        elif isinstance(value, list) and _is_index(step, len(value)):
            value = value[int(step)]
        else:
            raise MeasurementError(
                "bad_path", f"The reply has no '{step}' where `path` looks for it: {_holds(value)}."
            )
    return value


def _is_index(step: str, length: int) -> bool:
    return bool(re.fullmatch(r"-?[0-9]{1,9}", step)) and -length <= int(step) < length


def _holds(value: Any) -> str:
    if isinstance(value, dict):
        return f"the keys there are {shorten(', '.join(value), 200) or 'none'}"
    if isinstance(value, list):
        return f"there is a list of length {len(value)}"
    return "there is a single value"
