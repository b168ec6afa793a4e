"""The proxy that the environment names for an address."""

from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from evalign.core.errors import InputError


def proxy_for(url: str) -> str | None:
    """Read HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and NO_PROXY. It is slow: keep the result."""
    parts, proxies = urlsplit(url), getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(parts.netloc.rpartition("@")[2]):
        return None
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    try:
        address = urlsplit(proxy)
        if address.scheme in ("http", "https") and address.hostname and address.port != 0:
            return proxy
    except ValueError:
        pass
    raise InputError(
        f"The proxy that the environment sets for {parts.hostname} is not an http:// or https:// "
        f"address. Correct {parts.scheme.upper()}_PROXY, or list the host in NO_PROXY."
    )
