import sqlite3
from contextlib import closing, suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from servers.common.errors import SourceError
from servers.zendesk import query
from servers.zendesk.backends.sqlite.filters import as_sql
from servers.zendesk.schema import AddInternalNote, GetTicket, SearchTickets

ROWS = [
    {"id": 1, "subject": "Export fails", "status": "open", "tags": ["escalated", "vip"], "priority": "high"}
    | {"created_at": "2026-03-01T23:00:00Z", "comments": ["Large invoices", "KeyError: 'JPY' in 4.18.0"]},
    {"id": 2, "subject": "Login", "status": "new", "tags": ["vip"], "type": "incident", "organization_id": 7}
    | {"created_at": "2026-03-02T00:00:00Z", "description": "Exporting is fine, invoices large"},
    {"id": 3, "subject": "請求書の出力が失敗", "status": "solved", "created_at": "2026-03-03T00:00:00Z"}
    | {"url": "https://acme.zendesk.com/api/v2/tickets/3.json"},
]


@pytest.mark.parametrize(
    ("search", "ids"),
    [
        ("status:open tags:escalated", [1]),
        ("type:ticket Status:OPEN status:new", [2, 1]),
        ("status<solved order_by:created sort:asc", [1, 2]),
        ("priority>=high", [1]),
        ("-priority:high", [3, 2]),
        ('tags:"vip escalated"', [1]),
        ("tags:vip -tags:escalated", [2]),
        ("tags:none", [3]),
        ("ticket_type:incident organization:7", [2]),
        ("created:2026-03-01", [1]),
        ("created>2026-03-01 created<2026-03-03", [2]),
        ("created>4hours", []),
        ("export", [1, 2]),
        ("subject:export", [1]),
        ('"large invoices"', [1]),
        ("invoic* -login", [1]),
        ("KeyError: 'JPY'", [1]),
        ("KeyError:JPY 4.18.0", [1]),
        ("出力", [3]),
        ("x'); DROP TABLE tickets; -- NEAR(", []),
        ("2", [2]),
    ],
)
async def test_zendesk_syntax(imported, search, ids):
    assert [hit.id for hit in (await imported(*ROWS)(SearchTickets(query=search))).tickets] == ids


@pytest.mark.parametrize(
    ("search", "cause"),
    [
        (" * ", "empty"),
        ("status:opne", "Use one of: new, open"),
        ("created>yesterday", "needs a time"),
        ("brand:acme", "cannot filter by brand"),
        ("group:billing", "by id"),
        ("tags:a*", "no wildcard"),
        ("requester:dana@customer.example", "not searchable"),
    ],
)
async def test_a_search_that_cannot_be_answered_says_why(imported, search, cause):
    with pytest.raises(SourceError, match=cause):
        await imported(*ROWS)(SearchTickets(query=search))


def test_any_search_is_valid_sql_or_refused(imported, db):
    imported(*ROWS)
    pieces = ["status", "tags", "created", "order_by", "subject", "none", "open", "OR", *":<>=-*\"' (1é_\0"]

    @given(st.lists(st.sampled_from(pieces), max_size=10).map("".join))
    def check(search):
        with closing(sqlite3.connect(db)) as connection, suppress(SourceError):
            sql = as_sql(query.parse(search))
            assert {row[0] for row in connection.execute(sql.text, sql.values)} <= {1, 2, 3}

    check()


async def test_a_url_must_be_on_the_rows_account(imported):
    tools = imported(*ROWS)
    assert (await tools(GetTicket(ticket_id=3, host="acme.zendesk.com"))).id == 3
    for ticket_id in (1, 3):
        with pytest.raises(SourceError, match=r"URL is on other\.zendesk\.com"):
            await tools(GetTicket(ticket_id=ticket_id, host="other.zendesk.com"))


async def test_notes_are_append_only_and_outlast_an_import(imported, db):
    await imported(*ROWS)(AddInternalNote(ticket_id=1, note="Findings"))
    assert not (await imported(*ROWS)(AddInternalNote(ticket_id=1, note="Findings"))).posted
    with closing(sqlite3.connect(db)) as connection:
        for change in ("DELETE FROM notes", "UPDATE notes SET body = ''"):
            with pytest.raises(sqlite3.IntegrityError, match="append-only"):
                connection.execute(change)
