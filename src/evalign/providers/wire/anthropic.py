"""Anthropic's Messages API."""

from collections.abc import Mapping
from typing import Any

from evalign.providers.calls import Prompt
from evalign.providers.wire import Dialect, Flaw, Json, Reply, Tokens, count, text_of

_FLAWS: dict[str, Flaw] = {
    "max_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
    "refusal": "refused",
    "schema_enforcement_failed": "unreadable",
}


class AnthropicWire:
    path = "/messages"
    headers: Mapping[str, str] = {"anthropic-version": "2023-06-01"}
    needs_token_limit = True
    has_json_mode = False

    def request(self, prompt: Prompt, schema: Json | None, dialect: Dialect) -> Json:
        body: Json = {"messages": [{"role": "user", "content": prompt.user}]}
        if prompt.system:
            shared = {"type": "text", "text": prompt.system, "cache_control": {"type": "ephemeral"}}
            body["system"] = [shared]
        if schema and dialect.structure == "schema":
            body["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
        return body

    def reply(self, body: Any) -> Reply:
        usage = body.get("usage")
        cache_read = count(usage, "cache_read_input_tokens")
        cache_write = count(usage, "cache_creation_input_tokens")
        read = count(usage, "input_tokens") + cache_read + cache_write
        tokens = Tokens(read, count(usage, "output_tokens"), cache_read, cache_write)
        flaw = _FLAWS.get(body.get("stop_reason"))
        return Reply(text_of(body["content"]), tokens if read else None, flaw)
