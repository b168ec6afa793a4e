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
from evalign.traces.secret_names import SecretNames


def choose_series(
    connection: Connection,
    agents: Mapping[str, Agent],
    source: Path,
    schedule: Schedule,
    run_id: str,
) -> dict[str, str]:
    """Return the series of each version that is run, and note it as that version's latest."""
    series, hiding = {}, _hiding()
    for name, agent in agents.items():
        if not agent.needs_inputs:
            continue
        identity = digest(agent.address, *hiding)
        run_key = digest("latest run", name, str(source.resolve()))
        agent_key = digest("agent of the latest run", run_key)
        version_key = digest("declared version", identity, agent.version)
        found = find_reusable(connection, (run_key, agent_key, version_key))
        stored = {key: value for key, (value, _) in found.items()}
        earlier = None
        if agent.version is not None:
            earlier = stored.get(version_key)
        elif schedule.reuse and stored.get(agent_key) == identity:
            earlier = stored.get(run_key)
        series[name] = earlier if earlier and not schedule.force else digest(run_key, run_id)
        latest = {run_key: series[name], agent_key: identity}
        if agent.version is not None:
            latest[version_key] = series[name]
        save_reuse(connection, [Reuse(key, value, time.time()) for key, value in latest.items()])
    return series


def recorded_series(agents: Mapping[str, Agent], release: str) -> dict[str, str]:
    """Files of traces need no promise: a release of Evalign reads the same bytes the same way."""
    return {
        name: digest(release, checksum, *_hiding())
        for name, agent in agents.items()
        if isinstance(agent, Recorded) and (checksum := agent.checksum())
    }


def _hiding() -> list[list[str]]:
    """Stored traces and results were hidden by the names that were declared at the time."""
    return [sorted(names) for names in SecretNames.from_environment()]
