from evals.bench._bursts import SETS, model_written_background, read_bursts
from evals.bench.incidents import false_incidents, measure


def test_the_development_bursts_are_joined_and_little_else():
    counts = measure(read_bursts(SETS["development"]), model_written_background()[::3], 500, 1, 1, rounds=1)
    assert counts["joined"] >= 0.7 * counts["reports"] > 0
    assert counts["wrong"] <= 0.05 * counts["unrelated"]


def test_one_report_from_everybody_counts_as_a_false_incident():
    _, incidents, share = false_incidents([("Cannot log in", "My password is refused.")] * 50, 2000, rounds=1)
    assert (incidents, share) == (1, 1)
