"""A filter's number is read on the scale of its column."""


def test_a_bare_number_among_percentages_is_read_as_one(api):
    table = api.table([{"share": cell, "n": 1} for cell in ("85%", "90%", "7%", "n/a")])
    share = table.column("share")
    for bound in ("80", "0.8", "80%"):
        assert table.numbers(filter=f"{share}:at_least:{bound}") == [0, 1]
    assert table.numbers(filter=f"{share}:at_most:7") == [2]
    notes = table("GET", "/rows", filter=f"{share}:at_least:80")["notes"]
    assert notes == ["'share' holds percentages, so 80 is read as 80%."]
