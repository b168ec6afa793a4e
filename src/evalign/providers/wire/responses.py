"""OpenAI's Responses API, for the models that serve nothing else."""

from collections.abc import Mapping
from typing import Any

from evalign.core.jsontext import as_text
from evalign.providers.calls import Prompt
from evalign.providers.settings import Effort
from evalign.providers.wire import Dialect, Flaw, Json, Reply, Tokens, count
from evalign.providers.wire.openai import messages_of

TOKEN_PARAMETER = "max_output_tokens"

_FLAWS: dict[str, Flaw] = {TOKEN_PARAMETER: "truncated", "content_filter": "filtered"}


class ResponsesWire:
    path = "/responses"
    needs_token_limit = False
    has_json_mode = True

    def request(
        self, prompt: Prompt, schema: Json | None, dialect: Dialect, effort: Effort | None
    ) -> Json:
        # Unlike chat completions, this API keeps what it is sent unless it is told not to.
        body: Json = {"input": messages_of(prompt), "store": False}
        if effort:
            body["reasoning"] = {"effort": effort}
        if schema and dialect.structure == "schema":
            form = {"type": "json_schema", "name": "result", "strict": True, "schema": schema}
            body["text"] = {"format": form}
        elif schema and dialect.structure == "json":
            body["text"] = {"format": {"type": "json_object"}}
        return body

    def finish(self, body: Json) -> Mapping[str, str]:
        return {}

    def reply(self, body: Any) -> Reply:
        parts = [
            part
            for item in body["output"]
            if item.get("type") == "message" and item.get("phase") != "commentary"
            for part in item["content"]
        ]
        text = "".join(part["text"] for part in parts if part.get("type") == "output_text")
        refusal = "".join(part["refusal"] for part in parts if part.get("type") == "refusal")
        tokens = _tokens_of(body.get("usage"))
        if body.get("status") not in ("completed", None):
            reason = as_text((body.get("incomplete_details") or {}).get("reason"))
            return Reply(text, tokens, _FLAWS.get(reason, "unreadable"))
        return Reply(text or refusal, tokens, "refused" if refusal else None, refusal)


def _tokens_of(usage: Any) -> Tokens | None:
    if not (read := count(usage, "input_tokens")):
        return None
    details = usage.get("input_tokens_details")
    cached = count(details, "cached_tokens"), count(details, "cache_write_tokens")
    return Tokens(read, count(usage, "output_tokens"), *cached)
