"""Wire formats: how a question becomes a request body, and a response body a reply."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from evalign.providers.calls import Prompt
from evalign.providers.settings import Effort, Settings

Json = dict[str, Any]
Flaw = Literal["truncated", "refused", "filtered", "unreadable"]


@dataclass(frozen=True, slots=True)
class Dialect:
    """The forms that one server accepts, as far as its errors have shown."""

    token_parameter: str
    structure: Literal["schema", "json", "none"] = "schema"
    token_parameter_changed: bool = False
    system_role: bool = True


@dataclass(slots=True)
class Tokens:
    input: int
    """All of the prompt, cached or not."""
    output: int
    """All that was written, reasoning included."""
    cache_read: int = 0
    cache_write: int = 0


@dataclass(slots=True)
class Reply:
    text: str
    tokens: Tokens | None
    flaw: Flaw | None = None
    """Why the text must not be read, whatever it holds."""
    explanation: str = ""
    """The provider's own words on the flaw."""
    from_ollama: bool = False


class Wire(Protocol):
    path: str
    """Follows the base URL. It may hold `{model}`."""
    needs_token_limit: bool
    has_json_mode: bool

    def request(
        self, prompt: Prompt, schema: Json | None, dialect: Dialect, effort: Effort | None
    ) -> Json:
        """Build the messages, the format of the answer and the reasoning effort."""

    def finish(self, body: Json) -> Mapping[str, str]:
        """Make any last change to the whole body, and return the headers that it needs."""

    def reply(self, body: Any) -> Reply:
        """Raises LookupError, TypeError or AttributeError on a body of another shape."""


def sampling(settings: Settings) -> Json:
    chosen = {"temperature": settings.temperature, "top_p": settings.top_p}
    return {name: value for name, value in chosen.items() if value is not None}


def count(usage: Any, name: str) -> int:
    """Read a token count, of which servers send every kind of absence."""
    value = usage.get(name) if isinstance(usage, dict) else None
    return int(value) if isinstance(value, int | float) and value > 0 else 0


def text_of(content: Any) -> str:
    """Join the text parts of a message, leaving out thinking."""
    if isinstance(content, str):
        return content
    return "".join(part["text"] for part in content or () if part.get("type") == "text")
