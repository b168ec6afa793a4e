"""The addresses at which the studio can be reached, which decide whether it needs a login."""

import ipaddress
from dataclasses import dataclass

from yarl import URL

from evalign.core.errors import InputError

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True)
class ServerAddress:
    host: str = "127.0.0.1"
    """The address that it listens on."""
    public_url: URL | None = None
    """The address that a proxy gives it."""

    @property
    def is_shared(self) -> bool:
        return self.public_url is not None or not is_loopback(self.host)

    @property
    def is_secure(self) -> bool:
        return self.public_url is not None and self.public_url.scheme == "https"

    def answers_to(self, name: str) -> bool:
        if name in (*_LOOPBACK_NAMES, self.host.lower()):
            return True
        # Without a public address its names are unknown. A page that borrows one has no cookie.
        return name == self.public_url.raw_host if self.public_url else self.is_shared


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def read_public_url(written: str) -> URL:
    try:
        url = URL(written.strip())
        if url.scheme in ("http", "https") and url.raw_path_qs == "/" and "@" not in written:
            return url.origin()
    except ValueError:
        pass
    raise InputError(
        "--public-url (or EVALIGN_PUBLIC_URL) is the address that people open, with no path, "
        "such as https://evalign.example.com."
    )
