import math

import pytest

from evalign.core.jsontext import parse_json, to_json


@pytest.mark.parametrize("neighbour", ["plain", "\ud83d", 2**70])
def test_infinity_and_nan_become_null_whatever_stands_beside_them(neighbour):
    assert parse_json(to_json([neighbour, math.inf, math.nan])) == [neighbour, None, None]
