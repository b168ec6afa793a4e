"""Follow a page of the manual as a reader would: write its files, run its commands and its code.

A block with title="PATH" is written to that file. A comment on the line above a block may say
`not run: REASON`, or `exit N` for the code with which its last command ends.
"""

import ast
import asyncio
import inspect
import re
import subprocess
import sys
import textwrap
from pathlib import Path

BLOCK = re.compile(
    r"^(?:[ ]*<!-- (?P<remark>[^\n]*) -->\n)?"
    r'(?P<indent>[ ]*)```(?P<language>\w*)(?: title="(?P<title>[^"]+)")?\n'
    r"(?P<body>.*?)^(?P=indent)```$",
    re.MULTILINE | re.DOTALL,
)


def run_commands(body, last_code):
    commands = re.findall(r"^\$ ((?:.*\\\n)*.*)", body, re.MULTILINE)
    assert commands, f"no command in:\n{body}"
    for number, command in enumerate(commands, 1):
        code = subprocess.run(command, shell=True, stdin=subprocess.DEVNULL).returncode
        assert code == (last_code if number == len(commands) else 0), f"{command}: exit {code}"


def run_code(body, page, names):
    result = eval(compile(body, page, "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names)
    if inspect.iscoroutine(result):
        asyncio.run(result)


def follow(page):
    sys.path[0] = str(Path.cwd())
    names = {"__name__": "__main__"}
    for block in BLOCK.finditer(Path(page).read_text(encoding="utf-8")):
        body, remark = textwrap.dedent(block["body"]), block["remark"] or ""
        if block["title"]:
            Path(block["title"]).parent.mkdir(parents=True, exist_ok=True)
            Path(block["title"]).write_text(body, encoding="utf-8")
        elif remark.startswith("not run"):
            continue
        elif block["language"] == "console":
            run_commands(body, int(remark.removeprefix("exit ") or 0))
        elif block["language"] == "python":
            run_code(body, page, names)


if __name__ == "__main__":
    follow(sys.argv[1])
