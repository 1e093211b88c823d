"""The ticket database's tables, and connections to it."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter

from servers.common.errors import SourceError
from servers.zendesk.records import TicketRecord

VERSION = 1
APPLICATION_ID = 0x54524941  # "TRIA", which tells our files from other programs'
BUSY_SECONDS = 10
IMPORT_CACHE_KB = 16_000

Mode = Literal["ro", "rw", "rwc", "import"]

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
# Made by any import, as older databases lack it. It keeps an old export from bringing a deleted ticket back.
DELETIONS_TABLE = "CREATE TABLE IF NOT EXISTS deletions (id INTEGER PRIMARY KEY, deleted_at TEXT NOT NULL)"


class ReadOnlyDatabaseError(SourceError):
    """The file, its folder or its mount cannot be written."""


@contextmanager
def connected(path: Path, mode: Mode, index_file: Path | None = None) -> Iterator[sqlite3.Connection]:
    """One transaction. If it can write, it holds the write lock from its start. Raises SourceError.

    With `index_file`, that file is `main`, so its tables hide the database's own index. The database is only read.
    """
    try:
        _undo_killed_write(path)
        with closing(_connect(index_file or path, "rw" if mode == "import" else mode)) as db, _journal(db, mode), db:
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


def _connect(path: Path, mode: str) -> sqlite3.Connection:
    return sqlite3.connect(_uri(path, mode), uri=True, timeout=BUSY_SECONDS, isolation_level=None)


def _undo_killed_write(path: Path) -> None:
    """A killed writer may leave a rollback journal, which only a connection that can write is able to play back."""
    if Path(f"{path.resolve()}-journal").exists():
        with closing(_connect(path, "rw")) as db:
            db.execute("PRAGMA schema_version")


@contextmanager
def _journal(db: sqlite3.Connection, mode: Mode) -> Iterator[None]:
    """An import writes ahead to a log, so that readers see the database as it was until the import commits.

    Every writer then tries to leave one plain file, which can be copied, or read from a read-only folder.
    """
    if mode == "import":
        db.execute("PRAGMA journal_mode = WAL")
        db.execute("PRAGMA secure_delete = ON")  # a deleted ticket's text must not stay in the file's free pages
        db.execute(f"PRAGMA cache_size = -{IMPORT_CACHE_KB}")
    try:
        yield
    finally:
        if mode != "ro" and _is_ours(db):
            _end_write_ahead(db, seconds=BUSY_SECONDS if mode == "import" else 0)


def _end_write_ahead(db: sqlite3.Connection, seconds: float) -> None:
    """Needs a moment with no reader, for which SQLite does not wait. If none comes, the next writer will try."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            db.execute("PRAGMA journal_mode = DELETE")
            return
        except sqlite3.OperationalError as error:
            if time.monotonic() >= deadline or not error.sqlite_errorname.startswith("SQLITE_BUSY"):
                return
        time.sleep(0.005)


def _is_ours(db: sqlite3.Connection) -> bool:
    with suppress(sqlite3.DatabaseError):
        return bool(db.execute("PRAGMA application_id").fetchone()[0] == APPLICATION_ID)
    return False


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
    if error.sqlite_errorname == "SQLITE_READONLY_ROLLBACK":
        return "A write to it was cut short. Open it once as a user who may write to it and to its folder."
    if error.sqlite_errorname.startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT")):
        return "Make a new one with `python -m servers import`."
    return "Check its path, its permissions and the disk's free space."


def has_table(db: sqlite3.Connection, name: str) -> bool:
    """Some tables are made when first written to, so a database may lack them."""
    return bool(db.execute("SELECT 1 FROM pragma_table_info(?)", (name,)).fetchone())


def stored_record(db: sqlite3.Connection, ticket_id: int) -> TicketRecord | None:
    return parsed_record(text) if (text := stored_json(db, ticket_id)) else None


def stored_json(db: sqlite3.Connection, ticket_id: int) -> str | None:
    row = db.execute("SELECT json FROM records WHERE id = ?", (ticket_id,)).fetchone()
    return row[0] if row else None


def parsed_record(text: str) -> TicketRecord:
    return _record_adapter().validate_json(text)


def record_json(record: TicketRecord) -> str:
    return _record_adapter().dump_json(record, by_alias=True, exclude_defaults=True).decode()


def records_after(db: sqlite3.Connection, ticket_id: int, limit: int) -> list[TicketRecord]:
    rows = db.execute("SELECT json FROM records WHERE id > ? ORDER BY id LIMIT ?", (ticket_id, limit))
    return [parsed_record(text) for [text] in rows]


def import_count(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT count(*) FROM imports").fetchone()[0])


@cache
def _record_adapter() -> TypeAdapter[TicketRecord]:
    return TypeAdapter(TicketRecord)
