"""Ollama."""

import re

from evalign.providers.services import Service
from evalign.providers.wire.openai import OpenAIWire


def _complete(address: str) -> str:
    """OLLAMA_HOST is often a bare host, or the address that the server listens on."""
    if "://" not in address:
        port = "" if re.search(r":\d+(/|$)", address) else ":11434"
        address = f"http://{'127.0.0.1' if address.startswith(':') else ''}{address}{port}"
    return address.replace("//0.0.0.0", "//127.0.0.1").removesuffix("/v1") + "/v1"


SERVICE = Service(
    wire=OpenAIWire(),
    url="http://127.0.0.1:11434/v1",
    url_variable="OLLAMA_HOST",
    complete_url=_complete,
)
