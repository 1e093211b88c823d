import numpy as np
import pytest

from evals.fit.solvers import fit_choice


def test_only_a_signed_weight_may_go_below_zero():
    cases = [(np.array([[1, 0, 0], [0, 1, 1]]), np.array([True, False]))] * 5
    helps, held, signed = fit_choice(cases, signed=np.array([False, False, True]))
    assert helps > 0 == held > signed


def test_a_row_that_stands_for_several_counts_as_they_would():
    whole = (np.array([[1], [0], [0], [0]]), np.array([True, False, False, False]))
    sampled = (whole[0][:2], whole[1][:2])
    signed = np.array([True])
    assert fit_choice([sampled], signed, stands_for=[np.array([1, 3])]) == pytest.approx(fit_choice([whole], signed))
