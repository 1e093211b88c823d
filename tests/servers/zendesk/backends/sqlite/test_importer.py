import gzip
import io
import json
import shutil
import sqlite3
import zipfile
from contextlib import closing
from unittest.mock import ANY

import pytest

from servers.common.errors import ConfigError, SourceError
from servers.zendesk.backends.sqlite.importer import ImportSummary, import_tickets
from servers.zendesk.schema import AddInternalNote, GetTicket, ReadAttachment, SearchTickets

ROWS = [
    {"id": 1, "subject": "Café", "description": "One", "url": "https://acme.zendesk.com/api/v2/tickets/1.json"},
    {"id": 2, "subject": None, "priority": None, "requester_id": None},
]
LINES = "\n".join(json.dumps(row, ensure_ascii=False) for row in ROWS)


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        LINES.encode(),
        (LINES.replace("\n", "\r\n\r\n") + "\r\n").encode("utf-8-sig"),
        LINES.encode("utf-16"),
        json.dumps(ROWS, indent=2).encode(),
        json.dumps({"tickets": ROWS, "next_page": None}).encode(),
        json.dumps({"results": [*ROWS, {"id": 9, "result_type": "user"}]}).encode(),
        "".join(json.dumps({"ticket": row | {"id": str(row["id"])}}, indent=1) for row in ROWS).encode(),
        LINES.encode("cp1252"),
        json.dumps([{"tickets": [row]} for row in ROWS]).encode(),
        gzip.compress(LINES.encode()),
        zipped({"export-1.json": LINES, "README.txt": "Your export", "__MACOSX/._export-1.json": "\0\5"}),
        zipped({f"export/{row['id']}.json.gz": gzip.compress(json.dumps(row).encode()) for row in ROWS}),
    ],
    ids=range(12),
)
async def test_exports_as_people_save_them(tmp_path, db, tools_for, content):
    (export := tmp_path / "export.json").write_bytes(content)
    assert import_tickets(export, db) == import_tickets(export, db) == ImportSummary(2, 0, 0, 0, ANY)
    tools = tools_for({"TRIAGE_TICKETS_DB": str(db)})
    first, bare = await tools(GetTicket(ticket_id=1)), await tools(GetTicket(ticket_id=2))
    assert (first.subject, first.url) == ("Café", "https://acme.zendesk.com/agent/tickets/1")
    assert ([each.text for each in first.comments], bare.comments) == (["One"], [])
    assert (await tools.service.status()).detail == "2 tickets in tickets.db"


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"subject": "no id"}, "line 2: id: Field required"),
        ({"id": 2**70}, "line 2: integer overflow"),
        ({"id": 3, "created_at": "01/02/2026"}, "line 2: created_at"),
        ({"id": 3, "comments": 7}, "line 2: it is not in the shape"),
        ({"id": 3, "comments": [{"attachments": [{"content_base64": "?"}]}]}, "not base64"),
        ("text", "line 2: a ticket must be"),
    ],
)
async def test_an_import_is_all_or_nothing(imported, db, bad, cause):
    with pytest.raises(SourceError, match=cause):
        imported({"id": 1}, bad)
    assert not db.exists()
    tools = imported({"id": 1, "subject": "Before"})
    with pytest.raises(SourceError, match=cause):
        imported({"id": 1, "subject": "After"}, bad)
    assert (await tools(GetTicket(ticket_id=1))).subject == "Before"


async def test_an_update_is_seen_at_once_and_a_bare_row_keeps_the_thread(imported):
    comments = [{"id": 5, "body": "From Dana Whitfield", "attachments": [{"id": 7, "content": "kept line"}]}]
    tools = imported({"id": 1, "subject": "Old", "requester": {"name": "Dana Whitfield"}, "comments": comments})
    before = await tools(GetTicket(ticket_id=1))
    imported({"id": 1, "subject": "New", "status": "solved", "description": "From Dana Whitfield"})
    after = await tools(GetTicket(ticket_id=1))
    assert (after.subject, after.status, after.comments) == ("New", "solved", before.comments)
    assert "kept line" in (await tools(ReadAttachment(ticket_id=1, attachment_id=7, line=1))).lines[0]
    assert [len((await tools(SearchTickets(query=word))).tickets) for word in ("old", "new")] == [0, 1]


async def test_comments_are_ordered_by_time_after_the_description(imported):
    comments = [
        {"id": 2, "body": "third \ud83d", "created_at": "2026-01-02T12:00:00Z"},
        {"id": 9, "body": "second", "created_at": "2026-01-02T13:00:00+02:00"},
    ]
    ticket = await imported({"id": 1, "description": "first", "comments": comments})(GetTicket(ticket_id=1))
    assert ([each.text for each in ticket.comments], ticket.last_comment_id) == (["first", "second", "third"], 2)


async def test_a_description_is_kept_when_the_first_comment_is_a_reply(imported):
    row = {"id": 1, "description": "The export fails", "comments": [{"html_body": "<p>Which export?</p>"}]}
    ticket = await imported(row)(GetTicket(ticket_id=1))
    assert [each.text for each in ticket.comments] == ["The export fails", "Which export?"]


async def test_a_version_1_database_still_works(data, db, tools_for):
    shutil.copyfile(data / "version-1.db", db)
    tools = tools_for({"TRIAGE_TICKETS_DB": str(db)})
    assert (await tools(GetTicket(ticket_id=1))).comments[0].text == "The export fails."
    assert "disk full" in (await tools(ReadAttachment(ticket_id=1, attachment_id=7, line=1))).lines[0]
    assert (await tools(SearchTickets(query="export", like="it fails"))).tickets[0].id == 1
    assert not (await tools(AddInternalNote(ticket_id=1, note="Again"))).posted


@pytest.mark.parametrize(("change", "cause"), [("user_version = 2", "newer"), ("application_id = 0", "not a ticket")])
def test_a_newer_or_foreign_database_is_refused(imported, db, tools_for, change, cause):
    imported({"id": 1})
    with closing(sqlite3.connect(db)) as connection:
        connection.execute(f"PRAGMA {change}")
    with pytest.raises(ConfigError, match=cause):
        tools_for({"TRIAGE_TICKETS_DB": str(db)})
    with pytest.raises(SourceError, match=cause):
        imported({"id": 2})


def test_a_file_that_is_no_database_is_left_alone(imported, db):
    db.write_text("my notes " * 100)
    with pytest.raises(SourceError, match="not a database"):
        imported({"id": 1})
    assert db.read_text() == "my notes " * 100


USER = {"id": 1, "name": "Sam Ortiz", "email": "sam@vendor.example", "role": "agent"}
CSV = '"Summation column","Id","Requester","Subject"\n"1","7","Rita Okafor","Export fails"\n'


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (USER, "holds users, and no tickets"),
        (USER | {"url": "https://acme.zendesk.com/api/v2/users/1.json"}, "holds users"),
        ({"users": [USER]}, "holds users"),
        ({"user": USER}, "holds users"),
        ({"id": 1, "name": "Acme", "domain_names": []}, "holds organizations"),
        ({"id": 1, "name": "Billing", "description": "Invoices"}, "groups"),
        ({"id": 1, "title": "Close", "url": "https://acme.zendesk.com/api/v2/macros/1.json"}, "holds macros"),
        ({"id": 1, "title": "Close", "description": "Closes it", "actions": []}, "holds macros"),
        ({"id": 1, "title": "Plan", "description": "", "type": "tagger", "position": 3}, "holds fields"),
        ({"id": 1, "title": "Help", "url": "https://acme.zendesk.com/api/v2/help_center/articles/1.json"}, "articles"),
        ({"id": 1, "ticket_id": 9, "score": "good"}, "ratings"),
        ({"audits": [{"id": 1, "ticket_id": 1}], "next_page": None}, "holds audits"),
        ({"error": "Couldn't authenticate you"}, "an error from Zendesk's API"),
        (b"", "holds no tickets"),
        (CSV.encode(), "is a CSV file.*as JSON"),
        (CSV.replace(",", ";").encode("utf-16"), "is a CSV file"),
        (zipped({"export.csv": CSV}), "export.csv in export.bin is a CSV file"),
        (f"```json\n{LINES}\n```".encode(), "text above its JSON"),
        (b'<?xml version="1.0"?><tickets/>', "is XML"),
        (b"<!DOCTYPE html><html>Sign in", "web page"),
        (zipped({"[Content_Types].xml": "<x/>"}), "spreadsheet"),
        (zipped({"a.json": LINES})[:-30], "incomplete archive"),
        (gzip.compress(LINES.encode())[:-12], "incomplete archive"),
        (gzip.compress(b"a.json".ljust(257, b"\0") + b"ustar\0"), "Unpack it"),
        (LINES[:-5].encode(), "line 2: it ends too soon"),
    ],
    ids=range(25),
)
async def test_a_wrong_export_is_named_and_changes_nothing(tmp_path, imported, db, content, cause):
    tools = imported({"id": 1, "subject": "Before"})
    (export := tmp_path / "export.bin").write_bytes(content if type(content) is bytes else json.dumps(content).encode())
    with pytest.raises(SourceError, match=cause):
        import_tickets(export, db)
    assert (await tools(GetTicket(ticket_id=1))).subject == "Before"


@pytest.mark.parametrize("users_first", [False, True])
@pytest.mark.parametrize("users", [USER, {"users": [*({"id": n} for n in range(2, 1500)), USER]}], ids=["row", "list"])
async def test_users_listed_anywhere_are_redacted(imported, users, users_first):
    rows = [{"id": 7, "comments": [{"id": 1, "author_id": 1, "body": "Ask Sam Ortiz"}]}, users]
    tools = imported(*(reversed(rows) if users_first else rows))
    [comment] = (await tools(GetTicket(ticket_id=7))).comments
    assert (comment.by, comment.text) == ("agent 1", "Ask [name-1]")
    assert [len((await tools(SearchTickets(query=word))).tickets) for word in ("ortiz", "ask")] == [0, 1]


def test_a_thread_that_zendesk_cut_is_counted(tmp_path, db):
    row = {"id": 1, "comments": [{"id": 1, "body": "First"}, {"error": "MaximumCommentsSizeExceeded"}]}
    (export := tmp_path / "export.json").write_text(json.dumps(row))
    assert import_tickets(export, db).lacking_comments == 1


@pytest.mark.parametrize("status", ["On-hold", " HOLD ", "on hold."])
async def test_a_status_as_people_type_it(imported, status):
    assert len((await imported({"id": 1, "status": status})(SearchTickets(query="status:hold"))).tickets) == 1
