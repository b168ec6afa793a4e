"""What every request passes: the checks of Host, Origin and size, and the security headers."""

from collections.abc import Collection
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from evalign.studio.routing import Json
from evalign.tables.limits import Limit

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")

UPLOAD = Limit("upload size", 1024 << 20, "MB", "Split the file, or use `evalign score`.")
BODY = Limit("request size", 32 << 20, "MB", "Send less at once.")

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "font-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
        "frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
}


class Guards:
    def __init__(self, app: ASGIApp, hosts: Collection[str]) -> None:
        self._app = app
        self._hosts = hosts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        limit = UPLOAD if scope["path"].endswith("/uploads") else BODY
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit.most:
                raise HTTPException(413, _too_large(limit))
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                is_static = scope["path"].startswith("/static/")
                headers["Cache-Control"] = "no-cache" if is_static else "no-store"
            await send(message)

        app = self._refusal(scope["method"], Headers(scope=scope), limit) or self._app
        await app(scope, receive_within_limit, send_with_headers)

    def _refusal(self, method: str, headers: Headers, limit: Limit) -> Json | None:
        host = headers.get("host", "").lower()
        if _hostname(host) not in self._hosts:
            return Json({"detail": "The studio does not answer to this host name."}, 400)
        origin = headers.get("origin", f"http://{host}").lower()
        from_elsewhere = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if origin not in (f"http://{host}", f"https://{host}") or (
            from_elsewhere and (method != "GET" or headers.get("sec-fetch-mode") != "navigate")
        ):
            return Json({"detail": "Requests from other sites are refused."}, 403)
        length = headers.get("content-length", "")
        if length.isdecimal() and (len(length) > 18 or int(length) > limit.most):
            return Json({"detail": _too_large(limit)}, 413, {"Connection": "close"})
        return None


def _too_large(limit: Limit) -> str:
    return str(limit.exceeded("The request"))


def _hostname(host: str) -> str | None:
    try:
        return None if "@" in host else urlsplit(f"//{host}").hostname
    except ValueError:
        return None
