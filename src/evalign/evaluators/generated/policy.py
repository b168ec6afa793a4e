"""What API columns may reach."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True, kw_only=True)
class ApiPolicy:
    """Neither field has a default, so that a server cannot expose its environment by omission."""

    hosts: Collection[str] | None
    """Entries are `host` (any port) or `host:port`. None allows every host."""
    secrets: Mapping[str, str] = field(repr=False)
    """Where `${NAME}` in a header is looked up."""

    def allows(self, host: str, port: int) -> bool:
        if self.hosts is None:
            return True
        written = f"[{host}]" if ":" in host else host
        names = {host.lower(), written.lower(), f"{written.lower()}:{port}"}
        return any(entry.strip().lower() in names for entry in self.hosts)


OPEN_POLICY = ApiPolicy(hosts=None, secrets=os.environ)
