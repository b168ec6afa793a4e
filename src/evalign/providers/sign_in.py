"""The headers of each request, with credentials from a cloud's sign-in renewed as they expire."""

import asyncio
import threading
import time
from collections.abc import Mapping
from concurrent.futures import Future
from typing import TYPE_CHECKING

from evalign.providers.endpoints import Endpoint
from evalign.providers.failures import Failure
from evalign.providers.headers import merge_headers
from evalign.providers.services import Credential, CredentialSource, SignIn

if TYPE_CHECKING:
    from yarl import URL

RENEWAL_MARGIN = 120.0
"""Seconds before its end at which a credential is replaced."""


class RequestHeaders:
    def __init__(self, endpoint: Endpoint, timeout: float) -> None:
        self._endpoint, self._timeout = endpoint, timeout
        self._fixed = endpoint.headers
        self._lock = asyncio.Lock()
        self._source: CredentialSource | None = None
        self._current: Credential | Failure | None = None
        self._renew_at = self._discarded = 0.0

    async def for_request(
        self, url: "URL", body: bytes, defaults: Mapping[str, str]
    ) -> dict[str, str] | Failure:
        headers = merge_headers(defaults, self._fixed) if defaults else self._fixed
        if (sign_in := self._endpoint.sign_in) is None:
            return headers
        async with self._lock:
            current = self._current
            if current is None or (isinstance(current, Credential) and self._is_due()):
                current = self._current = await self._fetch(sign_in)
        if isinstance(current, Failure):
            return current
        return headers | current.headers_for(str(url), body)

    def renew(self, refused_sent: float) -> bool:
        """Sign in afresh after a refusal. Return False if there is no sign-in to repeat."""
        if refused_sent > self._discarded:  # Requests that were refused together renew only once.
            self._source, self._current, self._discarded = None, None, time.monotonic()
        return self._endpoint.sign_in is not None

    def _is_due(self) -> bool:
        return time.time() >= self._renew_at

    async def _fetch(self, sign_in: SignIn) -> Credential | Failure:
        fetched: Future[Credential] = Future()
        fetched.set_running_or_notify_cancel()

        def fetch() -> None:
            try:
                source = self._source = self._source or sign_in.open(self._endpoint.url)
                fetched.set_result(source())
            except Exception as error:
                fetched.set_exception(error)

        # The libraries block. A daemon thread lets the process end even if one of them hangs.
        threading.Thread(target=fetch, daemon=True).start()
        try:
            credential = await asyncio.wait_for(asyncio.wrap_future(fetched), self._timeout)
        except TimeoutError:
            return Failure("sign_in", f"no answer within {self._timeout:g} s")
        except Exception as error:
            # The text of a built-in error may quote the file of credentials that caused it.
            said = "" if type(error).__module__ == "builtins" else " ".join(str(error).split())
            return Failure("sign_in", f"{type(error).__name__}: {said}".removesuffix(": "))
        self._endpoint.secrets.update(credential.secrets)
        lifetime = credential.expires - time.time()
        self._renew_at = credential.expires - min(RENEWAL_MARGIN, lifetime / 2)
        return credential
