from pathlib import Path

from tests.released.interface import facts


def test_all_that_a_release_offered_is_still_there():
    """Remove a line from a saved list only together with its upgrade step in the changelog."""
    saved = [file.read_text(encoding="utf-8") for file in Path(__file__).parent.glob("*.txt")]
    offered = {line for text in saved for line in text.splitlines()}
    assert len(offered) > 1000
    assert sorted(offered - facts()) == []
