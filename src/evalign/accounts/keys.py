"""Encrypting stored keys, with a secret that is kept outside the database."""

import base64
import os
import secrets
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from cryptography.fernet import Fernet, InvalidToken

from evalign.core.errors import InputError
from evalign.core.jsontext import from_json, to_json
from evalign.store.engines import make_home

SHORTEST_SECRET_KEY = 32


def seal(home: Path, key: str, address: str) -> str:
    return _cipher(home).encrypt(to_json([address, key]).encode()).decode()


def unseal(home: Path, sealed: str, address: str) -> str | None:
    """None if the key was given for another address, or sealed with another secret."""
    try:
        meant_for, key = from_json(_cipher(home).decrypt(sealed))
    except InvalidToken:
        return None
    return str(key) if meant_for == address else None


def _cipher(home: Path) -> Fernet:
    secret = os.environ.get("EVALIGN_SECRET_KEY", "").strip() or secret_in(home / "secret.key")
    if len(secret) < SHORTEST_SECRET_KEY:
        raise InputError(
            f"EVALIGN_SECRET_KEY (or secret.key) needs {SHORTEST_SECRET_KEY} random characters or "
            "more. `openssl rand -hex 32` makes one."
        )
    return Fernet(base64.urlsafe_b64encode(sha256(secret.encode()).digest()))


def secret_in(path: Path) -> str:
    """The secret in a file that only its owner can read. The first use makes the file."""
    if not path.exists():
        # Linked into place once whole, so that of two first uses both read the same secret.
        draft = make_home(path.parent) / f"secret.{secrets.token_hex(8)}"
        draft.touch(0o600)
        draft.write_text(secrets.token_hex(32))
        with suppress(FileExistsError):
            path.hardlink_to(draft)
        draft.unlink()
    return path.read_text().strip()
