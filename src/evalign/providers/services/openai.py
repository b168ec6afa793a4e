"""OpenAI, and through a base URL any server that speaks its protocol."""

from evalign.providers.services import Service
from evalign.providers.wire.openai import OpenAIWire

SERVICE = Service(
    wire=OpenAIWire(),
    url="https://api.openai.com/v1",
    url_variable="OPENAI_BASE_URL",
    key_variables=("OPENAI_API_KEY",),
    token_parameter="max_completion_tokens",
    price_list="openai",
)
