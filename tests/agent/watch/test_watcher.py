"""`watch` as a process of its own, against the loopback Zendesk."""

import signal
import sqlite3
import threading
from contextlib import closing

import pytest

from tests.fakes.quota import FixedWindow
from tests.fakes.watching import WatchProcess, postgres, postgres_programs, until
from tests.fakes.zendesk import AGENT, FakeZendesk

TEXT = "The zebra export crashes when I press the button."
POLLING = ("--query=tags:escalated", "--interval=0.1", "--post")
WEBHOOKS_ONLY = ("--query=tags:escalated", "--interval=9999", "--post")


@pytest.fixture
def zendesk():
    with FakeZendesk().serving() as fake:
        fake.quota, fake.update_quota = FixedWindow(10**6, 60), FixedWindow(10**6, 60)
        yield fake


@pytest.fixture
def env(zendesk, tmp_path):
    return zendesk.env | {"TRIAGE_QUEUE_URL": f"sqlite:///{tmp_path}/new folder/queue.db"}


def escalate(zendesk, *ticket_ids):
    for each in ticket_ids:
        zendesk.add_ticket(each, "Export fails", TEXT, tags=["escalated"])


def note_counts(zendesk):
    return {ticket_id: len(zendesk.notes(ticket_id)) for ticket_id in zendesk.tickets}


def test_polling_takes_arrivals_and_customers_comments_and_nothing_else(zendesk, env, tmp_path):
    escalate(zendesk, 1, 2)
    zendesk.add_ticket(3, "Export fails", TEXT)
    zendesk.add_ticket(4, "Export fails", TEXT)
    with WatchProcess(env, *POLLING, "--apply") as watch:
        assert "(2 that match already), run: python -m agent triage" in watch.logged("first_start")[0]["message"]
        zendesk.add_comment(1, "We are on it.", author_id=AGENT)
        zendesk.add_comment(2, "Any news?")
        zendesk.change(3, tags=["escalated"])
        zendesk.add_comment(4, "Any news?")
        escalate(zendesk, 5)
        until(lambda: len(watch.reports) == 3)
        zendesk.add_comment(3, "We are on it.", author_id=AGENT)
        zendesk.add_comment(5, "Any news?")
        until(lambda: len(watch.reports) == 4)
        watch.wait_until_idle()
        assert sorted(watch.triaged) == [2, 3, 5, 5]

    escalate(zendesk, 6)
    with WatchProcess(env, *POLLING) as watch:
        until(lambda: watch.reports)
        watch.wait_until_idle()
        assert (watch.triaged, watch.logged("first_start")) == ([6], [])
    assert note_counts(zendesk) == {1: 0, 2: 1, 3: 1, 4: 0, 5: 1, 6: 1}
    assert zendesk.tickets[5]["type"] == "incident"
    with closing(sqlite3.connect(tmp_path / "new folder/queue.db")) as db:
        assert "zebra" not in "\n".join(db.iterdump())


def test_a_webhook_needs_no_search_and_is_only_a_hint(zendesk, env):
    with WatchProcess(env, *WEBHOOKS_ONLY) as watch:
        zendesk.unindexed = {1, 2}
        escalate(zendesk, 1)
        zendesk.add_ticket(2, "Export fails", TEXT)
        for ticket_id in (1, 1, 2, 404, 1):
            watch.send_webhook(ticket_id)
        until(lambda: watch.reports)
        watch.send_webhook(1)  # as our own note would bring
        watch.wait_until_idle()
        assert (watch.triaged, note_counts(zendesk), watch.health()["status"]) == ([1], {1: 1, 2: 0}, "ok")

        def customer_writes_during_the_triage():
            zendesk.before_update = lambda: None
            zendesk.add_comment(3, "It says KeyError: 7")
            threading.Thread(target=watch.send_webhook, args=[3]).start()

        zendesk.before_update = customer_writes_during_the_triage
        escalate(zendesk, 3)
        watch.send_webhook(3)
        until(lambda: watch.reports[-1]["errors"])


def test_a_failing_ticket_is_set_aside_but_none_is_during_an_outage(zendesk, env):
    with WatchProcess(env, *WEBHOOKS_ONLY) as watch:
        zendesk.fail("", 503, times=10**6)
        escalate(zendesk, 1, 2)
        watch.send_webhook(1)
        until(lambda: len(watch.logged("will_retry")) > 5)
        health = watch.health()
        assert (health["depth"] > 0, health["lag_seconds"] > 0, health["set_aside"]) == (True, True, [])

        zendesk.faults.clear()
        zendesk.fail("PUT .*/2$", 500, times=10**6)
        watch.send_webhook(2)
        until(lambda: watch.reports and watch.health()["set_aside"] == [2])
        assert (watch.triaged, watch.logged("set_aside")[0]["ticket"]) == ([1], "2")
    zendesk.faults.clear()
    with WatchProcess(env, *WEBHOOKS_ONLY) as watch:
        until(lambda: 2 in watch.triaged and watch.health()["status"] == "ok")
    assert note_counts(zendesk) == {1: 1, 2: 1}


def test_an_incident_raises_its_first_tickets_too_with_no_second_note(zendesk, env):
    with WatchProcess(env, *POLLING, "--apply") as watch:
        for number in range(1, 9):
            text = "The logo on the dashboard fails to load. It says ImageError: thumbnail store unavailable"
            zendesk.add_ticket(number, "Logo", text, tags=["escalated"], organization_id=number)
            until(lambda number=number: number in watch.triaged)
        watch.wait_until_idle()
        assert (watch.reports[0]["incident"], watch.reports[0]["priority"] in ("low", "normal")) == (None, True)
    assert {ticket["priority"] for ticket in zendesk.tickets.values()} <= {"high", "urgent"}
    assert set(note_counts(zendesk).values()) == {1}


def test_sigterm_finishes_the_ticket_under_way(zendesk, env):
    with WatchProcess(env, *POLLING) as watch:

        def terminate():
            watch.process.send_signal(signal.SIGTERM)
            until(lambda: watch.logged("stopping"))

        zendesk.before_update = terminate
        escalate(zendesk, 1)
        assert (watch.wait(), watch.triaged, note_counts(zendesk)) == (0, [1], {1: 1})
        assert [line for line in watch.logs if line.get("level") != "info"] == []


@pytest.fixture(params=["sqlite", "postgresql"])
def any_queue(request, env):
    if request.param == "sqlite":
        yield env
        return
    if not postgres_programs():
        pytest.skip("PostgreSQL's server is not installed: there is no initdb")
    with postgres() as url:
        yield env | {"TRIAGE_QUEUE_URL": url}


def test_a_second_worker_finishes_what_a_killed_one_had_begun(zendesk, any_queue):
    with WatchProcess(any_queue, *WEBHOOKS_ONLY) as first:
        escalate(zendesk, *range(1, 13))
        zendesk.unindexed = set(zendesk.tickets)  # so that only the queue knows of them
        zendesk.fail("", 503, times=10**6)
        for ticket_id in zendesk.tickets:
            first.send_webhook(ticket_id)
        zendesk.before_update = first.process.kill  # that note is added, and its worker never learns of it
        zendesk.faults.clear()
        first.wait()
    zendesk.before_update = lambda: None
    with WatchProcess(any_queue, *WEBHOOKS_ONLY) as second, WatchProcess(any_queue, *WEBHOOKS_ONLY) as third:
        until(lambda: {*second.triaged, *third.triaged} == set(zendesk.tickets))
        second.wait_until_idle()
        assert len(second.reports) + len(third.reports) == 12
    assert set(note_counts(zendesk).values()) == {1}
