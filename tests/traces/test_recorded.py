import json
from pathlib import Path

import pytest

from evalign import InputError, Recorded


def saying(text, **fields):
    return json.dumps({**fields, "messages": [{"role": "assistant", "content": text}]}) + "\n"


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


async def result(agent, case, repeat=0):
    trace = await agent.run([], case_id=case, timeout=None, repeat=repeat)
    return trace.error or trace.output


async def test_a_folder_pairs_by_file_name_and_then_by_id():
    write("runs/a.json", saying("A", id="unrelated"))
    write("runs/a.yaml", "test_nodes: []")
    write("runs/sub/b.log.yaml", "name: reply\noutput: B")
    write("runs/many.jsonl", saying("C", id="c") + saying("D", id="d"))
    write("runs/e.partial.json", saying("another case"))
    agent = Recorded("runs")
    assert [await result(agent, case) for case in ("a", "sub/b", "c", "d")] == list("ABCD")
    assert (await result(agent, "e")).startswith("No trace for 'e'")


async def test_a_file_of_many_is_read_once_and_each_repeat_needs_its_own_recording():
    write("all.jsonl", saying("first", id=7) + saying("second", id=7))
    agent = Recorded("all.jsonl")
    Path("all.jsonl").unlink()
    assert [await result(agent, "7", repeat) for repeat in (0, 1)] == ["first", "second"]
    assert "2 recordings of '7', so none for repeat 3" in await result(agent, "7", 2)


async def test_a_broken_or_ambiguous_file_spoils_only_its_case():
    write("runs/cut.json", saying("text")[:-9])
    write("runs/twice.json", saying("1"))
    write("runs/twice.jsonl", saying("2"))
    write("runs/good.json", saying("fine"))
    agent = Recorded("runs")
    assert "cut.json, line 1: the file is cut short" in await result(agent, "cut")
    assert "both fit 'twice'" in await result(agent, "twice")
    assert await result(agent, "good") == "fine"
    for path in ("runs/cut.json", "absent"):
        with pytest.raises(InputError, match=path):
            Recorded(path)


def test_the_checksum_follows_the_contents():
    write("runs/a.json", saying("A"))
    before = Recorded("runs").checksum()
    assert Recorded("runs").checksum() == before
    write("runs/a.json", saying("B"))
    assert Recorded("runs").checksum() != before


def test_the_checksum_follows_a_linked_folder():
    write("runs/a.json", saying("A"))
    write("nightly/b.json", saying("B"))
    Path("runs/sub").symlink_to("../nightly")
    Path("runs/loop").symlink_to(".")
    before = Recorded("runs").checksum()
    write("nightly/b.json", saying("C"))
    assert Recorded("runs").checksum() not in (before, None)
