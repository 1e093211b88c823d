"""The ticket database's tables, and connections to it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter

from servers.common.errors import SourceError
from servers.zendesk.query import WORDS_TABLE
from servers.zendesk.records import Record

VERSION = 1
APPLICATION_ID = 0x54524941  # "TRIA", which tells our files from other programs'
BUSY_SECONDS = 10

# `records`, `attachments` and `notes` are the data. The other tables are redacted and rebuilt by each import of a row.
TABLES = (
    "CREATE TABLE records (id INTEGER PRIMARY KEY, json TEXT NOT NULL)",
    "CREATE TABLE attachments (ticket_id INTEGER NOT NULL, id INTEGER NOT NULL, data BLOB NOT NULL,"
    " UNIQUE (ticket_id, id))",
    "CREATE TABLE notes (id INTEGER PRIMARY KEY, ticket_id INTEGER NOT NULL, read_to INTEGER NOT NULL,"
    " partial INTEGER NOT NULL, body TEXT NOT NULL, created_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP)",
    "CREATE INDEX notes_by_ticket ON notes (ticket_id)",
    *(
        f"CREATE TRIGGER notes_no_{change} BEFORE {change} ON notes"
        " BEGIN SELECT RAISE(ABORT, 'notes are append-only'); END"
        for change in ("update", "delete")
    ),
    "CREATE TABLE tickets (id INTEGER PRIMARY KEY, subject TEXT NOT NULL, status TEXT NOT NULL, priority TEXT,"
    " ticket_type TEXT, created TEXT, updated TEXT, requester INTEGER, submitter INTEGER, assignee INTEGER,"
    " organization INTEGER, 'group' INTEGER, via TEXT, has_attachment INTEGER NOT NULL, tags TEXT NOT NULL)",
    "CREATE INDEX tickets_by_time ON tickets (created, id)",
    "CREATE TABLE imports (created_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP)",
    "CREATE TABLE gists (id INTEGER PRIMARY KEY, text TEXT NOT NULL)",
    WORDS_TABLE,
    """CREATE VIRTUAL TABLE terms USING fts5(subject, body, tokenize="ascii tokenchars '_'")""",
    "CREATE VIRTUAL TABLE term_counts USING fts5vocab(terms, 'row')",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {VERSION}",
)


@contextmanager
def connected(path: Path, mode: Literal["ro", "rw", "rwc"]) -> Iterator[sqlite3.Connection]:
    """A connection that can write is one transaction, which holds the write lock from its start. Raises SourceError."""
    try:
        uri = f"{path.absolute().as_uri()}?mode={mode}"
        with closing(sqlite3.connect(uri, uri=True, timeout=BUSY_SECONDS, isolation_level=None)) as db, db:
            db.execute("BEGIN" if mode == "ro" else "BEGIN IMMEDIATE")
            if mode == "rwc" and not db.execute("SELECT 1 FROM sqlite_schema").fetchone():
                for statement in TABLES:
                    db.execute(statement)
            _check(db, path)
            yield db
    except sqlite3.DatabaseError as error:
        raise SourceError("unavailable", f"The ticket database {path.name}: {error}. {_advice(error)}") from None


def _check(db: sqlite3.Connection, path: Path) -> None:
    if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        advice = "Make one, in a new file, with `python -m servers import`."
        raise SourceError("invalid", f"{path.name} is not a ticket database. {advice}")
    if (version := db.execute("PRAGMA user_version").fetchone()[0]) > VERSION:
        raise SourceError("invalid", f"{path.name} has format {version}, newer than {VERSION}. Upgrade this program.")


def _advice(error: sqlite3.DatabaseError) -> str:
    if error.sqlite_errorname.startswith("SQLITE_BUSY"):
        return "Try again when the import has finished."
    if error.sqlite_errorname.startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT")):
        return "Make a new one with `python -m servers import`."
    return "Check its path, its permissions and the disk's free space."


def stored_record(db: sqlite3.Connection, ticket_id: int) -> Record | None:
    row = db.execute("SELECT json FROM records WHERE id = ?", (ticket_id,)).fetchone()
    return _records().validate_json(row[0]) if row else None


def record_json(record: Record) -> str:
    return _records().dump_json(record, by_alias=True, exclude_defaults=True).decode()


def stamp(time: datetime | None) -> str | None:
    """A UTC time in a form that sorts as text."""
    return time.isoformat(timespec="seconds") if time else None


@cache
def _records() -> TypeAdapter[Record]:
    return TypeAdapter(Record)
