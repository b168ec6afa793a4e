"""Azure OpenAI. The model's name is the deployment's."""

from evalign.providers.services import Service
from evalign.providers.wire.openai import OpenAIWire


def _complete(url: str) -> str:
    return url if url.endswith("/v1") else url.removesuffix("/openai") + "/openai/v1"


SERVICE = Service(
    wire=OpenAIWire(),
    url=None,
    url_variable="AZURE_OPENAI_ENDPOINT",
    complete_url=_complete,
    key_variables=("AZURE_OPENAI_API_KEY",),
    key_headers=lambda key: {"api-key": key},
    token_parameter="max_completion_tokens",
    price_list="azure",
)
