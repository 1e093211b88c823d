import numpy as np

from evals.fit.solvers import fit_choice


def test_only_a_signed_weight_may_go_below_zero():
    cases = [(np.array([[1, 0, 0], [0, 1, 1]]), np.array([True, False]))] * 5
    helps, held, signed = fit_choice(cases, signed=np.array([False, False, True]))
    assert helps > 0 == held > signed
