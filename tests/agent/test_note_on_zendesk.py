import asyncio
import io
import json
import threading

import pytest

from tests.fakes.command import command
from tests.fakes.zendesk import BOT, FakeZendesk

TRACE = 'Traceback (most recent call last):\n  File "app/export.py", line 7, in run\n    x[k]\nKeyError: {}'


@pytest.fixture
def zendesk(waits):
    with FakeZendesk().serving() as fake:
        for number in range(1, 7):
            fake.add_ticket(number, "Export fails", "The export crashes")
        yield fake


async def post(zendesk, *tickets, env=(), **streams):
    return await command(zendesk.env | dict(env), "triage", *tickets, "--post", "--format", "json", **streams)


async def test_thanks_earns_no_note_and_a_new_error_does(zendesk):
    outcomes = []
    for comment in ("Please look", "Thanks!", TRACE.format(17), TRACE.format(18)):
        zendesk.add_comment(1, comment)
        outcomes.append((await post(zendesk, 1)).json["note"])
    assert outcomes == ["posted", "already_posted", "posted", "already_posted"]


async def test_a_source_that_comes_and_goes_adds_no_notes(zendesk):
    broken = {"SENTRY_URL": zendesk.url, "SENTRY_ORG": "acme", "SENTRY_AUTH_TOKEN": "made-up"}
    zendesk.add_comment(1, TRACE.format(17))
    statuses = []
    for env in ({}, broken, {}, broken):
        statuses.append((await post(zendesk, 1, env=env)).json["status"])
        zendesk.add_comment(1, "Thanks!")
    assert (statuses, len(zendesk.notes(1))) == (["complete", "partial"] * 2, 1)


async def test_a_released_note_counts_until_there_is_a_newer_comment(zendesk):
    marker = f"triage-agent v1 complete note, read to comment {zendesk.comments[1][0]['id']}"
    zendesk.add_comment(1, f"Automated triage note\n\nOld\n\n{marker}", author_id=BOT, public=False)
    assert (await post(zendesk, 1)).json["note"] == "already_posted"
    zendesk.add_comment(1, "Any news?")
    assert (await post(zendesk, 1)).json["note"] == "posted"


@pytest.mark.parametrize("status", [503, 403])
async def test_a_lost_reply_is_not_called_not_posted(zendesk, status):
    zendesk.fail("PUT", 502, after=True)
    zendesk.before_update = lambda: zendesk.fail("GET", status, times=99)
    outcome = await post(zendesk, 1)
    assert (outcome.status, len(zendesk.notes(1))) == (1, 1)
    assert outcome.problem.startswith("The note may or may not have been posted")


@pytest.mark.parametrize("reply_is_lost", [False, True])
async def test_a_public_note_stops_the_posting(zendesk, reply_is_lost):
    zendesk.ignores_private = True
    zendesk.fail("PUT", 502, after=True, times=reply_is_lost)
    outcome = await post(zendesk, *range(1, 7), "--concurrency", 1 if reply_is_lost else 6)
    [exposed] = [number for number in zendesk.tickets if zendesk.notes(number)]
    said = [report["problems"][0]["message"] for report in outcome.reports]
    assert all(f"ticket {exposed} PUBLIC" in each for each in said)
    assert ["not posted" in each for each in said] == [number != exposed for number in range(1, 7)]
    assert "PUBLIC" in (await post(zendesk, exposed)).problem
    assert len(zendesk.seen("PUT")) == 1


async def test_a_write_under_way_at_an_interruption_is_logged(zendesk):
    arrived, interrupted, log = threading.Event(), threading.Event(), io.StringIO()
    zendesk.before_update = lambda: (arrived.set(), interrupted.wait(60))
    run = asyncio.create_task(post(zendesk, 1, stderr=log))
    await asyncio.to_thread(arrived.wait, 60)
    run.cancel()
    interrupted.set()
    with pytest.raises(asyncio.CancelledError):
        await run
    logged = [line["ticket"] for line in map(json.loads, log.getvalue().splitlines()) if line["event"] == "note_posted"]
    assert (logged, len(zendesk.notes(1))) == (["1"], 1)
