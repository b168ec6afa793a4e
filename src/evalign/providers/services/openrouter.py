"""OpenRouter."""

from evalign.providers.services import Service
from evalign.providers.settings import Effort
from evalign.providers.wire import Json
from evalign.providers.wire.openai import OpenAIWire


class _OpenRouterWire(OpenAIWire):
    def effort_field(self, effort: Effort) -> Json:
        return {"reasoning": {"effort": effort}}


SERVICE = Service(
    wire=_OpenRouterWire(),
    url="https://openrouter.ai/api/v1",
    key_variables=("OPENROUTER_API_KEY",),
    # Otherwise a call may be routed to a host that ignores the schema or the token limit.
    extra_body={"provider": {"require_parameters": True}},
    price_list="openrouter",
)
