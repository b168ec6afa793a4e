import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats as scipy

from benchmarks.statistics import KINDS, false_alarms, grouped_false_alarms, power, share
from evalign import InputError, stats

# A sound 5% test stays under this in a quick run; the benchmark holds it to 6% at full size.
QUICK_LIMIT = 0.08


def passes(gained, lost, same):
    return [0] * gained + [1] * lost + [1] * same, [1] * gained + [0] * lost + [1] * same


def test_scores_match_the_paired_t_test():
    base, other = np.random.default_rng(0).normal([[0], [0.6]], size=(2, 40))
    found, expected = stats.compare(base, other), scipy.ttest_rel(other, base)
    assert found.verdict == "better"
    assert found.p_value == pytest.approx(expected.pvalue)
    assert found.interval == pytest.approx(tuple(expected.confidence_interval()))
    assert stats.compare(base, other, lower_is_better=True).verdict == "worse"


@pytest.mark.parametrize(("gained", "lost"), [(5, 0), (6, 0), (8, 1), (8, 2), (3, 3), (40, 62)])
def test_passes_match_the_exact_mcnemar_test(gained, lost):
    found = stats.compare(*passes(gained, lost, 30))
    expected = scipy.binomtest(gained, gained + lost).pvalue
    assert found.p_value == pytest.approx(expected)
    assert (found.verdict != "cannot_tell") == (expected < 0.05)
    assert (found.improved, found.regressed) == (gained, lost)


def test_few_changed_ratings_are_held_to_the_exact_test():
    changes = np.array([1, 1, 1, 2, 1, 0, 0, 0, 0, 0])
    found = stats.compare([3] * 10, 3 + changes)
    assert scipy.ttest_1samp(changes, 0).pvalue < 0.05
    assert found.p_value == pytest.approx(
        scipy.permutation_test((changes,), np.mean, permutation_type="samples").pvalue
    )
    assert found.verdict == "cannot_tell"


def test_equal_groups_are_a_t_test_on_their_means():
    base, other = np.random.default_rng(1).normal([[0], [0.5]], size=(2, 100))
    found = stats.compare(base, other, groups=np.arange(100) // 5)
    expected = scipy.ttest_rel(other.reshape(20, 5).mean(1), base.reshape(20, 5).mean(1))
    assert found.interval == pytest.approx(tuple(expected.confidence_interval()))
    assert "100 cases in 20 groups" in found.sentence


@pytest.mark.parametrize("n", [10, 30, 200])
@pytest.mark.parametrize("kind", KINDS)
def test_equal_versions_are_seldom_called_different(kind, n):
    assert false_alarms(kind, n, 300) <= QUICK_LIMIT


@pytest.mark.parametrize("as_passes", [False, True])
def test_groups_that_move_together_raise_no_more_alarms(as_passes):
    assert grouped_false_alarms(12, 400, passes=as_passes) <= QUICK_LIMIT


def test_half_a_deviation_is_found():
    assert power(400) >= 0.85


def test_the_interval_of_a_change_in_passes_covers():
    def covers(rng):
        gained, lost, same = rng.multinomial(40, [0.12, 0.02, 0.86])
        start, end = stats.compare(*passes(gained, lost, same)).interval
        return start <= 0.1 <= end

    assert share(covers, 400) >= 0.95


pairs = st.sampled_from([st.booleans(), st.integers(1, 5), st.floats(0, 1, width=16)]).flatmap(
    lambda value: st.lists(st.tuples(value, value), min_size=2, max_size=40)
)


@given(st.lists(pairs, min_size=1, max_size=3), st.sampled_from([None, 3, 8]))
def test_verdict_interval_and_p_value_agree(samples, groups):
    plain = [
        stats.compare(*zip(*rows, strict=True), groups=groups and np.arange(len(rows)) % groups)
        for rows in samples
    ]
    for found in (*plain, *stats.adjust(plain)):
        start, end = found.interval or (0, 0)
        assert start <= found.difference <= end
        assert found.verdict == ("better" if start > 0 else "worse" if end < 0 else "cannot_tell")
        assert (found.p_value < 0.05) == (found.verdict != "cannot_tell")


def test_a_constant_shift_needs_six_cases_and_keeps_some_width():
    assert stats.compare([2] * 5, [3] * 5).verdict == "cannot_tell"
    assert stats.compare([2] * 5, [3] * 5).needed == 6
    found = stats.compare([2] * 6, [3] * 6)
    assert found.verdict == "better"
    assert 0 < found.interval[0] < 1 < found.interval[1]
    assert stats.compare([2] * 5000, [1] * 5000).verdict == "worse"


def test_rounding_noise_is_no_change():
    found = stats.compare([0.3] * 50, [0.1 + 0.2] * 50)
    assert (found.verdict, found.difference, found.needed) == ("cannot_tell", 0, None)


def test_holm_raises_p_values_and_widens_intervals():
    plain = [stats.compare(*passes(gained, 0, 20)) for gained in (6, 12, 2)]
    adjusted = stats.adjust(plain)
    assert [found.p_value for found in adjusted] == pytest.approx([2 / 32, 3 / 2048, 0.5])
    assert [found.verdict for found in plain] == ["better", "better", "cannot_tell"]
    assert [found.verdict for found in adjusted] == ["cannot_tell", "better", "cannot_tell"]
    assert adjusted[1].interval[0] < plain[1].interval[0]
    assert stats.adjust(adjusted) == adjusted


def test_the_cases_needed_do_settle_it_four_times_in_five():
    needed = stats.compare(*passes(4, 1, 25)).needed

    def settled(rng):
        counts = rng.multinomial(needed, np.array([4, 1, 25]) / 30)
        return stats.compare(*passes(*counts)).verdict == "better"

    assert 0.7 <= share(settled, 200) <= 0.9


def test_unscored_cases_are_reported_with_what_they_could_hide():
    found = stats.compare([0] * 8 + [1] * 12, [1] * 8 + [None] * 11 + [float("nan")])
    assert (found.verdict, found.n, found.unscored) == ("better", 8, 12)
    assert found.difference_range == pytest.approx((-0.2, 0.4))
    assert "12 cases not scored" in found.sentence
    assert "could reverse" in found.sentence


@pytest.mark.parametrize(("base", "other"), [([], []), ([2], [5]), ([None, 2], [3, None])])
def test_too_little_data_cannot_tell(base, other):
    found = stats.compare(base, other)
    assert (found.verdict, found.interval, found.p_value) == ("cannot_tell", None, None)


@pytest.mark.parametrize(
    ("other", "message"), [([1, 2], "lengths differ"), ([1, float("inf"), 3], "infinite")]
)
def test_bad_input_is_named(other, message):
    with pytest.raises(InputError, match=message):
        stats.compare([1, 2, 3], other)
