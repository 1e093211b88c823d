"""A ticket database that grows as the replay goes. It never holds anything later than the ticket being replayed."""

import asyncio
import heapq
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import BinaryIO

import structlog

from evals.backtest.archive import Archive
from evals.backtest.history import DeskHistory
from evals.backtest.past_fields import PastFields
from evals.backtest.progress import ProgressLines
from evals.backtest.timeline import Timeline
from servers.common.schema import Status
from servers.hosting.service import Service
from servers.zendesk.backends.sqlite import index, names, rebuild
from servers.zendesk.backends.sqlite.layout import connected, record_json
from servers.zendesk.backends.sqlite.source import SqliteSource
from servers.zendesk.records import NamedRecord, RawAttachment, TicketRecord
from servers.zendesk.schema import GetTicket, ReadAttachment, SearchTickets
from servers.zendesk.server import ticket_service
from servers.zendesk.tools import ThreadTools, search_tickets

MANY_TICKETS = 1000  # indexing these takes seconds

log = structlog.get_logger()


class PastTickets(SqliteSource):
    def __init__(self, path: Path, history: DeskHistory, archive: Archive, progress: ProgressLines) -> None:
        path.touch(mode=0o600)  # it holds the tickets unredacted
        with connected(path, "rwc") as db:
            index.create_empty(db)
            names.create_table(db)
            names.store(db, (NamedRecord(kind="group", id=id, name=name) for id, name in history.groups.items()))
        super().__init__(path)
        self.fields = PastFields(history)
        self._file = path
        self._archive = archive
        self._progress = progress
        self._timelines = history.timelines
        self._to_arrive = deque(sorted(history.timelines.values(), key=lambda each: each.arrival_order))
        self._changes: list[tuple[datetime, int]] = []  # a heap, of the tickets that have arrived

    async def advance_to(self, arriving: Timeline) -> None:
        """Call it in order of arrival."""
        with connected(self._file, "rw") as db:
            rows = []
            async for record, indexed in self._changed_records(arriving):
                db.execute("REPLACE INTO records VALUES (?, ?)", (record.ticket.id, record_json(record)))
                names.store(db, record.names)
                rows.append(indexed)
                self.fields.store(record.ticket)
            index.store(db, rows)
            db.execute("INSERT INTO imports DEFAULT VALUES")  # tells the source to drop what it has cached
            rebuild.mark_current(db)

    async def _changed_records(self, arriving: Timeline) -> AsyncIterator[tuple[TicketRecord, index.IndexRows]]:
        changed: dict[int, Timeline] = {}
        while self._to_arrive and self._to_arrive[0].arrival_order <= arriving.arrival_order:
            timeline = self._to_arrive.popleft()
            changed[timeline.id] = timeline
            for time in timeline.change_times():
                heapq.heappush(self._changes, (time, timeline.id))
        while self._changes and self._changes[0][0] < arriving.arrived:
            _, ticket_id = heapq.heappop(self._changes)
            changed[ticket_id] = self._timelines[ticket_id]
        for done, timeline in enumerate(changed.values(), 1):
            if len(changed) >= MANY_TICKETS:
                self._progress.count("Indexing earlier tickets", done, len(changed))
            await asyncio.sleep(0)  # lets Ctrl-C end a long first batch
            try:
                record = timeline.before(arriving.arrived)
                indexed = index.rows_for(record)
            except Exception as error:  # not logged whole, as it may quote the ticket
                log.warning("ticket_left_out", ticket=timeline.id, cause=type(error).__name__)
            else:
                yield record, indexed

    @asynccontextmanager
    async def open(self, ticket_id: int, attachment: RawAttachment) -> AsyncIterator[BinaryIO]:
        """The tools ask only for a file that the ticket, as it stands here, lists."""
        async with self._archive.open(ticket_id, attachment) as file:
            yield file

    def service(self) -> Service:
        """It has no tool that writes."""

        async def status() -> Status:
            return Status(detail=await self.status())

        threads = ThreadTools(self, screenshots=False)
        search = partial(search_tickets, self)
        return ticket_service(
            {GetTicket: threads.get_ticket, ReadAttachment: threads.read_attachment, SearchTickets: search}, status
        )
