"""The headers that a user adds to a model's requests, and which of their values are secret."""

import re
from collections.abc import Mapping

from evalign.core.errors import InputError
from evalign.providers.services import Service, variable

_REFERENCE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}")
_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")
_CREDENTIAL_NAME = re.compile("auth|key|token|secret|passw|cookie|credential", re.IGNORECASE)
_NO_SECRET = re.compile(
    "anthropic-(workspace-id|version|beta)|openai-(organization|project)|x-goog-user-project"
    "|http-referer|x-title|user-agent",
    re.IGNORECASE,
)
_ONLY_REFERENCES = re.compile(rf"(?:[A-Za-z]+ )?(?:{_REFERENCE.pattern})+")


def written_credentials(headers: Mapping[str, str]) -> list[str]:
    """Name the headers that plainly hold a credential where they should name a variable."""
    return [name for name in possible_secrets(headers) if _CREDENTIAL_NAME.search(name)]


def possible_secrets(headers: Mapping[str, str]) -> list[str]:
    """Name the headers whose values, as they are written, are not known to be safe to store."""
    return [
        name
        for name, value in headers.items()
        if not _NO_SECRET.fullmatch(name) and not _ONLY_REFERENCES.fullmatch(value)
    ]


def environment_headers(service: Service) -> dict[str, str]:
    """Read the headers that the provider's own SDK takes from the environment."""
    headers = {name: variable(source) for name, source in service.header_variables.items()}
    if service.custom_headers_variable:
        for line in variable(service.custom_headers_variable).splitlines():
            name, _, value = line.partition(":")
            headers[name.strip()] = value.strip()
    return {name: value for name, value in headers.items() if value}


def header_variables(headers: Mapping[str, str]) -> list[str]:
    return _REFERENCE.findall(" ".join(headers.values()))


def resolve_headers(
    model: str, from_environment: Mapping[str, str], written: Mapping[str, str]
) -> tuple[dict[str, str], set[str]]:
    """Fill in each `${VARIABLE}`. Return the headers, and the secrets among their values."""
    filled = {
        name: _REFERENCE.sub(lambda reference: variable(reference[1]), value)
        for name, value in written.items()
    }
    headers, secrets = merge_headers(from_environment, filled), set()
    for name, value in headers.items():
        if not (_HEADER_NAME.fullmatch(name) and value.isascii() and value.isprintable()):
            shown = f"The header {name}" if _HEADER_NAME.fullmatch(name) else "A header's name"
            raise InputError(f"{shown} for {model} holds characters that a header cannot have.")
        if _CREDENTIAL_NAME.search(name):
            secrets.add(value.rpartition(" ")[2])
        if not _NO_SECRET.fullmatch(name):
            secrets.update(map(variable, _REFERENCE.findall(written.get(name, ""))))
    return headers, secrets - {""}


def merge_headers(*layers: Mapping[str, str]) -> dict[str, str]:
    """A later header replaces an earlier one of the same name, in any letter case."""
    by_name = {name.lower(): (name, value) for layer in layers for name, value in layer.items()}
    return dict(by_name.values())
