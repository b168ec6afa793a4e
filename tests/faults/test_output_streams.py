"""A closed or full stdout loses no file and gives no false exit code."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.rows import read_csv, write_csv

SCORE = ["score", "data.csv", "-e", "exact_match", "--out", "out.csv", "--html", "out.html"]


def run(arguments, stdout, stderr=subprocess.PIPE):
    write_csv([{"answer": "a", "reference": "a"}, {"answer": "a", "reference": "b"}])
    command = [sys.executable, "-m", "evalign", *arguments]
    return subprocess.run(command, stdout=stdout, stderr=stderr, text=True, check=False)


@pytest.mark.parametrize(("least", "code"), [("0.5", 0), ("0.9", 1)])
def test_a_reader_that_leaves_changes_neither_files_nor_the_exit_code(least, code):
    reader, writer = os.pipe()
    os.close(reader)
    ran = run([*SCORE, "--min-pass-rate", least], writer, writer)
    os.close(writer)
    assert (ran.returncode, len(read_csv("out.csv")), Path("out.html").exists()) == (code, 2, True)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
@pytest.mark.parametrize("arguments", [[*SCORE, "--json"], ["evaluators"]])
def test_a_full_device_is_named_and_exits_with_2(arguments):
    with Path("/dev/full").open("w") as full:
        ran = run(arguments, full)
    assert ran.returncode == 2
    assert "standard output cannot be written: No space left" in ran.stderr
    assert "Traceback" not in ran.stderr
    assert Path("out.csv").exists() == ("--out" in arguments)
