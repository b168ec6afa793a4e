"""The secrets that open a studio which has no users.

Scripts send the token, which is kept in a private file. The printed link and the browser's cookie
are derived from it, so that neither gives it away and replacing it ends them both.
"""

import hmac
import secrets
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from evalign.accounts.keys import SHORTEST_SECRET_KEY, secret_in
from evalign.core.errors import InputError

TOKEN_FILE = "studio.token"

# A link ends up in terminals and logs, so it works only as long as this process lives.
_THIS_PROCESS = secrets.token_bytes(16)


@dataclass(frozen=True)
class LocalToken:
    home: Path

    @property
    def path(self) -> Path:
        return self.home / TOKEN_FILE

    def read(self) -> str:
        try:
            token = secret_in(self.path)
        except (OSError, UnicodeError):
            token = ""
        if len(token) < SHORTEST_SECRET_KEY:
            raise InputError(
                f"{TOKEN_FILE} in EVALIGN_HOME cannot be read or made, or has fewer than "
                f"{SHORTEST_SECRET_KEY} characters. Delete it, and the studio makes a new one."
            )
        return token

    def make_private(self) -> None:
        """A copied or restored file may have lost its permissions. Not every disk has any."""
        with suppress(OSError):
            self.path.chmod(0o600)

    def link_secret(self) -> str:
        return self._derived(_THIS_PROCESS)

    def cookie(self) -> str:
        return self._derived(b"cookie")

    def accepts(self, secret: str) -> bool:
        return _is_same(secret, self.read()) or _is_same(secret, self.link_secret())

    def accepts_cookie(self, cookie: str) -> bool:
        return _is_same(cookie, self.cookie())

    def _derived(self, purpose: bytes) -> str:
        return hmac.new(self.read().encode(), purpose, "sha256").hexdigest()[:40]


def _is_same(sent: str, right: str) -> bool:
    return hmac.compare_digest(sent.encode(errors="replace"), right.encode())
