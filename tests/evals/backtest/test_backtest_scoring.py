import pytest

from evals.backtest.scoring import share, standing


@pytest.mark.parametrize(
    ("won", "lost", "tied", "expected"),
    [
        (29, 0, 0, "too_few"),
        (6, 0, 24, "better"),  # the chance of 6 to 0 either way is 3.1%
        (5, 0, 25, "unclear"),  # 6.3%
        (0, 0, 30, "unclear"),
        (39, 61, 0, "worse"),  # 3.5%
        (40, 60, 900, "unclear"),  # 5.7%
    ],
)
def test_a_difference_must_be_more_than_chance(won, lost, tied, expected):
    ours = [True] * won + [False] * lost + [True] * tied
    plain = [False] * won + [True] * lost + [True] * tied
    assert standing(ours, plain) == expected


def test_a_share_has_its_wilson_interval():
    assert share([True] * 8 + [False] * 2).model_dump() == {"count": 8, "of": 10, "low": 0.4902, "high": 0.9433}
