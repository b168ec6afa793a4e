"""What the API columns of a team's run may reach: allowed hosts and stored secrets, no more."""

from collections.abc import Iterable
from pathlib import Path

from sqlalchemy import Connection

from evalign.accounts.keys import unseal
from evalign.core.errors import InputError
from evalign.evaluators.base import ColumnSpec
from evalign.store.api_hosts import allowed_origins, stored_secrets
from evalign.targets.http import ApiPolicy


def team_policy(connection: Connection, home: Path, specs: Iterable[ColumnSpec]) -> ApiPolicy:
    """Check each column, and return a policy that allows what they need."""
    from yarl import URL

    origins = allowed_origins(connection)
    stored = {(origins.get(s.host_id), s.name): s.sealed_value for s in stored_secrets(connection)}
    hosts, secrets = [], {}
    for spec in specs:
        if (origin := spec.origin) is None:
            continue
        if origin not in origins.values():
            raise InputError(
                f"{spec.name}: API columns may not call {origin}. An instance admin can allow it "
                "on the API hosts page."
            )
        hosts.append(URL(origin).host or "")
        for name in spec.secret_names:
            if (origin, name) not in stored:
                raise InputError(
                    f"{spec.name}: there is no secret {name} for {origin}. An instance admin can "
                    "add it on the API hosts page."
                )
            value = unseal(home, stored[origin, name], origin)
            if value is None:
                raise InputError(
                    f"{spec.name}: the secret {name} was saved under another EVALIGN_SECRET_KEY. "
                    "Set that key, or enter the secret again on the API hosts page."
                )
            secrets[name] = value
    return ApiPolicy(hosts=hosts, secrets=secrets)
