"""Queries on model calls and embeddings."""

import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from sqlalchemy import Connection, PoolProxiedConnection, bindparam, select

from evalign.core.jsontext import digest
from evalign.providers.calls import Call, Prompt
from evalign.store.bulk import upsert_tuples
from evalign.store.schema.calls import calls, system_prompts, vectors

_KEYS_PER_QUERY = 1000
_CALL_FIELDS = tuple(calls.c.keys())
_keys = bindparam("keys", expanding=True, type_=calls.c["key"].type)
_CALLS_BY_KEY = (
    select(calls, system_prompts.c.text.label("system"))
    .join(system_prompts, system_prompts.c["key"] == calls.c.system_key)
    .where(calls.c["key"].in_(_keys))
    .order_by(calls.c.created_at)
)
_VECTORS_BY_KEY = select(vectors).where(vectors.c["key"].in_(_keys))


def save_calls(connection: Connection, new_calls: list[Call]) -> None:
    now = time.time()
    systems = {call.prompt.system for call in new_calls}
    upsert_tuples(
        connection, system_prompts, ("key", "text"), [(_system_key(s), s) for s in systems]
    )
    rows = [
        (
            call.key,
            _checksum(call.reply),
            call.model,
            _system_key(call.prompt.system),
            call.prompt.user,
            call.reply,
            call.input_tokens,
            call.output_tokens,
            call.cost,
            now,
        )
        for call in new_calls
    ]
    upsert_tuples(connection, calls, _CALL_FIELDS, rows)


def has_call(sqlite: PoolProxiedConnection, key: str) -> bool:
    cursor = sqlite.cursor()
    cursor.execute("SELECT 1 FROM calls WHERE key = ? LIMIT 1", (key,))
    return bool(cursor.fetchall())


def newest_calls(connection: Connection, keys: Sequence[str]) -> dict[str, Call]:
    return {call.key: call for call in _stored_calls(connection, keys)}


def references_to(made: Iterable[Call]) -> str:
    """Name exactly these calls, for a cell to keep."""
    return " ".join([f"{call.key}:{_checksum(call.reply)}" for call in made])


def referenced_keys(references: str) -> list[str]:
    return [reference.rpartition(":")[0] for reference in references.split()]


def referenced_calls(connection: Connection, references: str) -> list[Call]:
    wanted = references.split()
    keys = referenced_keys(references)
    found = {references_to([call]): call for call in _stored_calls(connection, keys)}
    return [found[reference] for reference in wanted if reference in found]


def save_vectors(connection: Connection, new_vectors: list[tuple[str, bytes]]) -> None:
    upsert_tuples(connection, vectors, ("key", "vector"), new_vectors)


def stored_vectors(connection: Connection, keys: Sequence[str]) -> dict[str, bytes]:
    return dict(map(tuple, _by_keys(connection, _VECTORS_BY_KEY, keys)))


def _stored_calls(connection: Connection, keys: Sequence[str]) -> Iterator[Call]:
    for row in _by_keys(connection, _CALLS_BY_KEY, keys):
        yield Call(
            key=row.key,
            model=row.model,
            prompt=Prompt(row.system, row.user_prompt),
            reply=row.reply,
            input_tokens=row.input_tokens,
            output_tokens=row.output_tokens,
            cost=row.cost,
            cached=True,
        )


def _by_keys(connection: Connection, query: Any, keys: Sequence[str]) -> Iterator[Any]:
    for start in range(0, len(keys), _KEYS_PER_QUERY):
        yield from connection.execute(query, {"keys": keys[start : start + _KEYS_PER_QUERY]}).all()


def _checksum(reply: str) -> int:
    return zlib.crc32(reply.encode(errors="surrogatepass"))


@lru_cache(256)
def _system_key(system: str) -> str:
    return digest(system)
