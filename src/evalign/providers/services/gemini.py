"""Google's Gemini API, through its OpenAI-compatible endpoint."""

from evalign.providers.services import Service
from evalign.providers.wire.openai import OpenAIWire

SERVICE = Service(
    wire=OpenAIWire(),
    url="https://generativelanguage.googleapis.com/v1beta/openai",
    key_variables=("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    embedding_batch=100,
    price_list="google",
)
