"""Serving the studio."""

import os
import socket
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress

import uvicorn

from evalign.api.workspace.base import Workspace
from evalign.api.workspace.users import FIRST_ADMIN, has_accounts
from evalign.core.errors import InputError
from evalign.store.database import Store, open_store
from evalign.studio.app import create_app
from evalign.studio.reach import Reach, read_public_url

USUAL_PORT = 8420
_PORTS_TRIED = 20
_NO_TLS = (
    "Passwords and tokens cross the network unencrypted. Put a TLS proxy in front, and name it "
    "with --public-url https://HOST."
)


def serve(
    host: str,
    port: int | None,
    public_url: str | None,
    *,
    browser: bool,
    tell: Callable[[str], None],
) -> None:
    reach = Reach(host, read_public_url(public_url) if public_url else None)
    with open_store() as store:
        _check_closed(store, reach)
        with _listen(host, port) as listener:
            local = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
            behind = f", behind {reach.public_url}" if reach.public_url else ""
            tell(f"The studio is at {local}{behind} (data: {store.location}). Ctrl+C stops it.")
            if reach.is_shared and not reach.is_secure:
                tell(_NO_TLS)
            if browser and not reach.is_shared:
                threading.Thread(target=webbrowser.open, args=[local], daemon=True).start()
            config = uvicorn.Config(
                create_app(store, reach),
                log_level="warning",
                server_header=False,
                timeout_graceful_shutdown=5,
                # Without a proxy, X-Forwarded-For is only what a client says of itself.
                proxy_headers=reach.public_url is not None,
            )
            with suppress(KeyboardInterrupt):
                uvicorn.Server(config).run([listener])


def _check_closed(store: Store, reach: Reach) -> None:
    if reach.is_shared and not has_accounts(Workspace(store)):
        raise InputError(
            f"Others can reach the studio at {reach.public_url or reach.host or 'any address'}, so "
            f"it needs a login, and {store.location} has no users. {FIRST_ADMIN}"
        )


def _listen(host: str, port: int | None) -> socket.socket:
    """Without a port, take the first free one from the usual."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for candidate in range(USUAL_PORT, USUAL_PORT + _PORTS_TRIED) if port is None else [port]:
        try:
            listener = socket.create_server((host, candidate), family=family)
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else str(error)
        else:
            # Connections inherit this. Without it, a small answer waits 40 ms for the next packet.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return listener
    raise InputError(f"Cannot listen on {host}:{candidate}: {cause}. Choose another with --port.")
