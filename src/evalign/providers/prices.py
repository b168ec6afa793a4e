"""What a model's tokens cost. An unknown price is None, never zero."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from evalign.providers.endpoints import Endpoint
from evalign.providers.wire import Tokens

MILLION = 1e6


@dataclass(frozen=True, slots=True)
class Rates:
    """Dollars per million tokens, for prompts of more than `above` tokens."""

    above: int
    input: float
    output: float
    cache_read: float
    cache_write: float


@dataclass(frozen=True, slots=True)
class Price:
    tiers: tuple[Rates, ...]
    """From the longest prompts down."""
    per_request: float = 0.0

    def cost(self, tokens: Tokens) -> float:
        for rates in self.tiers:
            if tokens.input > rates.above:
                break
        fresh = max(0, tokens.input - tokens.cache_read - tokens.cache_write)
        millionths = (
            fresh * rates.input
            + tokens.cache_read * rates.cache_read
            + tokens.cache_write * rates.cache_write
            + tokens.output * rates.output
        )
        return millionths / MILLION + self.per_request

    def worst_case(self, most_input: int, most_output: int) -> float:
        return self.per_request + max(
            (most_input * max(rates.input, rates.cache_write) + most_output * rates.output)
            / MILLION
            for rates in self.tiers
            if most_input > rates.above
        )


def price_of(endpoint: Endpoint) -> Price | None:
    if (own := endpoint.prices) is not None:
        return Price((_rates(0, own.input, own.output, own.cache_read, own.cache_write),))
    if endpoint.service.price_list is None:
        return None
    listed = _listed_prices(endpoint)
    if listed is None or listed.input_mtok is None:
        return None
    columns = (
        listed.input_mtok,
        listed.output_mtok or 0,
        listed.cache_read_mtok,
        listed.cache_write_mtok,
    )
    starts = {0, *(tier.start for column in columns for tier in getattr(column, "tiers", ()))}
    tiers = (
        _rates(start, *(_rate_above(start, column) for column in columns))
        for start in sorted(starts, reverse=True)
    )
    return Price(tuple(tiers), float(listed.requests_kcount or 0) / 1000)


def _listed_prices(endpoint: Endpoint) -> Any:
    """Use the list of the host that is called, or else that of the provider that was named."""
    from genai_prices.data_snapshot import get_snapshot

    snapshot = get_snapshot()
    hosts = (host.id for host in snapshot.providers if re.match(host.api_pattern, endpoint.url))
    price_list = next(hosts, endpoint.service.price_list)
    # Vertex AI names Google's models with a prefix that Google's list leaves out.
    name = endpoint.model.removeprefix("google/") if price_list == "google" else endpoint.model
    try:
        _, model = snapshot.find_provider_model(name, None, price_list, None)
    except LookupError:
        return None
    return model.get_prices(datetime.now(UTC))


def _rate_above(start: int, column: Any) -> Any:
    if not hasattr(column, "tiers"):
        return column
    return [column.base, *(tier.price for tier in column.tiers if tier.start <= start)][-1]


def _rates(above: int, read: Any, written: Any, cache_read: Any, cache_write: Any) -> Rates:
    cached = (float(read if rate is None else rate) for rate in (cache_read, cache_write))
    return Rates(above, float(read), float(written), *cached)
