"""Finds the matching tickets that have changed, with the search that any agent may use."""

import time
from collections.abc import AsyncIterator
from datetime import datetime
from itertools import count

from agent.connect.servers import Servers
from agent.watch.progress import ProgressStore, WatchProgress
from agent.watch.queue import Job, JobQueue
from servers.zendesk.schema import MOST_SEARCH_HITS, SEARCH_PAGE, SearchTickets, TicketHit, TicketHits

INDEX_LAG_SECONDS = 600  # Zendesk's search shows a change some minutes late
STAMP_SECONDS = 2  # `updated_at` counts whole seconds, so a very recent one may stand for a change still to come


def timestamp(moment: datetime | None) -> float:
    return moment.timestamp() if moment else 0


def is_settled(updated_at: float, read_at: float) -> bool:
    """Whether any change after `read_at` must move `updated_at`."""
    return not 0 <= read_at - updated_at < STAMP_SECONDS


class Poller:
    def __init__(self, query: str, servers: Servers, store: ProgressStore, queue: JobQueue) -> None:
        self._query = query + '"' * (query.count('"') % 2)  # an open quote would swallow what is added to it
        self._servers = servers
        self._store = store
        self._queue = queue

    async def mark_backlog(self, started_at: float) -> tuple[int, bool]:
        """Marks what matches already. Returns how many tickets that is, and whether there are more."""
        backlog: dict[int, float] = {}
        async for pages, found in self._latest_first():
            earlier = (hit for hit in found.tickets if timestamp(hit.created_at) <= started_at)
            backlog |= {hit.id: min(timestamp(hit.updated_at), started_at) for hit in earlier}
            if pages * SEARCH_PAGE >= MOST_SEARCH_HITS:
                break
        backlog_until = min(backlog.values(), default=0) if found.more else 0
        await self._store.start(WatchProgress(started_at, backlog_until, polled_at=started_at), backlog)
        return len(backlog), bool(found.more)

    async def poll(self) -> None:
        """Raises CallFailed."""
        began = time.time()
        watch = await self._store.watch()
        assert watch
        async for _, found in self._latest_first():
            changed = await self._changed(found.tickets, watch)
            for hit in reversed(changed):
                await self._queue.add(Job(hit.id, is_listed=True))
                await self._store.record_change(hit.id, timestamp(hit.updated_at))
            oldest = min((timestamp(hit.updated_at) for hit in found.tickets), default=0)
            if not changed and oldest < watch.polled_at - INDEX_LAG_SECONDS:
                break
        await self._store.record_poll(began)

    async def _changed(self, hits: list[TicketHit], watch: WatchProgress) -> list[TicketHit]:
        known, now = await self._store.last_changes([hit.id for hit in hits]), time.time()
        backlog_until = watch.backlog_until or -1  # a database's ticket may have no date at all
        return [
            hit
            for hit in hits
            if timestamp(hit.updated_at) > known.get(hit.id, backlog_until)
            and is_settled(timestamp(hit.updated_at), now)
        ]

    async def _latest_first(self) -> AsyncIterator[tuple[int, TicketHits]]:
        """Numbered pages of all matching tickets. A search gives only so many, so a new one goes on from its last."""
        bound = ""
        for number in count(1):
            page = (number - 1) % (MOST_SEARCH_HITS // SEARCH_PAGE) + 1
            query = f"{self._query} {bound} order_by:updated_at sort:desc"
            found = await self._servers.call(SearchTickets(query=query, limit=SEARCH_PAGE, page=page))
            yield number, found
            if not (found.more and found.tickets):
                return
            if page * SEARCH_PAGE == MOST_SEARCH_HITS:
                last = found.tickets[-1].updated_at
                if not last or bound == (next_bound := f"updated<={last:%Y-%m-%dT%H:%M:%SZ}"):
                    return
                bound = next_bound
