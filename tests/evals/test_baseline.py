import json
from pathlib import Path

import pytest

from evals.baseline import RUNS_KEPT, compared, continuing
from evals.results import read_results
from servers.common.errors import ConfigError
from tests.fakes.eval_results import case, results

VERSION_1 = Path(__file__).with_name("results-v1.json")


@pytest.mark.parametrize(
    ("before", "now", "change"),
    [
        (".", "F", "regressed"),
        ("F", ".", "fixed"),
        ("F", "F", "same"),
        (".", ".", "same"),
        ("", ".", "new"),
        (".", "E", None),
        ("E", ".", "same"),
    ],
)
def test_a_case_is_compared_with_itself(before, now, change):
    assert compared(results(case("a", now)), results(case("a", before))).cases[0].change == change


def test_one_fix_does_not_hide_one_regression():
    after = compared(results(case("a", "F"), case("b", ".")), results(case("a", "."), case("b", "F")))
    assert [each.id for each in after.regressions] == ["a"]


def test_a_script_is_not_the_baseline_of_a_model():
    after = compared(results(case("a", "F", mode="live")), results(case("a", ".", mode="scripted")))
    assert (after.cases[0].change, after.dropped) == ("new", ["a (scripted)"])


@pytest.mark.parametrize(("passes", "change"), [(27, "same"), (15, "regressed")])
def test_a_case_that_still_meets_its_rate_regresses_only_beyond_chance(passes, change):
    now = results(case("a", "." * passes + "F" * (30 - passes), pass_rate=0.5))
    after = compared(now, results(case("a", "." * 30)))
    assert (after.cases[0].outcome, after.cases[0].change) == ("pass", change)
    assert bool(after.attention) == (change == "regressed")


def test_an_outage_does_not_hide_the_next_regression():
    outage = continuing(results(case("a", "E")), results(case("a", ".")))
    assert compared(results(case("a", "F")), outage).cases[0].change == "regressed"


def test_the_trend_is_carried_forward_and_bounded():
    last = results(case("a", "."), revision="0")
    for night in range(1, RUNS_KEPT + 3):
        last = continuing(results(case("a", "."), revision=str(night)), last)
    assert [run.revision for run in last.history] == [str(night) for night in range(2, RUNS_KEPT + 2)]


def test_results_of_version_1_still_open():
    after = compared(results(case("triage/kind/thanks", "F")), read_results(VERSION_1))
    assert after.cases[0].change == "regressed"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (json.dumps({"schema_version": 2}), "has format 2"),
        (json.dumps({"schema_version": 1}), "does not hold eval results"),
        ("[]", "does not hold eval results"),
        ("<html>", "does not hold eval results"),
    ],
)
def test_other_files_are_refused(tmp_path, content, message):
    (tmp_path / "results.json").write_text(content)
    with pytest.raises(ConfigError, match=message):
        read_results(tmp_path / "results.json")
