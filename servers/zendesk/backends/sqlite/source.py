"""The SQLite back end. Searches touch only the index, whose text is redacted."""

import asyncio
import json
import shutil
import sqlite3
import tempfile
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO, TypeVar
from urllib.parse import urlsplit

from servers.common.cache import Memo
from servers.common.errors import ConfigError, SourceError
from servers.common.ticket_fields import WantedFields
from servers.zendesk import similar
from servers.zendesk.backends.interface import (
    CANDIDATES,
    NO_BYTES,
    DuplicateCandidates,
    SearchPage,
    UnreadableAttachment,
)
from servers.zendesk.backends.sqlite import names, updates
from servers.zendesk.backends.sqlite.arrivals import arrivals_page
from servers.zendesk.backends.sqlite.filters import as_sql
from servers.zendesk.backends.sqlite.layout import connected, import_count, stored_record
from servers.zendesk.backends.sqlite.rebuild import CurrentIndex
from servers.zendesk.backends.sqlite.routing import DatabaseRouting
from servers.zendesk.field_update import FieldUpdate
from servers.zendesk.precedent.answers import answer_in
from servers.zendesk.query import TicketQuery
from servers.zendesk.records import LARGEST_ID, RawAttachment, TicketRecord
from servers.zendesk.schema import ArrivalsPage, LearntGroup, RouteOutcome, RouteTicket, TicketHit
from servers.zendesk.thread.reading import read

KEY_TERMS = 40
POSTINGS_SCORED = 4000  # bounds a candidate search, however many tickets there are
SAMPLE_TICKETS = 2000
RECOUNT_AFTER = 0.02  # the change in the number of tickets
ANSWERS_KEPT = 1000

T = TypeVar("T")


class SqliteSource:
    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise ConfigError(f"TRIAGE_TICKETS_DB: there is no file {path}. Make it with `python -m servers import`.")
        try:
            with connected(path, "ro"):
                pass
        except SourceError as error:
            raise ConfigError(f"TRIAGE_TICKETS_DB: {error}") from None
        self._path = path
        self._index = CurrentIndex(path)
        self._routing = DatabaseRouting(self._index)
        self._answers: Memo[str | None] = Memo(ANSWERS_KEPT)
        self._statistics_lock = threading.Lock()
        self._imports = 0
        self._counted_tickets = 0
        self._background: similar.TermFrequencies | None = None
        self._counts: dict[str, int] = {}  # how many tickets have each common term

    async def fetch(self, ticket_id: int, host: str | None = None) -> TicketRecord:
        def find(db: sqlite3.Connection) -> TicketRecord:
            return replace(_record(db, ticket_id), was_triaged=updates.has_our_changes(db, ticket_id))

        record = await self._read(find)
        ours = urlsplit(record.url).netloc if record.url else "an unknown account"
        if host and host.lower() != ours:
            advice = "Give the ticket's number if it is the same ticket."
            raise SourceError("invalid", f"That URL is on {host}, but the database's ticket is from {ours}. {advice}")
        return record

    @asynccontextmanager
    async def open(self, ticket_id: int, attachment: RawAttachment) -> AsyncIterator[BinaryIO]:
        def copy(db: sqlite3.Connection) -> None:
            select = "SELECT rowid FROM attachments WHERE ticket_id = ? AND id = ?"
            if not (row := db.execute(select, (ticket_id, attachment.id)).fetchone()):
                raise UnreadableAttachment(NO_BYTES)
            with db.blobopen("attachments", "data", row[0], readonly=True) as blob:
                shutil.copyfileobj(blob, file)
            file.seek(0)

        # A copy keeps a large bundle out of memory, and the database free for an import while it is read.
        with tempfile.TemporaryFile() as file:
            await self._read(copy)
            yield file

    async def search(self, query: TicketQuery, page: int, limit: int) -> SearchPage:
        sql = as_sql(query)
        values = (*sql.values, limit + 1, min((page - 1) * limit, LARGEST_ID))
        rows = await self._index.read(lambda db: db.execute(f"{sql.text} LIMIT ? OFFSET ?", values).fetchall())
        return SearchPage([_hit(row) for row in rows[:limit]], more=len(rows) > limit)

    async def candidates(self, subject: str, text: str) -> DuplicateCandidates:
        def find(db: sqlite3.Connection) -> list[Any]:
            self._refresh_statistics(db)
            if not (chosen := self._rarest_terms(db, similar.key_terms(subject, text, KEY_TERMS))):
                return []
            # Returned as one JSON row, because sqlite3 releases and retakes the GIL for each row.
            [rows] = db.execute(
                "SELECT json_group_array(json_array(id, subject, text, created, status)) FROM"
                " (SELECT rowid AS id FROM terms WHERE terms MATCH ? ORDER BY bm25(terms, 3, 1), rowid LIMIT ?)"
                " JOIN tickets USING (id) JOIN gists USING (id)",
                (" OR ".join(f'"{term}"' for term in chosen), CANDIDATES),
            ).fetchone()
            return list(json.loads(rows))

        tickets = [
            similar.ComparedTicket(number, subject, gist, created and datetime.fromisoformat(created), status)
            for number, subject, gist, created, status in await self._index.read(find)
        ]
        return DuplicateCandidates(tickets, self._background)

    async def arrivals(self, ticket_id: int, shift: int) -> ArrivalsPage:
        return await self._index.read(lambda db: arrivals_page(db, ticket_id, shift))

    async def route(self, ticket_id: int, subject: str, text: str) -> LearntGroup | None:
        return await self._routing.route(ticket_id, subject, text, self._imports)

    async def answer_on(self, ticket_id: int) -> str | None:
        def find(db: sqlite3.Connection) -> str | None:
            return answer_in(read(_record(db, ticket_id)).comments)

        return await self._answers.get((ticket_id, self._imports), lambda: self._read(find))

    def holds_thread(self, ticket_id: int) -> bool:
        return True

    async def groups(self) -> dict[int, str]:
        return await self._read(names.groups)

    async def preview(self, record: TicketRecord, wanted: WantedFields) -> FieldUpdate:
        return await self._read(lambda db: updates.due_fields(db, record, wanted))

    async def update(self, call: RouteTicket) -> RouteOutcome:
        def write() -> RouteOutcome:
            with connected(self._path, "rw") as db:
                return updates.update(db, _record(db, call.ticket_id), call)

        return await asyncio.to_thread(write)

    async def status(self) -> str:
        [count] = await self._read(lambda db: db.execute("SELECT count(*) FROM records").fetchone())
        return f"{count:,} {'ticket' if count == 1 else 'tickets'} in {self._path.name}"

    async def close(self) -> None:
        await self._index.close()

    async def _read(self, work: Callable[[sqlite3.Connection], T]) -> T:
        def run() -> T:
            with connected(self._path, "ro") as db:
                return work(db)

        return await asyncio.to_thread(run)

    def _refresh_statistics(self, db: sqlite3.Connection) -> None:
        """Recounts how common each term is, unless the imports since the last count added only a few tickets."""
        imports = import_count(db)
        with self._statistics_lock:
            if imports == self._imports:
                return
            [tickets] = db.execute("SELECT count(*) FROM tickets").fetchone()
            if abs(tickets - self._counted_tickets) >= RECOUNT_AFTER * tickets:
                newest = db.execute("SELECT subject, body FROM terms ORDER BY rowid DESC LIMIT ?", (SAMPLE_TICKETS,))
                self._background = similar.TermFrequencies(f"{subject} {body}".split() for subject, body in newest)
                self._counts, self._counted_tickets = {}, tickets
            self._imports = imports

    def _rarest_terms(self, db: sqlite3.Connection, terms: list[str]) -> list[str]:
        """As many of the rarest terms as can be scored quickly. The common ones cost the most and tell the least."""
        counts = {term: self._counts[term] for term in terms if term in self._counts}
        unknown = json.dumps([term for term in terms if term not in counts])
        select = "SELECT json_group_object(term, doc) FROM json_each(?) CROSS JOIN term_counts ON term = value"
        counts.update(json.loads(db.execute(select, (unknown,)).fetchone()[0]))
        self._counts.update((term, count) for term, count in counts.items() if count > CANDIDATES)
        chosen, postings = [], 0
        for term in sorted(counts, key=lambda term: (counts[term], term)):
            # The rarest terms may match only the report's own ticket, so go on until there are enough matches.
            if postings > CANDIDATES and postings + counts[term] > POSTINGS_SCORED:
                break
            chosen.append(term)
            postings += counts[term]
        return chosen


def _record(db: sqlite3.Connection, ticket_id: int) -> TicketRecord:
    if abs(ticket_id) > LARGEST_ID or not (record := stored_record(db, ticket_id)):
        advice = "Check the number, or add it with `python -m servers import`."
        raise SourceError("not_found", f"Ticket {ticket_id} is not in the database. {advice}")
    return replace(record, names=names.of_ticket(db, record.ticket))


def _hit(row: tuple[Any, ...]) -> TicketHit:
    return TicketHit(id=row[0], subject=row[1], status=row[2], created_at=row[3], updated_at=row[4])
