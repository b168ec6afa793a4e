"""Amazon Bedrock."""

import hashlib
import re
import time
from dataclasses import replace
from urllib.parse import urlsplit

from evalign.core.errors import InputError
from evalign.providers.services import Credential, CredentialSource, Service, SignIn, variable
from evalign.providers.wire import Json
from evalign.providers.wire.anthropic import AnthropicWire
from evalign.providers.wire.openai import OpenAIWire

_HOSTS = r"bedrock-(?:mantle|runtime(?:-fips)?)\.([a-z0-9-]+)\.(?:api\.aws|amazonaws\.com)"
_SECONDS_VALID = 300
"""botocore replaces temporary credentials at least ten minutes before they expire."""


class _ClaudeWire(AnthropicWire):
    def needs_earlier_version(self, body: Json) -> bool:
        """Bedrock has the current version only for Claude 4.7 and later."""
        older = re.search("claude-(3|[a-z]+-4(?!-[7-9]))", body["model"])
        return bool(older) or super().needs_earlier_version(body)


def _region() -> str:
    region = variable("AWS_REGION", "AWS_DEFAULT_REGION") or _region_of_profile()
    if not re.fullmatch("[a-z0-9-]+", region):
        raise InputError("Bedrock needs a region. Set AWS_REGION, for example to us-east-1.")
    return region


def _region_of_profile() -> str:
    if not _SIGN_IN.is_installed:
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
    region = own[1] if (own := re.fullmatch(_HOSTS, host)) else _region()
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

        return Credential(sign, tuple(filter(None, keys[:3])), time.time() + _SECONDS_VALID)

    return fetch


def _with_path(url: str, path: str) -> str:
    """Complete a bare host, or an address that lacks only the version."""
    return url.removesuffix("/v1") + "/v1" if "/" in url.split("://")[-1] else f"{url}{path}/v1"


_SIGN_IN = SignIn(
    open=_open_aws,
    module="botocore",
    extra="bedrock",
    variables=("AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"),
    advice="give AWS credentials that may call Bedrock (such as with aws sso login)",
)
_OPENAI_FORMAT = Service(
    wire=OpenAIWire(),
    url=None,
    url_variable="AWS_BEDROCK_BASE_URL",
    find_url=lambda: f"https://bedrock-mantle.{_region()}.api.aws",
    complete_url=lambda url: _with_path(url, "/openai"),
    key_variables=("AWS_BEARER_TOKEN_BEDROCK",),
    sign_in=_SIGN_IN,
    token_parameter="max_completion_tokens",
    embedding_batch=0,
    price_list="aws",
)
SERVICE = replace(
    _OPENAI_FORMAT,
    for_claude=replace(
        _OPENAI_FORMAT,
        wire=_ClaudeWire(),
        url_variable="ANTHROPIC_BEDROCK_MANTLE_BASE_URL",
        complete_url=lambda url: _with_path(url, "/anthropic"),
        complete_model=lambda name: f"anthropic.{name}" if name.startswith("claude") else name,
        custom_headers_variable="ANTHROPIC_CUSTOM_HEADERS",
        token_parameter="max_tokens",
    ),
)
