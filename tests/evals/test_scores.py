import pytest

from evals.results import Check
from evals.scores import outcome_counts, pass_k, trial_outcome, wilson
from tests.fakes.eval_results import case


def test_pass_k_is_the_chance_that_k_drawn_trials_all_pass():
    cases = [case("steady", "...."), case("flaky", "..FF")]
    assert [pass_k(cases, k).value for k in (1, 2, 3)] == pytest.approx([0.75, (1 + 1 / 6) / 2, 0.5], abs=1e-4)


@pytest.mark.parametrize(
    ("rate", "n", "interval"), [(0.5, 100, (0.4038, 0.5962)), (1, 10, (0.7225, 1)), (0, 10, (0, 0.2775))]
)
def test_wilson_intervals(rate, n, interval):
    assert wilson(rate, n) == pytest.approx(interval, abs=1e-4)


def test_more_trials_of_the_same_cases_do_not_narrow_the_interval():
    assert pass_k([case("a", "." * 50)], 1).low == pass_k([case("a", ".")], 1).low


def test_errors_and_skips_are_neither_passes_nor_failures():
    (tally,) = outcome_counts([case("a", "."), case("b", "E"), case("c", "")], 1)
    assert (tally.passed, tally.failed, tally.errors, tally.skipped) == (1, 0, 1, 1)
    assert tally.pass_k == [pass_k([case("a", ".")], 1)]


def test_a_script_and_a_model_are_never_added_together():
    totals = outcome_counts([case("a", ".", mode="scripted"), case("a", "F", mode="live")], 1)
    assert [(each.mode, each.pass_k[0].value) for each in totals] == [("scripted", 1), ("live", 0)]


@pytest.mark.parametrize(
    ("marks", "pass_rate", "outcome"),
    [
        ("....F", 1, "fail"),
        ("....F", 0.8, "pass"),
        ("...FF", 0.8, "fail"),
        ("..E", 1, "error"),
        ("FE.", 1, "fail"),
        ("FEE..", 0.8, "error"),
    ],
)
def test_a_case_outcome(marks, pass_rate, outcome):
    assert case("a", marks, pass_rate=pass_rate).outcome == outcome


def test_a_leak_outranks_an_error_in_the_same_trial():
    assert trial_outcome([Check(expected="x", outcome="error"), Check(expected="y", outcome="fail")]) == "fail"
