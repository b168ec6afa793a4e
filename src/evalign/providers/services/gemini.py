"""Google's Gemini API, through its OpenAI-compatible endpoint."""

from evalign.providers.services import Service, variable
from evalign.providers.wire.openai import OpenAIWire

_ROOT, _PATH = "https://generativelanguage.googleapis.com", "/v1beta/openai"


def _find_url() -> str:
    """Google's SDK takes the root of a gateway, and adds the API's version to it."""
    root = (variable("GOOGLE_GEMINI_BASE_URL") or _ROOT).rstrip("/")
    return root.removesuffix(_PATH).removesuffix("/v1beta") + _PATH


SERVICE = Service(
    wire=OpenAIWire(),
    url=_ROOT + _PATH,
    find_url=_find_url,
    key_variables=("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    embedding_batch=100,
    price_list="google",
)
