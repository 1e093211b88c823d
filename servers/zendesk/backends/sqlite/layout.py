"""The ticket database's tables, and connections to it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter

from servers.common.errors import SourceError
from servers.zendesk.records import TicketRecord

VERSION = 1
APPLICATION_ID = 0x54524941  # "TRIA", which tells our files from other programs'
BUSY_SECONDS = 10

# What users stored. The search index, which is derived from it, has its tables in index.py.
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
    "CREATE TABLE imports (created_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP)",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {VERSION}",
)


class ReadOnlyDatabaseError(SourceError):
    """The file, its folder or its mount cannot be written."""


@contextmanager
def connected(
    path: Path, mode: Literal["ro", "rw", "rwc"], index_file: Path | None = None
) -> Iterator[sqlite3.Connection]:
    """One transaction. If it can write, it holds the write lock from its start. Raises SourceError.

    With `index_file`, that file is `main`, so its tables hide the database's own index. The database is only read.
    """
    try:
        uri = _uri(index_file or path, mode)
        with closing(sqlite3.connect(uri, uri=True, timeout=BUSY_SECONDS, isolation_level=None)) as db, db:
            if index_file:
                db.execute("ATTACH ? AS stored", (_uri(path, "ro"),))
            db.execute("BEGIN" if mode == "ro" else "BEGIN IMMEDIATE")
            if mode == "rwc" and not db.execute("SELECT 1 FROM sqlite_schema").fetchone():
                for statement in TABLES:
                    db.execute(statement)
            _check_format(db, "stored" if index_file else "main", path)
            yield db
    except sqlite3.DatabaseError as error:
        # A folder that cannot be written shows as a failure to open the journal.
        is_read_only = mode != "ro" and error.sqlite_errorname.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN"))
        kind = ReadOnlyDatabaseError if is_read_only else SourceError
        raise kind("unavailable", f"The ticket database {path.name}: {error}. {_advice(error)}") from None


def _uri(path: Path, mode: str) -> str:
    return f"{path.absolute().as_uri()}?mode={mode}"


def _check_format(db: sqlite3.Connection, schema: str, path: Path) -> None:
    if db.execute(f"PRAGMA {schema}.application_id").fetchone()[0] != APPLICATION_ID:
        advice = "Make one, in a new file, with `python -m servers import`."
        raise SourceError("invalid", f"{path.name} is not a ticket database. {advice}")
    if (version := db.execute(f"PRAGMA {schema}.user_version").fetchone()[0]) > VERSION:
        raise SourceError("invalid", f"{path.name} has format {version}, newer than {VERSION}. Upgrade this program.")


def _advice(error: sqlite3.DatabaseError) -> str:
    if error.sqlite_errorname.startswith("SQLITE_BUSY"):
        return "Try again when the import has finished."
    if error.sqlite_errorname.startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT")):
        return "Make a new one with `python -m servers import`."
    return "Check its path, its permissions and the disk's free space."


def stored_record(db: sqlite3.Connection, ticket_id: int) -> TicketRecord | None:
    row = db.execute("SELECT json FROM records WHERE id = ?", (ticket_id,)).fetchone()
    return _record_adapter().validate_json(row[0]) if row else None


def record_json(record: TicketRecord) -> str:
    return _record_adapter().dump_json(record, by_alias=True, exclude_defaults=True).decode()


def records_after(db: sqlite3.Connection, ticket_id: int, limit: int) -> list[TicketRecord]:
    rows = db.execute("SELECT json FROM records WHERE id > ? ORDER BY id LIMIT ?", (ticket_id, limit))
    return [_record_adapter().validate_json(text) for [text] in rows]


def import_count(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT count(*) FROM imports").fetchone()[0])


@cache
def _record_adapter() -> TypeAdapter[TicketRecord]:
    return TypeAdapter(TicketRecord)
