import functools
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from evalign import semaphore_decorator, step
from evalign.traces.agents import as_agent
from evalign.traces.fingerprints import project

SOURCE = """
import functools, re, threading
import pydantic
import evalign

WORDS = {"alpha", "beta", "gamma", "delta"}

class Settings(pydantic.BaseModel):
    top: int = 3

class Bot:
    def __init__(self):
        self.settings, self.lock, self.pattern = Settings(), threading.Lock(), re.compile("a")
        self.me = self

    @evalign.step
    @functools.cache
    def __call__(self, question):
        return question in WORDS or question in {"x", "y", "z"}

bot = Bot()
"""


def fingerprint_of(agent, exclude):
    return as_agent(agent).fingerprint(exclude)


def defined(source, name="agent"):
    """Define an agent as a notebook does, with no file behind it."""
    space = {"__name__": "__main__", "step": step, "semaphore_decorator": semaphore_decorator}
    exec(compile(source, "<cell>", "exec"), space)
    return space[name]


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


@pytest.mark.parametrize(
    "source",
    [
        "def agent(q): return q * 1",
        "def agent(q, k=1): return k",
        "LIMIT = {'k': [1]}\ndef agent(q): return [LIMIT for _ in q]",
        "@step\ndef helper(): return 1\n@semaphore_decorator(2)\ndef agent(q): return helper()",
        "agent = (lambda k: lambda q: k)(1)",
        "import functools\nagent = functools.partial(round, ndigits=1)",
        "class A:\n k = 1\n def run(self, q): return self.k\nagent = A().run",
        "class A:\n __slots__ = ('k',)\n def __call__(s, q): pass\nagent = A(); agent.k = 1",
        "class A:\n @property\n def k(s): return 1\nclass agent(A): pass",
        "import re, collections\nP = collections.deque([re.compile('1')])\nagent = lambda q: P",
        "import threading, types\nS = types.SimpleNamespace(l=threading.Lock(), k=1)\n"
        "agent = lambda q: S",
    ],
)
def test_edited_code_or_held_data_is_noticed(source):
    first, same, edited = (
        fingerprint_of(defined(text), ())
        for text in (source, "\n\n" + source, source.replace("1", "7"))
    )
    assert first is not None
    assert first == same != edited


def test_arrays_environment_variables_and_files_it_names_count(monkeypatch, tmp_path_factory):
    prompt = tmp_path_factory.mktemp("elsewhere") / "prompt.txt"
    prompt.write_text("Be brief.")
    weights = np.zeros(5000)
    function = defined("import os\ndef agent(q, **held): return os.getenv('SHOP_MODEL')")
    agent = functools.partial(function, weights=weights, prompt=str(prompt))
    seen = {fingerprint_of(agent, ())}
    for edit in (
        lambda: weights.put(2500, 1),
        lambda: prompt.write_text("Be kind.."),
        lambda: monkeypatch.setenv("SHOP_MODEL", "large"),
    ):
        edit()
        seen.add(fingerprint_of(agent, ()))
    assert len(seen - {None}) == 4


def test_a_variable_named_by_a_constant_counts(monkeypatch):
    agent = defined("import os\nNAME = 'SHOP_MODEL'\ndef agent(q): return os.environ[NAME]")
    before = fingerprint_of(agent, ())
    monkeypatch.setenv("SHOP_MODEL", "large")
    assert fingerprint_of(agent, ()) != before


def test_a_module_from_elsewhere_counts_before_it_is_imported(monkeypatch, tmp_path_factory):
    helper = tmp_path_factory.mktemp("elsewhere") / "late_helper.py"
    helper.write_text("LIMIT = 1")
    monkeypatch.syspath_prepend(helper.parent)
    agent = defined("def agent(q):\n from late_helper import LIMIT\n return LIMIT")
    before = fingerprint_of(agent, ())
    helper.write_text("LIMIT = 2")
    assert fingerprint_of(agent, ()) != before


@pytest.mark.parametrize(
    ("path", "text", "counts"),
    [
        ("lib/helper.py", "x = 1", True),
        ("prompts/system", "Be brief.", True),
        ("config.yaml", "top: 3", True),
        (".env", "MODEL=large", True),
        ("cases/fixtures/order.json", "{}", True),
        ("cases/refund.yaml", "inputs: [a]\ntest_nodes: []", False),
        ("cases/refund.log.yaml", "name: a", False),
        ("out/anything.txt", "x", False),
        ("earlier/run_summaries.csv", "x", False),
        ("result.json", '{\n "generator": "evalign test"}', False),
        ("junit.xml", "<?xml?><testsuites>", False),
        ("env/lib/package.py", "x = 1", False),
        (".evalign/evalign.db", "x", False),
        (".git/index", "x", False),
    ],
)
def test_which_project_files_count(path, text, counts):
    write("env/pyvenv.cfg", "")
    write("earlier/.evalign-files.json", "[]")
    agent = defined("def agent(q): return q")
    exclude = [Path("out"), Path()]
    before = fingerprint_of(agent, exclude)
    write(path, text)
    assert (fingerprint_of(agent, exclude) != before) is counts


def test_a_project_too_large_to_read_is_never_reused(monkeypatch):
    monkeypatch.setattr(project, "MAX_FILES", 1)
    write("a.txt", "")
    write("b.txt", "")
    assert fingerprint_of(defined("def agent(q): return q"), ()) is None


def test_it_is_the_same_in_every_process_until_the_project_changes():
    write("shop/pyproject.toml", "")
    write("shop/src/bot.py", SOURCE)
    Path("elsewhere").mkdir()
    script = (
        "from evalign.traces.agents import load_agent\n"
        "print(load_agent('../shop/src/bot.py:bot').fingerprint())"
    )

    def in_a_process(seed):
        environment = {**os.environ, "PYTHONHASHSEED": seed}
        command = [sys.executable, "-c", script]
        return subprocess.check_output(command, env=environment, cwd="elsewhere", text=True).strip()

    first = in_a_process("1")
    assert first != "None"
    assert in_a_process("2") == first
    write("shop/prompts/system.md", "Be brief.")
    assert in_a_process("1") != first
