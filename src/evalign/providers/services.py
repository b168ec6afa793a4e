"""The model providers. Each entry of `SERVICES` is the PROVIDER in a name `PROVIDER/MODEL`.

To add one, here or from your own code, add an entry under a name in lower case:

    SERVICES["together"] = Service(
        wire=OpenAIWire(), url="https://api.together.xyz/v1", key_variables=("TOGETHER_API_KEY",)
    )
"""

import hashlib
import importlib.util
import math
import os
import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC
from typing import Any
from urllib.parse import urlsplit

from evalign.core.errors import InputError
from evalign.providers.settings import Effort
from evalign.providers.wire import ANTHROPIC_VERSION, AnthropicWire, JsonObject, OpenAIWire, Wire


def bearer(key: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"}


def variable(*names: str) -> str:
    """Return the value of the first of these environment variables that is set."""
    return next(filter(None, (os.environ.get(name, "").strip() for name in names)), "")


@dataclass(frozen=True, repr=False)
class Credential:
    headers_for: Callable[[str, bytes], dict[str, str]]
    """Takes a request's URL and body."""
    secrets: tuple[str, ...]
    expires: float
    """Unix time."""


CredentialSource = Callable[[], Credential]
"""Returns a current credential. It may block."""


@dataclass(frozen=True, kw_only=True)
class SignIn:
    """How a cloud's own library gives credentials to a user who has set no key."""

    open: Callable[[str], CredentialSource]
    """Takes the base URL."""
    module: str
    extra: str
    """The extra of Evalign that installs the module."""
    variables: tuple[str, ...] = ()
    """The environment variables from which the library reads secrets."""
    advice: str

    @property
    def is_installed(self) -> bool:
        try:
            return importlib.util.find_spec(self.module) is not None
        except ImportError:
            return False


@dataclass(frozen=True, kw_only=True)
class Service:
    """How to reach one provider: its API format, its address and where its key comes from."""

    wire: Wire
    url: str | None
    """The base URL; None where each customer has their own."""
    url_variable: str | None = None
    """The variable that overrides the address. The provider's key is sent to that address too."""
    find_url: Callable[[], str] | None = None
    """Builds the address from the provider's other variables, such as a region."""
    complete_url: Callable[[str], str] = str
    """Turns an address as users know it into the base URL."""
    complete_model: Callable[[str], str] = str
    key_variables: tuple[str, ...] = ()
    key_headers: Callable[[str], dict[str, str]] = bearer
    bearer_variable: str | None = None
    """Holds a token that is sent as a bearer token, in place of a key."""
    sign_in: SignIn | None = None
    header_variables: Mapping[str, str] = field(default_factory=dict)
    """For each optional header, the variable that the provider's SDK reads it from."""
    custom_headers_variable: str | None = None
    """Holds further headers, one `Name: value` on each line."""
    token_parameter: str = "max_tokens"
    extra_body: Mapping[str, Any] = field(default_factory=dict)
    embedding_batch: int = 256
    """Most texts in one request; 0 where there are no embeddings."""
    price_list: str | None = None
    """The provider's id in genai-prices."""
    for_claude: "Service | None" = None
    """A cloud serves Claude at another address, in Anthropic's format."""

    def for_model(self, model: str) -> "Service":
        return self.for_claude if self.for_claude and "claude" in model.lower() else self

    @property
    def secret_variables(self) -> tuple[str, ...]:
        """Every environment variable that may hold a credential for this service."""
        signing_in = self.sign_in.variables if self.sign_in else ()
        others = filter(None, (self.bearer_variable, self.custom_headers_variable))
        return (*self.key_variables, *others, *signing_in)


def _complete_azure_url(url: str) -> str:
    return url if url.endswith("/v1") else url.removesuffix("/openai") + "/openai/v1"


def _open_entra(url: str) -> CredentialSource:
    from azure.identity import DefaultAzureCredential

    identity = DefaultAzureCredential()
    cloud = "us" if ".azure.us/" in url else "cn" if ".azure.cn/" in url else "com"

    def fetch() -> Credential:
        token, expires = identity.get_token(f"https://cognitiveservices.azure.{cloud}/.default")
        return Credential(lambda url, body: bearer(token), (token,), expires)

    return fetch


_BEDROCK_HOSTS = r"bedrock-(?:mantle|runtime(?:-fips)?)\.([a-z0-9-]+)\.(?:api\.aws|amazonaws\.com)"
_AWS_SECONDS_VALID = 300
"""botocore replaces temporary credentials at least ten minutes before they expire."""


class _BedrockClaudeWire(AnthropicWire):
    def needs_earlier_version(self, body: JsonObject) -> bool:
        """Bedrock has the current version only for Claude 4.7 and later."""
        older = re.search("claude-(3|[a-z]+-4(?!-[7-9]))", body["model"])
        return bool(older) or super().needs_earlier_version(body)


def _aws_region() -> str:
    region = variable("AWS_REGION", "AWS_DEFAULT_REGION") or _region_of_profile()
    if not re.fullmatch("[a-z0-9-]+", region):
        raise InputError("Bedrock needs a region. Set AWS_REGION, for example to us-east-1.")
    return region


def _region_of_profile() -> str:
    if not _AWS_SIGN_IN.is_installed:
        return ""
    from botocore.exceptions import BotoCoreError
    from botocore.session import Session

    try:
        return Session().get_config_variable("region") or ""
    except BotoCoreError as error:
        raise InputError(f"The AWS settings cannot be read: {error}") from None


def _open_aws(base_url: str) -> CredentialSource:
    from botocore.auth import SigV4Auth
    from botocore.awsrequest import AWSRequest
    from botocore.exceptions import NoCredentialsError
    from botocore.session import Session

    host = urlsplit(base_url).hostname or ""
    region = own[1] if (own := re.fullmatch(_BEDROCK_HOSTS, host)) else _aws_region()
    service = "bedrock" if "bedrock-runtime" in host else "bedrock-mantle"
    if (credentials := Session().get_credentials()) is None:
        raise NoCredentialsError

    def fetch() -> Credential:
        keys = credentials.get_frozen_credentials()

        def sign(url: str, body: bytes) -> dict[str, str]:
            headers = {"X-Amz-Content-SHA256": hashlib.sha256(body).hexdigest()}
            request = AWSRequest("POST", url, headers, body)
            SigV4Auth(keys, service, region).add_auth(request)
            return dict(request.headers)

        return Credential(sign, tuple(filter(None, keys[:3])), time.time() + _AWS_SECONDS_VALID)

    return fetch


def _complete_bedrock_url(url: str, path: str) -> str:
    """Complete a bare host, or an address that lacks only the version."""
    return url.removesuffix("/v1") + "/v1" if "/" in url.split("://")[-1] else f"{url}{path}/v1"


_AWS_SIGN_IN = SignIn(
    open=_open_aws,
    module="botocore",
    extra="bedrock",
    variables=("AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"),
    advice="give AWS credentials that may call Bedrock (such as with aws sso login)",
)
_BEDROCK = Service(
    wire=OpenAIWire(),
    url=None,
    url_variable="AWS_BEDROCK_BASE_URL",
    find_url=lambda: f"https://bedrock-mantle.{_aws_region()}.api.aws",
    complete_url=lambda url: _complete_bedrock_url(url, "/openai"),
    key_variables=("AWS_BEARER_TOKEN_BEDROCK",),
    sign_in=_AWS_SIGN_IN,
    token_parameter="max_completion_tokens",
    embedding_batch=0,
    price_list="aws",
)


_GEMINI_ROOT, _GEMINI_PATH = "https://generativelanguage.googleapis.com", "/v1beta/openai"


def _find_gemini_url() -> str:
    """Google's SDK takes the root of a gateway, and adds the API's version to it."""
    root = (variable("GOOGLE_GEMINI_BASE_URL") or _GEMINI_ROOT).rstrip("/")
    return root.removesuffix(_GEMINI_PATH).removesuffix("/v1beta") + _GEMINI_PATH


def _complete_ollama_url(address: str) -> str:
    """OLLAMA_HOST is often a bare host, or the address that the server listens on."""
    if "://" not in address:
        port = "" if re.search(r":\d+(/|$)", address) else ":11434"
        address = f"http://{'127.0.0.1' if address.startswith(':') else ''}{address}{port}"
    return address.replace("//0.0.0.0", "//127.0.0.1").removesuffix("/v1") + "/v1"


class _OpenRouterWire(OpenAIWire):
    def effort_field(self, effort: Effort) -> JsonObject:
        return {"reasoning": {"effort": effort}}


_GOOGLE_SCOPE = "https://www.googleapis.com/auth/cloud-platform"


class _VertexClaudeWire(AnthropicWire):
    path = "/{model}:rawPredict"

    def finish(self, body: JsonObject) -> Mapping[str, str]:
        del body["model"]
        earlier = self.needs_earlier_version(body)
        body["anthropic_version"] = "vertex-2023-10-16" if earlier else ANTHROPIC_VERSION
        return {}


@dataclass(frozen=True)
class _VertexAddress:
    project_variables: tuple[str, ...]
    location_variables: tuple[str, ...]
    path: str

    def host(self) -> str:
        location = self._location()
        if location in ("us", "eu"):
            return f"https://aiplatform.{location}.rep.googleapis.com"
        return f"https://{'' if location == 'global' else f'{location}-'}aiplatform.googleapis.com"

    def complete(self, url: str) -> str:
        """Take a host, or an address that goes on to the project and location, or a whole one."""
        if "/projects/" not in url:
            project = variable(*self.project_variables)
            if not re.fullmatch(r"[\w-][\w.:-]*", project):
                raise InputError("Vertex AI needs a project. Set GOOGLE_CLOUD_PROJECT to its ID.")
            url = f"{url.removesuffix('/v1')}/v1/projects/{project}/locations/{self._location()}"
        return url + self.path if re.search("/locations/[^/]+$", url) else url

    def _location(self) -> str:
        location = variable(*self.location_variables)
        if not re.fullmatch("[a-z0-9-]+", location):
            raise InputError(
                "Vertex AI needs a location. Set GOOGLE_CLOUD_LOCATION, for example to global "
                "or europe-west4."
            )
        return location


def _open_google(url: str) -> CredentialSource:
    import google.auth
    from google.auth.transport.requests import Request

    credentials: Any = google.auth.default(scopes=[_GOOGLE_SCOPE])[0]

    def fetch() -> Credential:
        credentials.refresh(Request())
        headers: dict[str, str] = {}
        credentials.apply(headers)
        expiry = credentials.expiry
        expires = expiry.replace(tzinfo=UTC).timestamp() if expiry else math.inf
        return Credential(lambda url, body: headers, (credentials.token,), expires)

    return fetch


_VERTEX_ADDRESS = _VertexAddress(
    ("GOOGLE_CLOUD_PROJECT",), ("GOOGLE_CLOUD_LOCATION",), "/endpoints/openapi"
)
_VERTEX_CLAUDE_ADDRESS = _VertexAddress(
    ("ANTHROPIC_VERTEX_PROJECT_ID", "GOOGLE_CLOUD_PROJECT"),
    ("CLOUD_ML_REGION", "GOOGLE_CLOUD_LOCATION"),
    "/publishers/anthropic/models",
)
_VERTEX = Service(
    wire=OpenAIWire(),
    url=None,
    url_variable="GOOGLE_VERTEX_BASE_URL",
    find_url=_VERTEX_ADDRESS.host,
    complete_url=_VERTEX_ADDRESS.complete,
    complete_model=lambda name: f"google/{name}" if name.startswith("gem") else name,
    sign_in=SignIn(
        open=_open_google,
        module="google.auth",
        extra="vertex",
        advice="sign in to Google Cloud (such as with gcloud auth application-default login)",
    ),
    embedding_batch=0,
    price_list="google",
)


SERVICES: dict[str, Service] = {
    "anthropic": Service(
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
    ),
    "azure": Service(
        wire=OpenAIWire(),
        url=None,
        url_variable="AZURE_OPENAI_ENDPOINT",
        complete_url=_complete_azure_url,
        key_variables=("AZURE_OPENAI_API_KEY",),
        key_headers=lambda key: {"api-key": key},
        bearer_variable="AZURE_OPENAI_AD_TOKEN",
        sign_in=SignIn(
            open=_open_entra,
            module="azure.identity",
            extra="azure",
            variables=(
                "AZURE_CLIENT_SECRET",
                "AZURE_CLIENT_CERTIFICATE_PASSWORD",
                "AZURE_PASSWORD",
            ),
            advice="sign in to Microsoft Entra ID (such as with az login)",
        ),
        token_parameter="max_completion_tokens",
        price_list="azure",
    ),
    "bedrock": replace(
        _BEDROCK,
        for_claude=replace(
            _BEDROCK,
            wire=_BedrockClaudeWire(),
            url_variable="ANTHROPIC_BEDROCK_MANTLE_BASE_URL",
            complete_url=lambda url: _complete_bedrock_url(url, "/anthropic"),
            complete_model=lambda name: f"anthropic.{name}" if name.startswith("claude") else name,
            custom_headers_variable="ANTHROPIC_CUSTOM_HEADERS",
            token_parameter="max_tokens",
        ),
    ),
    "gemini": Service(
        wire=OpenAIWire(),
        url=_GEMINI_ROOT + _GEMINI_PATH,
        find_url=_find_gemini_url,
        key_variables=("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        embedding_batch=100,
        price_list="google",
    ),
    "ollama": Service(
        wire=OpenAIWire(),
        url="http://127.0.0.1:11434/v1",
        url_variable="OLLAMA_HOST",
        complete_url=_complete_ollama_url,
    ),
    "openai": Service(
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
    ),
    "openrouter": Service(
        wire=_OpenRouterWire(),
        url="https://openrouter.ai/api/v1",
        key_variables=("OPENROUTER_API_KEY",),
        # Otherwise a call may be routed to a host that ignores the schema or the token limit.
        extra_body={"provider": {"require_parameters": True}},
        price_list="openrouter",
    ),
    "vertex": replace(
        _VERTEX,
        for_claude=replace(
            _VERTEX,
            wire=_VertexClaudeWire(),
            url_variable="ANTHROPIC_VERTEX_BASE_URL",
            find_url=_VERTEX_CLAUDE_ADDRESS.host,
            complete_url=_VERTEX_CLAUDE_ADDRESS.complete,
            complete_model=lambda name: name.removeprefix("anthropic/"),
            custom_headers_variable="ANTHROPIC_CUSTOM_HEADERS",
        ),
    ),
}
