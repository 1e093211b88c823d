"""What searches and batches cost in requests, and that saving requests never serves a stale thread."""

from datetime import UTC, datetime, timedelta

import pytest

from servers.zendesk.schema import GetTicket, SearchTickets
from tests.fakes.command import command

TRACE = 'Traceback (most recent call last):\n  File "app/money.py", line 7, in fmt\n    x[k]\nKeyError: 5'
LIKE = SearchTickets(query="Export crashes", like="§ KeyError money.py fmt")


def add_reports(zendesk, numbers, **fields):
    for number in numbers:
        zendesk.add_ticket(number, "Export crashes", "Hello", **fields)
        zendesk.add_comment(number, TRACE)


def just_changed():
    """A stamp that Zendesk's clock has not passed, however long the test takes."""
    return f"{datetime.now(UTC) + timedelta(hours=1):%Y-%m-%dT%H:%M:%SZ}"


@pytest.mark.parametrize(("search", "word"), [("auth", "Authentication"), ("pay", "Payments")])
async def test_a_prefix_costs_no_threads(zendesk, api, search, word):
    for number in range(1, 91):
        zendesk.add_ticket(number, f"{word} broken", "Hello")
    assert len((await api(SearchTickets(query=search, limit=100))).tickets) == 90
    assert (len(zendesk.seen("/search")), zendesk.seen("/tickets/")) == (1, [])


async def test_an_exclusion_costs_threads_only_where_the_word_is_deep(zendesk, api):
    for number in range(1, 201):
        zendesk.add_ticket(number, "Our newsletter" if number > 80 else "Help", "Hello")
    zendesk.add_comment(1, "See the newsletter")
    found = await api(SearchTickets(query="status:open -newsletter", limit=100))
    assert {hit.id for hit in found.tickets} == set(range(2, 81))
    assert (len(zendesk.seen("/search")), len(zendesk.seen("/tickets/"))) == (4, 1)


async def test_a_later_page_goes_on_and_a_first_page_starts_afresh(zendesk, api):
    add_reports(zendesk, range(1, 251))
    pages = [await api(SearchTickets(query="export", limit=100, page=page)) for page in (1, 2, 3)]
    assert ([len(page.tickets) for page in pages], len(zendesk.seen("/search"))) == ([100, 100, 50], 3)
    add_reports(zendesk, [251])
    assert (await api(SearchTickets(query="export"))).tickets[0].id == 251


async def test_a_batch_of_similar_tickets_shares_its_requests(zendesk):
    add_reports(zendesk, range(1, 41))
    add_reports(zendesk, range(41, 100), status="solved")
    outcome = await command(zendesk.env, "triage", "--query", "status:open", "--format", "json")
    assert [report["similar_tickets"][0]["strong"] for report in outcome.reports] == [True] * 40
    assert len(zendesk.requests) <= 3 * 40


async def test_a_thread_that_a_search_read_is_used_until_its_ticket_changes(zendesk, api):
    add_reports(zendesk, [1])
    await api(LIKE)
    assert (len((await api(GetTicket(ticket_id=1))).comments), len(zendesk.seen("/comments"))) == (2, 1)
    zendesk.add_comment(1, "More")
    assert len((await api(GetTicket(ticket_id=1))).comments) == 3


async def test_a_second_change_within_one_second_is_seen(zendesk, api):
    add_reports(zendesk, [1])
    zendesk.tickets[1]["updated_at"] = stamp = just_changed()
    await api(GetTicket(ticket_id=1))
    zendesk.add_comment(1, "More")
    zendesk.tickets[1]["updated_at"] = stamp
    assert len((await api(GetTicket(ticket_id=1))).comments) == 3


async def test_a_new_ticket_gets_new_searches(zendesk, api):
    add_reports(zendesk, [1])
    await api(LIKE)
    add_reports(zendesk, [2, 3])
    zendesk.tickets[3]["updated_at"] = just_changed()
    await api(GetTicket(ticket_id=3))
    assert {hit.id for hit in (await api(LIKE)).tickets} == {1, 2, 3}


@pytest.mark.parametrize("room", [10, 20_000])
async def test_threads_past_the_caches_size_are_fetched_again(zendesk, tools_for, monkeypatch, room):
    monkeypatch.setattr("servers.zendesk.backends.rest.tickets.THREADS_BYTES", room)
    add_reports(zendesk, range(1, 11))
    api = tools_for(zendesk.env)
    for number in (*range(1, 11), 1):
        await api(GetTicket(ticket_id=number))
    assert len(zendesk.seen("tickets/1/comments")) == 2
