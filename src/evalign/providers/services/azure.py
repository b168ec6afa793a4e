"""Azure OpenAI. The model's name is the deployment's."""

from evalign.providers.services import Credential, CredentialSource, Service, SignIn, bearer
from evalign.providers.wire.openai import OpenAIWire


def _complete(url: str) -> str:
    return url if url.endswith("/v1") else url.removesuffix("/openai") + "/openai/v1"


def _open_entra(url: str) -> CredentialSource:
    from azure.identity import DefaultAzureCredential

    identity = DefaultAzureCredential()
    cloud = "us" if ".azure.us/" in url else "cn" if ".azure.cn/" in url else "com"

    def fetch() -> Credential:
        token, expires = identity.get_token(f"https://cognitiveservices.azure.{cloud}/.default")
        return Credential(lambda url, body: bearer(token), (token,), expires)

    return fetch


SERVICE = Service(
    wire=OpenAIWire(),
    url=None,
    url_variable="AZURE_OPENAI_ENDPOINT",
    complete_url=_complete,
    key_variables=("AZURE_OPENAI_API_KEY",),
    key_headers=lambda key: {"api-key": key},
    bearer_variable="AZURE_OPENAI_AD_TOKEN",
    sign_in=SignIn(
        open=_open_entra,
        module="azure.identity",
        extra="azure",
        variables=("AZURE_CLIENT_SECRET", "AZURE_CLIENT_CERTIFICATE_PASSWORD", "AZURE_PASSWORD"),
        advice="sign in to Microsoft Entra ID (such as with az login)",
    ),
    token_parameter="max_completion_tokens",
    price_list="azure",
)
