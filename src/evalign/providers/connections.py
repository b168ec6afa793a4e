"""Named models: what `models:` in evalign.yaml and the studio's connections hold."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, SecretStr

from evalign.core.errors import InputError
from evalign.core.files import read_text
from evalign.providers.headers import written_credentials

SETTINGS_FILE = Path("evalign.yaml")

Dollars = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class _Strict(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, defer_build=True, hide_input_in_errors=True
    )


class Prices(_Strict):
    """US dollars per million tokens."""

    input: Dollars
    output: Dollars
    cache_read: Dollars | None = None
    cache_write: Dollars | None = None


class Limits(_Strict):
    """What is known of a server in advance. Without these, its limits are found by trying."""

    concurrency: int | None = Field(default=None, ge=1)
    requests_per_minute: Positive | None = None
    tokens_per_minute: Positive | None = None
    context_tokens: int | None = Field(default=None, ge=1)
    timeout: Positive | None = None
    """Seconds to wait for one answer."""


class Connection(_Strict):
    model: str
    """PROVIDER/NAME."""
    base_url: str | None = None
    api_key_env: str | None = None
    key: SecretStr | None = Field(default=None, exclude=True)
    """The key itself, for callers that keep keys; a file names a variable instead."""
    sign_in: bool | None = None
    """Use the cloud's own sign-in even with a `base_url`, or where a key is set."""
    headers: dict[str, str] | None = None
    """Added to each request. A value may hold `${VARIABLE}`, which is read when a run starts."""
    prices: Prices | None = None
    limits: Limits | None = None


def _spelled_out(entry: object) -> object:
    """Read `judge: openai/NAME`, and `provider: openai` beside `model: NAME`."""
    if isinstance(entry, str):
        return {"model": entry}
    if isinstance(entry, dict) and {"provider", "model"} <= entry.keys():
        prefix, rest = f"{entry['provider']}/", {k: v for k, v in entry.items() if k != "provider"}
        return rest | {"model": prefix + str(entry["model"]).removeprefix(prefix)}
    return entry


class _SettingsFile(_Strict):
    models: dict[str, Annotated[Connection, BeforeValidator(_spelled_out)]] | None = None
    # The same file may serve as a config.
    columns: Any = None
    evaluators: Any = None


def load_connections(path: Path = SETTINGS_FILE) -> dict[str, Connection]:
    if not path.exists():
        return {}
    from evalign.core.yamltext import load_yaml, validate_model

    source, text = str(path), read_text(path, max_bytes=1 << 20, what="settings file")
    document = load_yaml(text, source) or {}
    named = validate_model(_SettingsFile, document, source, text=text).models or {}
    for name, connection in named.items():
        if connection.key is not None:
            raise InputError(
                f"{path}: models.{name} holds a key. Put it in an environment variable and name "
                "that with api_key_env."
            )
        for header in written_credentials(connection.headers or {}):
            raise InputError(
                f"{path}: the header {header} of models.{name} holds a credential. Put it in an "
                "environment variable, and write ${VARIABLE} in its place."
            )
    return named
