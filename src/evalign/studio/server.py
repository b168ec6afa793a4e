"""Serving the studio."""

import ipaddress
import os
import socket
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress

import uvicorn

from evalign.core.errors import InputError
from evalign.store.database import open_store
from evalign.studio.app import create_app
from evalign.studio.guards import LOOPBACK_NAMES

USUAL_PORT = 8420
_PORTS_TRIED = 20


def serve(host: str, port: int | None, *, browser: bool, tell: Callable[[str], None]) -> None:
    if not is_loopback(host):
        raise InputError(f"--host {host}: the studio has no login, so it listens on loopback only.")
    with open_store() as store, _listen(host, port) as listener:
        app = create_app(store, hosts={*LOOPBACK_NAMES, host.lower()})
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        tell(f"The studio is at {address} (data: {store.location}). Ctrl+C stops it.")
        if browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        config = uvicorn.Config(
            app, log_level="warning", server_header=False, timeout_graceful_shutdown=5
        )
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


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
