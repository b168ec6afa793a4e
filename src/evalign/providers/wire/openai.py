"""OpenAI's chat completions, which most servers speak."""

from collections.abc import Mapping
from typing import Any

from evalign.core.jsontext import as_text
from evalign.providers.calls import Prompt
from evalign.providers.loose_json import whole_object
from evalign.providers.settings import Effort
from evalign.providers.wire import Dialect, Flaw, Json, Reply, Tokens, count, text_of

_FLAWS: dict[str, Flaw] = {
    "length": "truncated",
    "max_tokens": "truncated",
    "model_length": "truncated",
    "content_filter": "filtered",
    "safety": "filtered",
    "prohibited_content": "filtered",
}


class OpenAIWire:
    path = "/chat/completions"
    needs_token_limit = False
    has_json_mode = True

    def request(
        self, prompt: Prompt, schema: Json | None, dialect: Dialect, effort: Effort | None
    ) -> Json:
        body: Json = {"messages": messages_of(prompt)}
        if effort:
            body |= self.effort_field(effort)
        if schema and dialect.structure == "schema":
            body["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": "result", "strict": True, "schema": schema},
            }
        elif schema and dialect.structure == "json":
            body["response_format"] = {"type": "json_object"}
        return body

    def effort_field(self, effort: Effort) -> Json:
        return {"reasoning_effort": effort}

    def finish(self, body: Json) -> Mapping[str, str]:
        return {}

    def reply(self, body: Any) -> Reply:
        choice = body["choices"][0]
        # Gemini adds the filter's name after a colon.
        flaw = _FLAWS.get((choice.get("finish_reason") or "").partition(":")[0].lower())
        message = (choice.get("message") or {}) if flaw else choice["message"]
        text = text_of(message.get("content"))
        if refusal := message.get("refusal"):
            text, flaw = text or as_text(refusal), flaw or "refused"
        elif not text or text.isspace():
            text = _answer_elsewhere(message) or text
        from_ollama = body.get("system_fingerprint") == "fp_ollama"
        return Reply(text, tokens_of(body.get("usage")), flaw, as_text(refusal), from_ollama)


def messages_of(prompt: Prompt) -> list[Json]:
    user = {"role": "user", "content": prompt.user}
    return [{"role": "system", "content": prompt.system}, user] if prompt.system else [user]


def tokens_of(usage: Any) -> Tokens | None:
    if not (read := count(usage, "prompt_tokens")):
        return None
    # Gemini counts thinking in the total only, and bills it as output.
    written = max(count(usage, "completion_tokens"), count(usage, "total_tokens") - read)
    if details := usage.get("prompt_tokens_details"):
        cached = count(details, "cached_tokens"), count(details, "cache_write_tokens")
        return Tokens(read, written, *cached)
    return Tokens(read, written)


def _answer_elsewhere(message: Json) -> str:
    """Some servers deliver constrained output as a tool call, or in the reasoning field."""
    if tool_calls := message.get("tool_calls"):
        return "\n".join(as_text(call["function"]["arguments"]) for call in tool_calls)
    reasoning = as_text(message.get("reasoning_content") or message.get("reasoning"))
    return reasoning if whole_object(reasoning) is not None else ""
