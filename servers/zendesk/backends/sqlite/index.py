"""The search index: the ticket database's redacted tables, all derived from `records`.

Whatever decides their content must be in this module or imported by it, as that is what the fingerprint covers.
"""

import sqlite3
from collections.abc import Sequence
from datetime import datetime

from servers.common.text.terms import terms
from servers.zendesk.query import WORDS_TABLE, searchable
from servers.zendesk.records import TicketRecord
from servers.zendesk.thread.reading import CleanedTicket, read

_TABLES = {
    "tickets": "CREATE TABLE tickets (id INTEGER PRIMARY KEY, subject TEXT NOT NULL, status TEXT NOT NULL,"
    " priority TEXT, ticket_type TEXT, created TEXT, updated TEXT, requester INTEGER, submitter INTEGER,"
    " assignee INTEGER, organization INTEGER, 'group' INTEGER, via TEXT, has_attachment INTEGER NOT NULL,"
    " tags TEXT NOT NULL)",
    "gists": "CREATE TABLE gists (id INTEGER PRIMARY KEY, text TEXT NOT NULL)",
    "words": WORDS_TABLE,
    "terms": """CREATE VIRTUAL TABLE terms USING fts5(subject, body, tokenize="ascii tokenchars '_'")""",
    "term_counts": "CREATE VIRTUAL TABLE term_counts USING fts5vocab(terms, 'row')",
}

IndexRows = dict[str, tuple[object, ...]]  # one ticket's row for each table


def create_empty(db: sqlite3.Connection) -> None:
    for name, create in _TABLES.items():
        db.execute(f"DROP TABLE IF EXISTS main.{name}")
        db.execute(create)
    db.execute("CREATE INDEX tickets_by_time ON tickets (created, id)")


def rows_for(record: TicketRecord) -> IndexRows:
    return rows_of_cleaned(read(record))


def rows_of_cleaned(reading: CleanedTicket) -> IndexRows:
    ticket = reading.record.ticket
    gist = reading.candidate().text
    return {
        "tickets": (
            *(ticket.id, reading.subject, ticket.status, ticket.priority, ticket.type),
            *(sortable_time(ticket.created_at), sortable_time(ticket.updated_at or ticket.created_at)),
            *(ticket.requester_id, ticket.submitter_id, ticket.assignee_id, ticket.organization_id, ticket.group_id),
            *(ticket.via and ticket.via.channel, bool(reading.attachments), " ".join(reading.tags).lower()),
        ),
        "gists": (ticket.id, gist),
        "words (rowid, subject, body)": (ticket.id, searchable(reading.subject), searchable(reading.text)),
        "terms (rowid, subject, body)": (ticket.id, " ".join(terms(reading.subject)), " ".join(terms(gist))),
    }


def store(db: sqlite3.Connection, tickets: Sequence[IndexRows]) -> None:
    """Table by table, as FTS5 writes out its buffer whenever a row of an ordinary table is replaced."""
    for table, values in tickets[0].items() if tickets else ():
        placeholders = ", ".join("?" * len(values))
        db.executemany(f"REPLACE INTO main.{table} VALUES ({placeholders})", [rows[table] for rows in tickets])


def remove(db: sqlite3.Connection, ticket_id: int) -> None:
    for table in ("tickets", "gists", "words", "terms"):
        db.execute(f"DELETE FROM main.{table} WHERE rowid = ?", (ticket_id,))


def sortable_time(time: datetime | None) -> str | None:
    """A UTC time in a form that sorts as text."""
    return time.isoformat(timespec="seconds") if time else None
