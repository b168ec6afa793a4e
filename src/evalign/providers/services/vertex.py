"""Google Cloud's Vertex AI."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC
from typing import Any

from evalign.core.errors import InputError
from evalign.providers.services import Credential, CredentialSource, Service, SignIn, variable
from evalign.providers.wire import Json
from evalign.providers.wire.anthropic import API_VERSION, AnthropicWire
from evalign.providers.wire.openai import OpenAIWire

_SCOPE = "https://www.googleapis.com/auth/cloud-platform"


class _ClaudeWire(AnthropicWire):
    path = "/{model}:rawPredict"

    def finish(self, body: Json) -> Mapping[str, str]:
        del body["model"]
        earlier = self.needs_earlier_version(body)
        body["anthropic_version"] = "vertex-2023-10-16" if earlier else API_VERSION
        return {}


@dataclass(frozen=True)
class _Address:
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

    credentials: Any = google.auth.default(scopes=[_SCOPE])[0]

    def fetch() -> Credential:
        credentials.refresh(Request())
        headers: dict[str, str] = {}
        credentials.apply(headers)
        expiry = credentials.expiry
        expires = expiry.replace(tzinfo=UTC).timestamp() if expiry else math.inf
        return Credential(lambda url, body: headers, (credentials.token,), expires)

    return fetch


_GOOGLE = _Address(("GOOGLE_CLOUD_PROJECT",), ("GOOGLE_CLOUD_LOCATION",), "/endpoints/openapi")
_CLAUDE = _Address(
    ("ANTHROPIC_VERTEX_PROJECT_ID", "GOOGLE_CLOUD_PROJECT"),
    ("CLOUD_ML_REGION", "GOOGLE_CLOUD_LOCATION"),
    "/publishers/anthropic/models",
)
_OPENAI_FORMAT = Service(
    wire=OpenAIWire(),
    url=None,
    url_variable="GOOGLE_VERTEX_BASE_URL",
    find_url=_GOOGLE.host,
    complete_url=_GOOGLE.complete,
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
SERVICE = replace(
    _OPENAI_FORMAT,
    for_claude=replace(
        _OPENAI_FORMAT,
        wire=_ClaudeWire(),
        url_variable="ANTHROPIC_VERTEX_BASE_URL",
        find_url=_CLAUDE.host,
        complete_url=_CLAUDE.complete,
        complete_model=lambda name: name.removeprefix("anthropic/"),
        custom_headers_variable="ANTHROPIC_CUSTOM_HEADERS",
    ),
)
