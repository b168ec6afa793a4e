import subprocess
import sys

import numpy as np
import pytest
from scipy import stats as scipy

from evalign.stats.comparisons import PassTest
from evalign.stats.distributions import beta_quantile, sign_p_value, t_critical, t_p_value


@pytest.mark.parametrize("a", [0.02, 0.5, 1, 3.3, 70, 150_000])
@pytest.mark.parametrize("b", [0.4, 1, 12, 90_000])
def test_beta_quantile_matches_scipy(a, b):
    assert beta_quantile(0.025, a, b) == pytest.approx(scipy.beta.ppf(0.025, a, b), abs=1e-8)


@pytest.mark.parametrize("freedom", [1, 1.5, 2, 9, 199, 1_000_000])
def test_t_critical_matches_scipy(freedom):
    assert t_critical(freedom) == pytest.approx(scipy.t.ppf(0.975, freedom), rel=1e-7)


@pytest.mark.parametrize("freedom", [1, 2.7, 30, 200_000])
@pytest.mark.parametrize("p_value", [0.5, 0.01, 1e-5])
def test_students_tails_match_scipy(freedom, p_value):
    t = scipy.t.isf(p_value / 2, freedom)
    assert t_critical(freedom, p_value) == pytest.approx(t, rel=1e-7)
    assert t_p_value(-t, freedom) == pytest.approx(p_value, rel=1e-7)


@pytest.mark.parametrize(
    ("ups", "downs"), [(1, 0), (4, 4), (0, 6), (30, 12), (300, 1), (50_000, 50_700)]
)
def test_sign_p_value_matches_scipy(ups, downs):
    expected = scipy.binomtest(ups, ups + downs).pvalue
    assert sign_p_value(ups, downs) == pytest.approx(expected, rel=1e-8, abs=0)


@pytest.mark.parametrize("alpha", [0.05, 0.001])
@pytest.mark.parametrize(
    ("gained", "lost", "cases"),
    [(1, 0, 2), (1, 1, 3), (6, 0, 100), (30, 12, 200), (3, 40, 50), (900, 800, 200_000)],
)
def test_the_bound_of_a_change_in_passes_has_its_tail_below_it(gained, lost, cases, alpha):
    bound = PassTest(gained, lost, cases).interval(alpha)[0]
    changed = gained + lost
    shares = scipy.beta.ppf((np.arange(20_000) + 0.5) / 20_000, changed + 1, cases - changed)
    below = scipy.beta.cdf((1 + bound / shares) / 2, gained, lost + 1).mean()
    assert below == pytest.approx(alpha / 2, rel=0.01)


def test_comparing_needs_no_scipy():
    program = (
        "import sys; sys.modules['scipy'] = None; import evalign.api.comparing\n"
        "evalign.stats.compare([1, 0, 0], [1, 1, 1]); evalign.stats.compare([1, 2, 4], [2, 5, 3])"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
