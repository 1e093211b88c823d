from contextlib import closing
from types import SimpleNamespace

import pytest

from agent.connect.servers import connect
from agent.watch.database import QueueDatabase, sqlite_url
from agent.watch.poll import Poller
from agent.watch.progress import ProgressStore
from servers.common.settings import Settings
from servers.zendesk.schema import GetTicket
from tests.fakes.zendesk import AGENT, FakeZendesk

NOW = 2e9


@pytest.fixture
def zendesk():
    with FakeZendesk().serving() as fake:
        yield fake


@pytest.fixture
def database(tmp_path):
    with closing(QueueDatabase(sqlite_url(tmp_path / "queue.db"))) as opened:
        yield opened


async def test_more_tickets_than_one_search_gives(zendesk, database):
    queued = []

    async def add(job):
        queued.append(job.ticket_id)

    for number in range(1, 1151):
        zendesk.add_ticket(number, "Old", "Text")
    async with connect(Settings(env=zendesk.env)) as servers:
        poller = Poller("status:open", servers, ProgressStore(database, "watch"), SimpleNamespace(add=add))
        assert await poller.mark_backlog(NOW) == (1000, True)
        for number in range(2001, 3151):
            zendesk.add_ticket(number, "New", "Text")
        await poller.poll()
        assert sorted(queued) == list(range(2001, 3151))
        zendesk.requests.clear()
        await poller.poll()
        assert (len(queued), len(zendesk.seen("search"))) == (1150, 1)


@pytest.mark.parametrize(
    ("query", "matches"),
    [
        ("status<solved tags:vip", True),
        ("status:new", False),
        ("-tags:vip", False),
        ('group:"key accounts" organization:Acme', True),
        ("group:Billing", False),
        ("-group:Billing assignee:none", True),
        ("exports", True),
        ("refund", False),
        ("dana@customer.example", False),
        ("brand:Acme", None),
        ("assignee:me", None),
    ],
)
async def test_one_ticket_is_tested_against_a_search(zendesk, query, matches):
    zendesk.groups, zendesk.organizations = {5: "Key accounts"}, {6: "Acme"}
    text = "The export fails. Write to dana@customer.example"
    first = zendesk.add_ticket(1, "Help", text, tags=["vip"], group_id=5, organization_id=6)
    zendesk.add_comment(1, "We are on it.", author_id=AGENT)
    async with connect(Settings(env=zendesk.env)) as servers:
        activity = (await servers.call(GetTicket(ticket_id=1, matching=query))).activity
    assert (activity.matches, activity.customer_comment_id) == (matches, first["id"])
