"""OpenAI, and through a base URL any server that speaks its protocol."""

from evalign.providers.services import Service
from evalign.providers.wire.openai import OpenAIWire

SERVICE = Service(
    wire=OpenAIWire(),
    url="https://api.openai.com/v1",
    url_variable="OPENAI_BASE_URL",
    key_variables=("OPENAI_API_KEY",),
    header_variables={
        "OpenAI-Organization": "OPENAI_ORG_ID",
        "OpenAI-Project": "OPENAI_PROJECT_ID",
    },
    custom_headers_variable="OPENAI_CUSTOM_HEADERS",
    token_parameter="max_completion_tokens",
    price_list="openai",
)
