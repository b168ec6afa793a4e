"""An HTTP request with {{columns}} in it. A cell fills its slot and can change nothing else."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from yarl import URL

from evalign.core.errors import InputError
from evalign.core.jsontext import as_text, parse_json
from evalign.evaluators.templates import Template

_SECRET = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}")
_ORIGIN = re.compile(r"https?://[^/?#]+", re.IGNORECASE)
_HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f\ud800-\udfff]")
_CREDENTIAL = re.compile(
    r"authorization|cookie|secret|password|(?<!idempotency-)key$|token$|(?:^|-)auth$", re.IGNORECASE
)
_CREDENTIAL_IN_URL = re.compile(
    r"[?&](?:api[-_]?key|(?:access[-_]?)?token|(?:client[-_]?)?secret|password)=(?!\{\{)[^&]",
    re.IGNORECASE,
)
_SET_BY_THE_CLIENT = ("host", "content-length", "transfer-encoding")
_URL_SYNTAX = "%/:?@!$&'()*+,;=~"
_USE_A_SECRET = (
    "Put the key in a variable and name that in a header: `Authorization: Bearer ${NAME}`."
)


@dataclass(frozen=True, slots=True)
class Request:
    url: URL
    headers: dict[str, str]
    body: Any


class RequestTemplate:
    """Raises InputError for a request that is malformed or would store a key."""

    def __init__(self, method: str | None, url: str, headers: Mapping[str, str], body: Any) -> None:
        self.origin, self._target = _parse_url(url.strip())
        self._headers = {name: _parse_header(name, value) for name, value in headers.items()}
        self._body = _parse_body(_read_json_text(body))
        self.has_body = self._body is not None
        self.method = method or ("POST" if self.has_body else "GET")
        templates = [self._target, *self._headers.values(), *_templates_in(self._body)]
        self.variables = tuple(dict.fromkeys(slot for each in templates for slot in each.slots))
        self.secret_names = tuple(dict.fromkeys(_SECRET.findall("\n".join(headers.values()))))

    def fill(self, values: Mapping[str, Any], secrets: Mapping[str, str]) -> Request:
        texts = {name: as_text(value) for name, value in values.items()}
        headers = {
            name: _fill_header(name, template, texts, secrets)
            for name, template in self._headers.items()
        }
        return Request(self._fill_url(texts), headers, _fill_body(self._body, values, texts))

    def _fill_url(self, texts: Mapping[str, str]) -> URL:
        encoded = {
            slot: quote(texts[slot], safe="", errors="replace") for slot in self._target.slots
        }
        target = self._target.fill(encoded)
        # An empty or dotted segment would name another resource than the template does.
        shape = self._target.fill(dict.fromkeys(encoded, "x")).partition("?")[0].split("/")
        for meant, segment in zip(shape, target.partition("?")[0].split("/"), strict=True):
            if segment != meant and segment in ("", ".", ".."):
                raise InputError(f"A cell would make '{segment}' a whole part of the URL's path.")
        return URL(f"{self.origin}{target}", encoded=True)


def _parse_url(url: str) -> tuple[URL, Template]:
    start = _ORIGIN.match(url)
    if start is None:
        raise InputError("`url` must start with http:// or https:// and a host.")
    if _SECRET.search(url) or "@" in start[0] or _CREDENTIAL_IN_URL.search(url):
        raise InputError(f"`url` is stored and exported, so it cannot hold a key. {_USE_A_SECRET}")
    if "{" in start[0]:
        raise InputError("a column cannot choose the host. Put {{column}} after the first /.")
    try:
        origin = URL(start[0]).origin()
    except ValueError:
        raise InputError(f"'{start[0]}' is no valid address. Check its host and port.") from None
    target = Template(url[start.end() :])
    if any("#" in literal for literal in target.literals):
        raise InputError("what follows # in `url` would never be sent. Remove it, or write %23.")
    target.literals = [quote(literal, safe=_URL_SYNTAX) for literal in target.literals]
    return origin, target


def _parse_header(name: str, value: str) -> Template:
    template = Template(value.strip())
    if not _HEADER_NAME.fullmatch(name):
        raise InputError("a header's name holds only letters, digits and hyphens.")
    if name.lower() in _SET_BY_THE_CLIENT:
        raise InputError(f"the header {name} is set from the request itself. Leave it out.")
    if _CONTROL.search(value.strip()):
        raise InputError(f"the header {name} must be one line.")
    if _CREDENTIAL.search(name) and not (template.slots or _SECRET.search(value)):
        raise InputError(f"the header {name} would be stored and exported. {_USE_A_SECRET}")
    return template


def _fill_header(
    name: str, template: Template, texts: Mapping[str, str], secrets: Mapping[str, str]
) -> str:
    # Only the template's own text is searched for ${NAME}: a cell cannot ask for a secret.
    own = [_SECRET.sub(lambda found: secrets[found[1]], text) for text in template.literals]
    cells = [*(texts[slot] for slot in template.slots), ""]
    value = "".join(text + cell for text, cell in zip(own, cells, strict=True))
    if _CONTROL.search(value):
        raise InputError(f"The header {name} cannot carry a line break or control character.")
    return value


def _read_json_text(body: Any) -> Any:
    if not isinstance(body, str) or _whole_slot(Template(body.strip())):
        return body.strip() if isinstance(body, str) else body
    try:
        return parse_json(body) if body.strip() else None
    except ValueError as error:
        raise InputError(
            f'`body` is not JSON ({error}). Keep columns in quotes: {{"q": "{{{{input}}}}"}}.'
        ) from None


def _parse_body(part: Any) -> Any:
    if isinstance(part, str):
        if _SECRET.search(part):
            raise InputError(f"${{NAME}} is filled in headers only. {_USE_A_SECRET}")
        return Template(part)
    if isinstance(part, Mapping):
        return {key: _parse_body(value) for key, value in part.items()}
    return [_parse_body(item) for item in part] if isinstance(part, list | tuple) else part


def _templates_in(part: Any) -> Iterator[Template]:
    if isinstance(part, Template):
        yield part
    elif isinstance(part, dict | list):
        for item in part.values() if isinstance(part, dict) else part:
            yield from _templates_in(item)


def _fill_body(part: Any, values: Mapping[str, Any], texts: Mapping[str, str]) -> Any:
    if isinstance(part, Template):
        return values[part.slots[0]] if _whole_slot(part) else part.fill(texts)
    if isinstance(part, dict):
        return {key: _fill_body(value, values, texts) for key, value in part.items()}
    return [_fill_body(item, values, texts) for item in part] if isinstance(part, list) else part


def _whole_slot(template: Template) -> bool:
    return template.literals == ["", ""]
