"""Anthropic's Messages API."""

from collections.abc import Mapping
from typing import Any

from evalign.core.jsontext import as_text
from evalign.providers.calls import Prompt
from evalign.providers.settings import Effort
from evalign.providers.wire import Dialect, Flaw, Json, Reply, Tokens, count, text_of

API_VERSION, EARLIER_API_VERSION = "2026-10-21", "2023-06-01"

_FLAWS: dict[str, Flaw] = {
    "max_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
    "refusal": "refused",
    "schema_enforcement_failed": "unreadable",
}


class AnthropicWire:
    path = "/messages"
    needs_token_limit = True
    has_json_mode = False

    def request(
        self, prompt: Prompt, schema: Json | None, dialect: Dialect, effort: Effort | None
    ) -> Json:
        body: Json = {"messages": [{"role": "user", "content": prompt.user}]}
        if prompt.system:
            shared = {"type": "text", "text": prompt.system, "cache_control": {"type": "ephemeral"}}
            body["system"] = [shared]
        if schema and dialect.structure == "schema":
            body["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
        if effort:
            body.setdefault("output_config", {})["effort"] = effort
        return body

    def finish(self, body: Json) -> Mapping[str, str]:
        version = EARLIER_API_VERSION if self.needs_earlier_version(body) else API_VERSION
        return {"anthropic-version": version}

    def needs_earlier_version(self, body: Json) -> bool:
        """The current version refuses sampling settings even for the models that take them."""
        return "temperature" in body or "top_p" in body

    def reply(self, body: Any) -> Reply:
        usage = body.get("usage")
        cache_read = count(usage, "cache_read_input_tokens")
        cache_write = count(usage, "cache_creation_input_tokens")
        read = count(usage, "input_tokens") + cache_read + cache_write
        tokens = Tokens(read, count(usage, "output_tokens"), cache_read, cache_write)
        flaw = _FLAWS.get(body.get("stop_reason"))
        details = body.get("stop_details") or {}
        said = filter(None, (details.get("category"), details.get("explanation")))
        explanation = ": ".join(map(as_text, said))
        return Reply(text_of(body["content"]), tokens if read else None, flaw, explanation)
