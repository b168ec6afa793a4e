"""Tells whether a value is a credential, from the name that it is kept under."""

import functools
import os
import re
from typing import Literal, NamedTuple

Kind = Literal["declared", "password", "secret", "group", "token", "key"]
"""The first three are credentials whatever they look like. The others have ordinary uses too."""

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SUFFIX = re.compile(r"s$(?<!ss)|_(?:header|value|hash|confirmation|string|plain|base)$")
_SECRET_NAME = re.compile(
    r"(?:^|_)(?:(?P<password>\w*password|passwd|passphrase|passcode|pwd|(?:db|user|smtp)_pass)"
    r"|(?P<secret>secret|jwt|^pass|^(?:x_|http_|proxy_)?authorization"
    r"|(?:api|access|auth|oauth|bearer|refresh|session|id|private|security|csrf|bot)_?token"
    r"|(?:api|secret|private|access|auth|account|subscription|signing|encryption|master|functions"
    r"|application|openai|anthropic|azure|license)_?key)"
    r"|(?P<group>cookie|credential|auth|authorization)|(?P<token>token|pat))$"
)
_KEY_NAME = re.compile(r"\w_key$")
# Questions about a credential, tokens of text or currency, places in a list, and keys of records.
_ORDINARY_NAME = re.compile(
    r"^(?:is|has|needs|requires?|show|forgot)_|^passes$"
    r"|(?:^|_)(?:page|next|continuation|pagination|sync|first|last|per|max|stop|start|end|eos|bos"
    r"|pad|unk|sep|cls|mask|from|to|base|quote|buy|sell|input|output)_token$"
    r"|(?:^|_)(?:partition|sort|range|hash|row|primary|foreign|cache|idempotency|object|file|s"
    r"|issue|project|routing|public|lookup|group)_key$"
)
_ORDINARY_VALUE = re.compile(
    r"(?i)|yes|no|true|false|none|null|n/a|ok|on|off|\d{1,3}|pass(?:ed)?|fail(?:ed)?|(?:in)?valid"
    r"|required|optional|missing|expired|approved|denied|granted|pending|enabled|disabled"
)
_SCHEME = re.compile(r"(?i)^(?:bearer|basic|token|api-?key|digest) +")


class SecretNames(NamedTuple):
    """The built-in rules, and the names that the user has declared to be secret or not."""

    secret: frozenset[str]
    plain: frozenset[str]

    @classmethod
    def from_environment(cls) -> "SecretNames":
        lists = (os.environ.get(name, "") for name in ("EVALIGN_HIDE", "EVALIGN_SHOW"))
        return cls(*map(_declared, lists))

    def kind(self, name: str) -> Kind | None:
        return _kind(name, self)

    def is_secret(self, name: str, value: object) -> bool:
        kind = _kind(name, self)
        if kind is None or type(value) not in (str, int):
            return False
        if kind == "declared":
            return value != ""
        if not isinstance(value, str):
            return kind == "password" and len(str(value)) > 3
        if _ORDINARY_VALUE.fullmatch(value):
            return False
        if kind == "password" and value.startswith(("http://", "https://")):  # a link to reset it
            return False
        if kind in ("password", "secret"):
            return not (name.lower() in ("pwd", "oldpwd") and value.startswith("/"))
        if kind == "group" and re.match(r"[\w.@-]+[=:][^\s/]", value):  # a cookie, or user:password
            return True
        if kind == "key":  # records have keys too, which are usually hashes or numbered codes
            return looks_random(value, 12) and value not in (value.lower(), value.upper())
        return looks_random(value, 8)


def looks_random(text: str, least_length: int) -> bool:
    """Tell whether text could be a generated credential, rather than words or a number."""
    text = _SCHEME.sub("", text.strip())
    if len(text) < least_length or re.search(r"\s|://", text):
        return False
    is_mixed = any(map(str.isdigit, text)) and any(map(str.isalpha, text))
    return is_mixed or len(text) >= 24 or bool(re.search(r"[A-Za-z0-9]{16}", text))


def letters_of(name: str) -> str:
    """Make `apiKey`, `API_KEY` and `api-key` the same name."""
    return re.sub(r"[\W_]+", "", name).lower()


@functools.lru_cache(maxsize=8)
def _declared(names: str) -> frozenset[str]:
    return frozenset(filter(None, map(letters_of, names.split(","))))


@functools.lru_cache(maxsize=4096)
def _kind(name: str, names: SecretNames) -> Kind | None:
    if letters_of(name) in names.secret:
        return "declared"
    whole = "_".join(_WORD.findall(name[-80:])).lower()
    words = _SUFFIX.sub("", whole)
    if letters_of(name) in names.plain or any(map(_ORDINARY_NAME.search, (whole, words))):
        return None
    if match := _SECRET_NAME.search(words):
        return match.lastgroup  # type: ignore[return-value]
    return "key" if _KEY_NAME.search(words) else None
