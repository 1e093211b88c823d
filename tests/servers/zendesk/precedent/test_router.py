import random

import pytest

from servers.common.text.terms import terms
from servers.zendesk.precedent.features import SolvedTicket, features_of
from servers.zendesk.precedent.router import Router

TOPICS = {
    1: "refund invoice card payment receipt charge",
    2: "password login token session lockout account",
    3: "parcel courier delivery tracking address customs",
}
FILLER = [f"w{first}{second}" for first in "abcdefghij" for second in "abcdefghij"]


def text_for(seeded, group, telling=3):
    return " ".join([*seeded.sample(TOPICS[group].split(), telling), *seeded.sample(FILLER, 6)])


def solved(texts_and_groups):
    return {
        number: SolvedTicket(number, group, features_of([], terms(text)))
        for number, (text, group) in enumerate(texts_and_groups, 1)
    }


def history(count, seed=0, groups=(1, 2, 3), mislabelled=0.0):
    seeded = random.Random(seed)
    topics = seeded.choices(groups, k=count)
    return [(text_for(seeded, n), seeded.choice(groups) if seeded.random() < mislabelled else n) for n in topics]


def trained(texts_and_groups):
    router = Router()
    router.keep_up(solved(texts_and_groups))
    return router


def route(router, text, ticket_id=0):
    return router.route(ticket_id, "", text, {1: "Billing"})


def test_a_clear_ticket_is_routed_surely_with_its_own_words_as_the_reason():
    found = route(trained(history(300)), "Hello, the Refunds for my invoice never reached my card")
    assert (found.id, found.name, found.learnt_from) == (1, "Billing", 300)
    assert found.confidence >= 0.9
    assert set(found.words) == {"Refunds", "invoice", "card"}


@pytest.mark.parametrize("count", [2, 9, 30])
def test_a_few_tickets_never_make_it_sure(count):
    examples = [(TOPICS[1 + number % 2], 1 + number % 2) for number in range(count)]
    found = route(trained(examples), TOPICS[1])
    assert (found.id, found.confidence < 0.9) == (1, True)


@pytest.mark.parametrize("examples", [[], history(200, groups=(1,))], ids=["none", "one group"])
def test_there_is_no_route_without_two_groups(examples):
    assert route(trained(examples), TOPICS[1]) is None


@pytest.mark.parametrize("text", ["", "Zeppelin moorings", "[email-1] [name-2]"])
def test_words_that_were_never_seen_get_no_route(text):
    assert route(trained([*history(100), ("email name", 1)]), text) is None


@pytest.mark.parametrize("count", [100, 500, 3000])
def test_an_easy_history_does_not_make_a_mixed_ticket_sure(count):
    assert route(trained(history(count)), "refund invoice password login").confidence < 0.9


@pytest.mark.parametrize("count", [30, 100, 1000])
def test_groups_that_have_nothing_to_do_with_the_words_are_never_sure(count):
    router = trained(history(count, mislabelled=1))
    assert max(found.confidence for text, _ in history(200, seed=1) if (found := route(router, text))) < 0.7


@pytest.mark.parametrize("mislabelled", [0.05, 0.3, 0.6])
def test_the_confidence_is_the_share_that_is_right(mislabelled):
    router = trained(history(1500, mislabelled=mislabelled))
    routed = [
        (found, group) for text, group in history(600, 1, mislabelled=mislabelled) if (found := route(router, text))
    ]
    stated = sum(found.confidence for found, _ in routed) / len(routed)
    assert stated == pytest.approx(sum(found.id == group for found, group in routed) / len(routed), abs=0.05)


def test_a_ticket_has_no_say_in_its_own_route():
    text = "zeppelin mooring mast gondola refund"
    routes = [route(trained([*history(100), (text, group)]), text, ticket_id=101) for group in (2, 3)]
    assert [(each.id, each.learnt_from) for each in routes] == [(1, 100), (1, 100)]
    assert route(trained([*history(100), (text, 2)]), text).id == 2


def test_growing_a_ticket_at_a_time_learns_each_once_and_the_same(monkeypatch):
    tickets = solved(history(300))
    router = trained(history(300)[:200])
    monkeypatch.setattr(router, "_forget", lambda: pytest.fail("It started again."))
    for count in range(201, 301):
        router.keep_up({number: tickets[number] for number in range(1, count + 1)})
    assert route(router, TOPICS[2]) == route(trained(history(300)), TOPICS[2])


def test_a_moved_or_deleted_ticket_is_forgotten():
    tickets = solved([("zeppelin mooring", 2), *history(100)])
    router = Router()
    router.keep_up(tickets)
    assert route(router, "zeppelin mooring").id == 2
    router.keep_up(tickets | {1: tickets[1]._replace(group_id=3)})
    assert route(router, "zeppelin mooring").id == 3
    del tickets[1]
    router.keep_up(tickets)
    assert route(router, "zeppelin mooring") is None


def test_there_may_be_many_groups():
    router = trained([(word, group) for group, word in enumerate(FILLER[:40])] * 2)
    assert [route(router, word).id for word in FILLER[:40]] == list(range(40))
