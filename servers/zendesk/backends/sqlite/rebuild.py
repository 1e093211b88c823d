"""Keeps the search index current. No search reads an index that is incomplete or was made by other rules.

A rebuild commits batch by batch, so it never locks others out for long, and any process can resume it.
"""

import asyncio
import sqlite3
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypeVar

from servers.common.errors import SourceError
from servers.zendesk.backends.sqlite import index
from servers.zendesk.backends.sqlite.fingerprint import rules_fingerprint
from servers.zendesk.backends.sqlite.layout import ReadOnlyDatabaseError, connected, import_count, records_after
from servers.zendesk.records import LARGEST_ID

BATCH_TICKETS = 200
WAIT_SECONDS = 20  # under a tool call's deadline, so that the caller learns why there is no answer

_BEFORE_ANY_ID = -LARGEST_ID - 1

T = TypeVar("T")


class IndexState(NamedTuple):
    rules: str
    imports: int  # reveals an import by a release that does not record its rules
    resume_after: int | None = None  # the last ticket indexed, while a rebuild is unfinished


def is_current(db: sqlite3.Connection) -> bool:
    return _stored_state(db) == IndexState(rules_fingerprint(), import_count(db))


def mark_current(db: sqlite3.Connection) -> None:
    _store_state(db, IndexState(rules_fingerprint(), import_count(db)))


class CurrentIndex:
    """Runs queries on a database's index, rebuilding it first if need be."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._rules = rules_fingerprint()  # now, as an upgrade may replace the source while this process runs
        self._has_seen_own_rules = False
        self._temporary_folder: tempfile.TemporaryDirectory[str] | None = None
        self._index_file: Path | None = None  # set once the index is kept outside the database
        self._rebuild: asyncio.Task[None] | None = None

    async def read(self, query: Callable[[sqlite3.Connection], T]) -> T:
        while True:
            try:
                return await asyncio.to_thread(self._read_if_current, query)
            except _StaleIndexError:
                await self._wait_for_rebuild()

    async def close(self) -> None:
        if self._rebuild:
            self._rebuild.cancel()
            await asyncio.gather(self._rebuild, return_exceptions=True)
        if self._temporary_folder:
            self._temporary_folder.cleanup()

    def _read_if_current(self, query: Callable[[sqlite3.Connection], T]) -> T:
        # The check and the query share a transaction, so nothing can change between them.
        with connected(self._path, "ro", self._index_file) as db:
            if not is_current(db):
                raise _StaleIndexError
            self._has_seen_own_rules = True
            return query(db)

    async def _wait_for_rebuild(self) -> None:
        """Callers share one rebuild, which goes on when they stop waiting."""
        if not self._rebuild or self._rebuild.done():
            self._rebuild = asyncio.create_task(self._run_rebuild())
        rebuild = self._rebuild
        await asyncio.wait([rebuild], timeout=WAIT_SECONDS)
        if not rebuild.done():
            advice = "Search again in a few minutes, or finish it now by repeating an import."
            raise SourceError("unavailable", f"The search index of {self._path.name} is being rebuilt. {advice}")
        rebuild.result()

    async def _run_rebuild(self) -> None:
        is_finished = False
        while not is_finished:
            try:
                is_finished = await asyncio.to_thread(self._advance)
            except (ReadOnlyDatabaseError, _IndexTakenError):
                if self._index_file:
                    raise
                self._use_temporary_index()

    def _use_temporary_index(self) -> None:
        self._temporary_folder = tempfile.TemporaryDirectory(prefix="triage-index-", ignore_cleanup_errors=True)
        file = Path(self._temporary_folder.name, "index.db")
        file.touch()
        self._index_file = file

    def _advance(self) -> bool:
        """Starts the rebuild or indexes one more batch. True once there is nothing left to do."""
        with connected(self._path, "ro", self._index_file) as db:
            before, imports = _stored_state(db), import_count(db)
            records = None
            if before and (before.rules, before.imports) == (self._rules, imports):
                if before.resume_after is None:
                    return True
                records = records_after(db, before.resume_after, BATCH_TICKETS)
        if before and before.rules != self._rules and self._has_seen_own_rules:
            raise _IndexTakenError
        batch = [index.rows_for(record) for record in records or ()]  # the slow part, done without a lock

        with connected(self._path, "rw", self._index_file) as db:
            if (_stored_state(db), import_count(db)) != (before, imports):
                return False  # another process got there first
            if records is None:
                index.create_empty(db)
                resume_after: int | None = _BEFORE_ANY_ID
            else:
                resume_after = records[-1].ticket.id if records else None
            index.store(db, batch)
            _store_state(db, IndexState(self._rules, imports, resume_after))
        self._has_seen_own_rules = True
        return resume_after is None


class _StaleIndexError(Exception):
    """The index is unfinished, or other rules made it."""


class _IndexTakenError(Exception):
    """Another release has replaced our index with its own. If we rebuilt it, the two would take turns for ever."""


def _stored_state(db: sqlite3.Connection) -> IndexState | None:
    if not db.execute("SELECT 1 FROM main.sqlite_schema WHERE name = 'index_state'").fetchone():
        return None
    row = db.execute("SELECT rules, imports, resume_after FROM main.index_state").fetchone()
    return IndexState(*row) if row else None


def _store_state(db: sqlite3.Connection, state: IndexState) -> None:
    db.execute("CREATE TABLE IF NOT EXISTS main.index_state (rules TEXT, imports INTEGER, resume_after INTEGER)")
    db.execute("DELETE FROM main.index_state")
    db.execute("INSERT INTO main.index_state VALUES (?, ?, ?)", state)
