"""The team's own tickets, in an account or a database. Nothing here writes to either."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from pydantic import ValidationError

from evals.backtest.timeline import TicketAudit, Timeline
from servers.build import configured_by
from servers.common.errors import ConfigError, SourceError
from servers.common.settings import Settings
from servers.zendesk.backends.rest.account import ZendeskAccount
from servers.zendesk.backends.rest.search import PAGES_A_SEARCH
from servers.zendesk.backends.rest.source import RestSource
from servers.zendesk.backends.rest.tickets import PAGE_SIZE, description_of, parsed
from servers.zendesk.backends.sqlite import index, rebuild
from servers.zendesk.backends.sqlite.filters import as_sql
from servers.zendesk.backends.sqlite.layout import connected, parsed_record, records_after
from servers.zendesk.backends.sqlite.source import SqliteSource
from servers.zendesk.query import SearchFilter, TicketQuery
from servers.zendesk.records import LARGEST_ID, TicketRecord

SECOND = timedelta(seconds=1)


class AccountArchive(RestSource):
    async def matching(self, query: TicketQuery, limit: int) -> tuple[list[int], bool]:
        """The first tickets that the search gives, and whether there are more."""
        found: dict[int, None] = {}
        for page in range(1, PAGES_A_SEARCH + 1):
            listed = await self.search(query, page, PAGE_SIZE)
            found |= dict.fromkeys(hit.id for hit in listed.hits)
            if not listed.more or len(found) >= limit:
                break
        return list(found)[:limit], listed.more or len(found) > limit

    async def timeline(self, ticket_id: int) -> Timeline:
        record = await self.fetch(ticket_id)
        audits = await self.audits(ticket_id) or []
        return Timeline(record, [parsed(TicketAudit, audit) for audit in audits])

    async def created_until(self, time: datetime) -> AsyncIterator[list[TicketRecord]]:
        """Pages of tickets, newest first, each with only its description. A ticket may come twice."""
        bound = time + SECOND
        while True:
            query = TicketQuery([SearchFilter("created", "<", f"{bound:%Y-%m-%dT%H:%M:%SZ}", negated=False)])
            oldest = bound
            for page in range(1, PAGES_A_SEARCH + 1):
                records, more = await self.listed(query, page)
                yield list(map(_with_description, records))
                if not more or not records:
                    return
                oldest = min(oldest, *(record.ticket.created_at or bound for record in records))
            # Zendesk gives no more for one search. The next begins with the second in which this one was cut.
            bound = min(oldest + SECOND, bound - SECOND)


class DatabaseArchive(SqliteSource):
    def __init__(self, path: Path, scratch: Path) -> None:
        super().__init__(path)
        self._file = path
        self._scratch = scratch
        self._index_file: Path | None = None

    async def matching(self, query: TicketQuery, limit: int) -> tuple[list[int], bool]:
        sql = as_sql(query)
        with connected(self._file, "ro", await self._current_index()) as db:
            found = [row[0] for row in db.execute(f"{sql.text} LIMIT ?", (*sql.values, limit + 1))]
        return found[:limit], len(found) > limit

    async def timeline(self, ticket_id: int) -> Timeline:
        try:
            return Timeline(await self.fetch(ticket_id))
        except ValidationError:
            raise SourceError("invalid", "Its record in the database is damaged. Import it again.") from None

    async def created_until(self, time: datetime) -> AsyncIterator[list[TicketRecord]]:
        select = "SELECT id FROM tickets WHERE created <= ? ORDER BY created DESC, id DESC"
        with connected(self._file, "ro", await self._current_index()) as db:
            ids = [number for [number] in db.execute(select, (index.sortable_time(time),))]
        for start in range(0, len(ids), PAGE_SIZE):
            page = ids[start : start + PAGE_SIZE]
            with connected(self._file, "ro") as db:
                rows = db.execute(f"SELECT json FROM records WHERE id IN ({','.join('?' * len(page))})", page)
                records = list(_undamaged(rows))
            yield records

    async def _current_index(self) -> Path | None:
        """None for the database's own. A search would rebuild an outdated one in place, so it is built apart."""
        with connected(self._file, "ro") as db:
            if self._index_file or rebuild.is_current(db):
                return self._index_file
        self._index_file = self._scratch / "index.db"
        self._index_file.touch()
        with connected(self._file, "rw", self._index_file) as db:
            await _build_index(db)
        return self._index_file


Archive = AccountArchive | DatabaseArchive


def open_archive(settings: Settings, scratch: Path) -> Archive:
    """Raises ConfigError."""
    match configured_by("zendesk", settings):
        case []:
            raise ConfigError(
                "A backtest reads the tickets itself, not through a hosted server. Set ZENDESK_SUBDOMAIN and its "
                "credentials, or TRIAGE_TICKETS_DB; or pass --demo."
            )
        case ["TRIAGE_TICKETS_DB"]:
            return DatabaseArchive(Path(settings.env["TRIAGE_TICKETS_DB"].strip()).expanduser(), scratch)
        case [account, *_, "TRIAGE_TICKETS_DB"]:
            raise ConfigError(f"Both {account} and TRIAGE_TICKETS_DB are set. Unset the one not to replay.")
    return AccountArchive(ZendeskAccount.of(settings))


def _with_description(record: TicketRecord) -> TicketRecord:
    opening = description_of(record.ticket).model_copy(update={"created_at": record.ticket.created_at})
    return replace(record, comments=[opening])


def _undamaged(rows: Iterable[tuple[str]]) -> Iterator[TicketRecord]:
    for [text] in rows:
        with suppress(ValidationError):
            yield parsed_record(text)


async def _build_index(db: sqlite3.Connection) -> None:
    index.create_empty(db)
    last_id = -LARGEST_ID - 1
    while records := records_after(db, last_id, rebuild.BATCH_TICKETS):
        index.store(db, [index.rows_for(record) for record in records])
        last_id = records[-1].ticket.id
        await asyncio.sleep(0)  # lets Ctrl-C end it
