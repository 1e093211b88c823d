from evals.bench._bursts import SETS, model_written_background, read_bursts
from evals.bench.incidents import false_incidents, joined_flurries, measure


def test_the_development_bursts_are_joined_and_little_else():
    counts = measure(read_bursts(SETS["development"]), model_written_background()[::3], 500, 1, 1, rounds=1)
    assert counts["joined"] >= 0.7 * counts["reports"] > 0
    assert counts["wrong"] <= 0.05 * counts["unrelated"]


def test_most_of_a_burst_on_no_listed_topic_is_joined():
    counts = measure(read_bursts(SETS["unlisted"]), model_written_background()[::3], 30, 1, 1, rounds=1)
    assert counts["joined"] >= 0.5 * counts["reports"] > 0


def test_a_flurry_is_seldom_an_incident_unless_it_is_about_one_thing():
    assert joined_flurries(model_written_background()[::3], 0, rounds=1) <= 0.05
    assert joined_flurries([("Site down", "Nobody can work, the whole service is down.")] * 6, 0, rounds=1) == 1


def test_one_report_from_everybody_counts_as_a_false_incident():
    _, incidents, share = false_incidents([("Cannot log in", "My password is refused.")] * 50, 2000, rounds=1)
    assert (incidents, share) == (1, 1)
