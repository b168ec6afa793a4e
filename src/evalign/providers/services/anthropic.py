"""Anthropic."""

from evalign.providers.services import Service
from evalign.providers.wire.anthropic import AnthropicWire

SERVICE = Service(
    wire=AnthropicWire(),
    url="https://api.anthropic.com/v1",
    url_variable="ANTHROPIC_BASE_URL",
    complete_url=lambda url: url.removesuffix("/v1") + "/v1",
    key_variables=("ANTHROPIC_API_KEY",),
    key_headers=lambda key: {"x-api-key": key},
    bearer_variable="ANTHROPIC_AUTH_TOKEN",
    custom_headers_variable="ANTHROPIC_CUSTOM_HEADERS",
    embedding_batch=0,
    price_list="anthropic",
)
