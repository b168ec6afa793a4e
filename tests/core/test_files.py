from pathlib import Path

import pytest

from evalign.core.errors import InputError
from evalign.core.files import read_text, replacing, write_text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_a_byte_order_mark_names_the_encoding(encoding):
    Path("a.yaml").write_text("café", encoding=encoding)
    assert read_text(Path("a.yaml"), max_bytes=100, what="case file") == "café"


def test_another_encoding_is_refused_with_its_line():
    Path("a.yaml").write_text("one\ncafé\n", encoding="cp1252")
    with pytest.raises(InputError, match=r"a\.yaml, line 2: not UTF-8"):
        read_text(Path("a.yaml"), max_bytes=100, what="case file")


def test_a_failed_write_leaves_the_old_file_and_nothing_else():
    def fill_the_disk():
        with replacing(Path("out.csv")) as scratch:
            scratch.write_text("half")
            raise OSError(28, "No space left on device")

    Path("out.csv").write_text("good")
    with pytest.raises(InputError, match="No space left"):
        fill_the_disk()
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"out.csv": "good"}


def test_a_replaced_file_keeps_its_links_and_permissions():
    Path("real.csv").touch(mode=0o600)
    Path("link.csv").symlink_to("real.csv")
    write_text(Path("link.csv"), "new")
    assert Path("real.csv").read_text() == "new"
    assert Path("real.csv").stat().st_mode & 0o777 == 0o600
