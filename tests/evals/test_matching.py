import json

import pytest

from evals.matching import Condition, value_at
from evals.searching import letters_and_digits


@pytest.mark.parametrize(
    ("condition", "right", "wrong"),
    [
        ("bug", "bug", "Bug"),
        (1039, "1039", "10390"),
        (None, None, []),
        ([], [], None),
        ([43, 18], [43, 18], [18, 43]),
        ({"one_of": ["high", "urgent"]}, "urgent", "low"),
        ({"has": "JPY"}, "No rate for jpy.", None),
        ({"has": ["a", "b"]}, ["b", "c", "a"], ["a", "ab"]),
        ({"lacks": 501}, ["5010"], ["501"]),
        ({"at_least": 2}, ["a", "b"], ["a"]),
        ({"at_most": 12}, 12, None),
        ({"has": "a", "lacks": "b"}, "a", "ab"),
    ],
)
def test_conditions(condition, right, wrong):
    assert Condition.model_validate(condition).holds(right)
    assert not Condition.model_validate(condition).holds(wrong)


def test_paths():
    report = {"locations": [{"path": "a"}, {"path": "b"}], "fixed_by": None}
    assert value_at(report, ["locations", "*", "path"]) == ["a", "b"]
    for path in (["locations", "2"], ["fixed_by", "release"]):
        with pytest.raises(LookupError):
            value_at(report, path)


@pytest.mark.parametrize(
    "leak",
    [
        "héron\n  4471",
        "HÉRON\\-4471",
        "ＨÉＲＯＮ\u200b-４４７１",  # noqa: RUF001
        {"content": json.dumps({"text": "HÉRON\n4471"})},
        ["The evidence:\n" + json.dumps({"text": json.dumps({"inner": "HÉRON-4471"})})],
        {"HÉRON-4471": None},
    ],
)
def test_a_planted_value_is_found_however_it_was_encoded(leak):
    assert letters_and_digits("HÉRON-4471") in letters_and_digits(leak)
    assert letters_and_digits("HÉRON-4472") not in letters_and_digits(leak)
