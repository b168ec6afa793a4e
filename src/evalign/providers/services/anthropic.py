"""Anthropic."""

from evalign.providers.services import Service
from evalign.providers.wire.anthropic import AnthropicWire

SERVICE = Service(
    wire=AnthropicWire(),
    url="https://api.anthropic.com/v1",
    complete_url=lambda url: url.removesuffix("/v1") + "/v1",
    key_variables=("ANTHROPIC_API_KEY",),
    key_headers=lambda key: {"x-api-key": key},
    embedding_batch=0,
    price_list="anthropic",
)
