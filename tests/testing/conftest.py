import sys
from pathlib import Path
from textwrap import dedent

import pytest

AGENTS = """
from pathlib import Path

def note(number):
    with Path(__file__).with_name("calls.log").open("a") as calls:
        calls.write(f"{number}\\n")

def doubler(wrong=(), raises=(), skew=0):
    def agent(number):
        note(number)
        if number in raises:
            raise RuntimeError("the database is down")
        yield {"name": "read", "output": number}
        yield {"name": "double", "output": -1 if number in wrong else number * 2 + skew}
    return agent

good, twin = doubler(), doubler()
bad, slips = doubler(wrong=range(12)), doubler(wrong=[1])
crashes, skewed = doubler(raises=[1]), doubler(skew=0.5)
"""


class Project:
    """A folder with agents that double a number, and cases for them."""

    def write(self, name, text):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(dedent(text), encoding="utf-8")

    def case(self, name, number, condition=None):
        condition = condition or f"{{func: eq, value: {number * 2}}}"
        self.write(
            f"cases/{name}.yaml",
            f"""
            inputs: [{number}]
            test_nodes:
              - {{name: read, label: read}}
              - {{name: double, label: double, conditions: [{condition}]}}
            """,
        )

    def cases(self, count):
        for number in range(count):
            self.case(f"c{number:02}", number)

    def measured_cases(self, count):
        """Cases with a distance and no limit."""
        for number in range(count):
            self.case(f"c{number:02}", number, f"{{func: eval, value: 'abs(out - {number * 2})'}}")

    def options(self, *names):
        return [f"--agent={name}=doublers.py:{name}" for name in names]

    def agents(self, *names):
        return {name: f"doublers.py:{name}" for name in names}

    def take_calls(self):
        """Return the inputs that agents were run on since the last time."""
        calls = Path("calls.log")
        numbers = sorted(map(int, calls.read_text().split())) if calls.exists() else []
        calls.unlink(missing_ok=True)
        return numbers


@pytest.fixture
def project(isolated, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    made = Project()
    made.write("doublers.py", AGENTS)
    return made
