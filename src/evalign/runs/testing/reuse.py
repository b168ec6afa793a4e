"""Which stored traces a run may take instead of running the agent.

Nothing can show that the user's code or server is unchanged, so only the user can say so: with
`reuse`, or by declaring a version. Traces are stored under a series. A run that reuses continues
its version's latest series, and any other run starts a new one.
"""

import time
from collections.abc import Mapping
from pathlib import Path

from sqlalchemy import Connection

from evalign.core.jsontext import digest
from evalign.runs.testing.schedule import Schedule
from evalign.store.test_runs import Reuse, find_reusable, save_reuse
from evalign.targets.agents import Agent, Recorded


def choose_series(
    connection: Connection,
    agents: Mapping[str, Agent],
    source: Path,
    schedule: Schedule,
    run_id: str,
) -> dict[str, str]:
    """Return the series of each version that is run, and note it as that version's latest."""
    keys = {name: _key(name, agent, source) for name, agent in agents.items() if agent.needs_inputs}
    latest = find_reusable(connection, keys.values())
    series = {}
    for name, key in keys.items():
        continues = not schedule.force and (schedule.reuse or agents[name].version is not None)
        series[key] = latest[key][0] if continues and key in latest else digest(key, run_id)
    if series:
        save_reuse(connection, [Reuse(key, each, time.time()) for key, each in series.items()])
    return {name: series[key] for name, key in keys.items()}


def recorded_series(agents: Mapping[str, Agent], release: str) -> dict[str, str]:
    """Files of traces need no promise: a release of Evalign reads the same bytes the same way."""
    return {
        name: digest(release, checksum)
        for name, agent in agents.items()
        if isinstance(agent, Recorded) and (checksum := agent.checksum())
    }


def _key(name: str, agent: Agent, source: Path) -> str:
    if agent.version is not None:
        return digest("declared version", agent.address, agent.version)
    return digest("latest run", agent.address, name, str(source.resolve()))
