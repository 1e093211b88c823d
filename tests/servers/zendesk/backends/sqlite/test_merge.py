from itertools import permutations

import pytest

from servers.common.errors import SourceError
from servers.zendesk.schema import GetTicket, ReadAttachment, SearchTickets

ACME, OTHER = (f"https://{account}.zendesk.com/api/v2/tickets/7.json" for account in ("acme", "other"))


def day(number):
    return f"2026-03-{number:02}T09:00:00Z"


def comment(number, body, **more):
    return {"id": number, "created_at": day(number), "body": body, **more}


def texts(ticket):
    return [each.text for each in ticket.comments]


STATES = [
    {"id": 7, "subject": "Export fails", "status": "new", "updated_at": day(1), "comments": [comment(1, "It fails")]},
    {"id": 7, "status": "open", "updated_at": day(2), "comments": [comment(2, "For krona too")]},
    {"id": 7, "status": "solved", "updated_at": day(3), "description": "It fails", "comments": []},
]


@pytest.mark.parametrize("rows", list(permutations(STATES)))
@pytest.mark.parametrize("together", [False, True])
async def test_the_order_of_rows_does_not_matter(imported, rows, together):
    tools = imported(*rows) if together else [imported(row) for row in rows][-1]
    ticket = await tools(GetTicket(ticket_id=7))
    assert (ticket.subject, ticket.status, texts(ticket)) == ("Export fails", "solved", ["It fails", "For krona too"])
    assert [hit.id for hit in (await tools(SearchTickets(query="krona status:solved"))).tickets] == [7]


async def test_without_updated_at_the_last_comment_tells_the_age(imported):
    imported({"id": 7, "status": "solved", "comments": [comment(1, "One"), comment(2, "Two")]})
    tools = imported({"id": 7, "status": "new", "comments": [comment(1, "One")]})
    assert (await tools(GetTicket(ticket_id=7))).status == "solved"


async def test_a_newer_comment_replaces_the_text_that_an_agent_redacted(imported):
    old = {"id": 7, "updated_at": day(1), "comments": [comment(1, "Call Zebulon")]}
    imported(old, {"id": 7, "updated_at": day(2), "description": "Call him", "comments": [comment(1, "Call him")]})
    listed = {"id": 7, "updated_at": day(1), "description": "Call Zebulon"}
    assert texts(await imported(old, listed)(GetTicket(ticket_id=7))) == ["Call him"]


async def test_a_partial_comment_keeps_its_text_privacy_and_author(imported):
    author = {"id": 3, "name": "Sam Ortiz"}
    comments = [comment(1, "Ours", public=False), comment(2, "Fixed", author=author | {"role": "agent"})]
    imported({"id": 7, "comments": comments})
    tools = imported({"id": 7, "comments": [{"id": 1, "attachments": []}, {"id": 2, "author": author}]})
    shown = [(each.text, each.private, each.by) for each in (await tools(GetTicket(ticket_id=7))).comments]
    assert shown == [("Ours", True, "agent"), ("Fixed", False, "agent 1")]


async def test_an_absent_field_is_kept_and_a_null_one_is_cleared(imported):
    fields = [{"id": 1, "value": "gold"}, {"id": 2, "value": "eu"}]
    imported({"id": 7, "subject": "A", "status": "open", "priority": "high", "tags": ["vip"], "custom_fields": fields})
    tools = imported({"id": 7, "subject": None, "priority": None, "custom_fields": [{"id": 2, "value": None}]})
    ticket = await tools(GetTicket(ticket_id=7))
    assert (ticket.subject, ticket.status, ticket.priority, ticket.tags) == ("A", "open", None, ["vip"])
    assert ticket.fields == {"field 1": "gold"}


async def test_comments_and_files_without_ids_neither_repeat_nor_replace_each_other(imported):
    first, second = (
        {"body": word, "attachments": [{"file_name": "a.log", "content": word}]} for word in ("one", "two")
    )
    for comments in ([first], [second], [first, second], [{"body": "one"}]):
        tools = imported({"id": 7, "comments": comments})
    ticket = await tools(GetTicket(ticket_id=7))
    assert (texts(ticket), [each.id for each in ticket.attachments]) == (["one", "two"], [1, 2])
    for number, word in enumerate(("one", "two"), 1):
        assert word in (await tools(ReadAttachment(ticket_id=7, attachment_id=number, line=1))).lines[0]


@pytest.mark.parametrize(
    "foreign",
    [
        {"id": 7, "url": OTHER, "subject": "Export fails"},
        {"id": 7, "url": OTHER, "status": "deleted"},
        {"id": 7, "subject": "Login loops", "created_at": day(9)},
    ],
)
async def test_another_accounts_ticket_is_refused(imported, foreign):
    tools = imported({"id": 7, "url": ACME, "subject": "Export fails", "created_at": day(1)})
    with pytest.raises(SourceError, match=r"ticket 7 .* a database of its own"):
        imported(foreign)
    assert (await tools(GetTicket(ticket_id=7, host="acme.zendesk.com"))).subject == "Export fails"


async def test_a_renamed_account_is_the_same_account(imported):
    row = {"id": 7, "subject": "Export fails", "created_at": day(1)}
    tools = imported(row | {"url": ACME}, row | {"url": OTHER})
    assert (await tools(GetTicket(ticket_id=7))).url == "https://other.zendesk.com/agent/tickets/7"


@pytest.mark.parametrize(
    "deletion",
    [
        {"id": 7, "status": "deleted", "subject": "SCRUBBED", "updated_at": day(2)},
        {"deleted_tickets": [{"id": 7, "subject": "Export", "deleted_at": day(2)}]},
    ],
)
async def test_a_deleted_ticket_is_erased_until_it_is_restored(imported, db, deletion):
    comments = [comment(1, "Krona fails", attachments=[{"content": "Krona log"}])]
    row = {"id": 7, "subject": "Export", "updated_at": day(1), "comments": comments}
    for each in (row, deletion, row):
        tools = imported(each)
    with pytest.raises(SourceError, match="not in the database"):
        await tools(GetTicket(ticket_id=7))
    for search in (SearchTickets(query="krona"), SearchTickets(query="Export", like="Krona fails")):
        assert not (await tools(search)).tickets
    assert b"Krona" not in db.read_bytes()
    assert texts(await imported(row | {"updated_at": day(3)}, deletion)(GetTicket(ticket_id=7))) == ["Krona fails"]
