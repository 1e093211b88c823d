"""One watch: its first start, its polls and its housekeeping, until it is told to stop."""

import asyncio
import hashlib
import shlex
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any, NoReturn

import structlog

from agent.connect.failure import CallFailed
from agent.connect.servers import Servers
from agent.report.schema import Report
from agent.triage import Triage
from agent.watch.database import QueueDatabase
from agent.watch.poll import Poller
from agent.watch.progress import ProgressStore
from agent.watch.queue import HEARTBEAT_SECONDS, Job, JobQueue
from agent.watch.worker import Worker
from servers.build import SOURCE_VARIABLES
from servers.common.errors import ConfigError

MOST_NAMED = 100  # of the tickets set aside, in /healthz
HEALTH_KEPT_SECONDS = 0.5  # anyone may ask, and the answer costs a query
LONGEST_POLL_RETRY_SECONDS = 15

log = structlog.get_logger()


def watch_name(query: str, servers: Servers) -> str:
    """Workers that watch the same search on the same source share their work. Other watches keep apart."""
    source = [servers.settings.env.get(name, "").strip() for name in SOURCE_VARIABLES["zendesk"]]
    identity = [*query.split(), *source, servers.connections["zendesk"].transport.label]
    return f"watch-{hashlib.sha256(shlex.join(identity).encode()).hexdigest()[:16]}"


class Watcher:
    def __init__(self, query: str, triage: Triage, database: QueueDatabase, show: Callable[[Report], None]) -> None:
        name = watch_name(query, triage.servers)
        self._query = query
        self._store = ProgressStore(database, name)
        self._queue = JobQueue(database, name)
        self._poller = Poller(query, triage.servers, self._store, self._queue)
        self._worker = Worker(query, triage, self._store, self._queue, show)
        self._is_poll_failing = False
        self._health: dict[str, Any] = {}
        self._health_at = 0.0

    async def prepare(self) -> str | None:
        """On the first start, passes over the backlog, and returns what to tell of it. Raises ConfigError."""
        started_at = time.time()
        while not await self._store.watch():
            try:
                tickets, has_more = await self._poller.mark_backlog(started_at)
            except CallFailed as failure:
                if failure.kind != "unavailable":
                    raise ConfigError(f"--query: {failure}" if failure.kind == "invalid" else str(failure)) from None
                log.error("poll_failed", message=str(failure))
                await asyncio.sleep(LONGEST_POLL_RETRY_SECONDS)
                continue
            backlog = f"{'more than ' * has_more}{tickets:,} that {'matches' if tickets == 1 else 'match'} already"
            command = f"python -m agent triage --query={shlex.quote(self._query)}"
            return f"This first start takes tickets from now on. For the backlog ({backlog}), run: {command}"
        return None

    @asynccontextmanager
    async def working(self, at_once: int) -> AsyncIterator[None]:
        """On exit, the jobs under way finish, and the others stay queued."""
        async with self._queue.running(self._worker.handle, at_once):
            for ticket_id in await self._store.tickets_set_aside():
                has_matched = (await self._store.ticket(ticket_id)).updated_at > 0
                await self._queue.add(Job(ticket_id, is_listed=has_matched))
            yield

    async def add(self, ticket_id: int) -> None:
        await self._queue.add(Job(ticket_id))

    async def poll_forever(self, interval: float) -> NoReturn:
        while True:
            try:
                await self._poller.poll()
                self._is_poll_failing = False
            except CallFailed as failure:
                self._is_poll_failing = True
                log.error("poll_failed", message=str(failure))
            except Exception:
                self._is_poll_failing = True
                log.exception("poll_crashed")
            await asyncio.sleep(min(interval, LONGEST_POLL_RETRY_SECONDS) if self._is_poll_failing else interval)

    async def maintain_forever(self) -> NoReturn:
        while True:
            try:
                for job in await self._queue.maintain():
                    await self._worker.set_aside(job, "Its job crashed, or was cut off again and again.")
            except Exception:
                log.exception("maintenance_crashed")
            await asyncio.sleep(HEARTBEAT_SECONDS)

    async def health(self) -> dict[str, Any]:
        if time.time() - self._health_at > HEALTH_KEPT_SECONDS:
            jobs, set_aside = await self._queue.waiting(), await self._store.tickets_set_aside()
            watch, now = await self._store.watch(), time.time()
            self._health = {
                "status": "degraded" if self._is_poll_failing or set_aside else "ok",
                "depth": len(jobs),
                "lag_seconds": round(max((now - job.queued_at for job in jobs), default=0), 1),
                "last_poll_seconds": watch and round(now - watch.polled_at, 1),
                "set_aside": set_aside[:MOST_NAMED],
            }
            self._health_at = now
        return self._health
