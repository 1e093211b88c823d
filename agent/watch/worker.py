"""Runs one job: reads the ticket, and triages it if it is new or its customer has written since the last time."""

import asyncio
import math
import time
from collections.abc import Callable
from dataclasses import replace

import structlog

from agent.connect.failure import CallFailed
from agent.posting import NotPosted
from agent.report.schema import Report
from agent.rules.incident import incident_priority
from agent.triage import Triage, log_outcome
from agent.watch.poll import is_settled, timestamp
from agent.watch.progress import ProgressStore, TicketProgress
from agent.watch.queue import Job, JobQueue
from servers.common.ticket_fields import PRIORITIES
from servers.zendesk.schema import GetTicket, SearchTickets, Ticket

RETRY_SECONDS = (2, 5, 15, 30, 60, 120)  # after the last, the ticket is set aside
OUTAGE_RETRY_SECONDS = 15
TRIES_FOR_WHOLE_REPORT = 2
JOB_SECONDS = 1800  # far above any deadline within a triage
PROBE_KEPT_SECONDS = 2

log = structlog.get_logger()


class OutputLost(Exception):
    """A report could not be printed, and the watch is stopping."""


class Worker:
    def __init__(
        self, query: str, triage: Triage, store: ProgressStore, queue: JobQueue, show: Callable[[Report], None]
    ) -> None:
        self._query = query
        self._triage = triage
        self._store = store
        self._queue = queue
        self._show = show
        self._probe_lock = asyncio.Lock()
        self._probed_at, self._was_up = -math.inf, True

    async def handle(self, job: Job) -> None:
        with structlog.contextvars.bound_contextvars(ticket=str(job.ticket_id)):
            try:
                async with asyncio.timeout(JOB_SECONDS):
                    await self._look_at(job)
            except (CallFailed, NotPosted) as failure:
                await self._failed(job, str(failure), is_final=failure.kind != "unavailable")
            except OutputLost:
                await self._queue.add(replace(job, tries=job.tries + 1), RETRY_SECONDS[0])
            except Exception as error:
                log.exception("crashed")
                await self._failed(job, f"The triage crashed ({type(error).__name__}).", is_final=False)

    async def set_aside(self, job: Job, cause: str) -> None:
        await self._store.set_aside(job.ticket_id)
        what_next = "It is tried again when it changes, or when watch starts again."
        log.error("set_aside", ticket=str(job.ticket_id), message=f"Set aside. {cause} {what_next}")

    async def _look_at(self, job: Job) -> None:
        progress = await self._store.ticket(job.ticket_id)
        if not job.is_listed and progress.read_at > job.queued_at and progress.job != job.id:
            return  # another job has read the ticket since; one change often brings several webhooks
        began, read_at = time.monotonic(), time.time()
        ticket = await self._matching_ticket(job)
        if not (ticket and ticket.activity) or await self._is_backlog(ticket, progress):
            if progress.set_aside_at or progress.job == job.id:
                await self._store.forget_failure(job.ticket_id)
            return
        activity = ticket.activity
        if await self._store.claim(ticket.id, activity.customer_comment_id, job.id, read_at):
            await self._triage_now(ticket, job, began)
        else:
            await self._store.record_read(ticket.id, read_at)
        if is_settled(timestamp(activity.updated_at), read_at):
            await self._store.record_change(ticket.id, timestamp(activity.updated_at))

    async def _matching_ticket(self, job: Job) -> Ticket | None:
        """Where only Zendesk's search can tell whether it matches, it is left for the poll to find."""
        try:
            ticket = await self._triage.servers.call(GetTicket(ticket_id=job.ticket_id, matching=self._query))
        except CallFailed as failure:
            if failure.kind != "not_found":
                raise
            log.info("ticket_gone")
            return None
        is_wanted = job.is_listed or (ticket.activity and ticket.activity.matches)
        return ticket if is_wanted and not (self._triage.post and ticket.status == "closed") else None

    async def _is_backlog(self, ticket: Ticket, progress: TicketProgress) -> bool:
        """Whether it matched before the first start, and its customer has not written since."""
        watch = await self._store.watch()
        assert watch and ticket.activity
        since = progress.backlog_at
        if since is None and watch.backlog_until and timestamp(ticket.created_at) <= watch.backlog_until:
            since = watch.started_at
        return since is not None and timestamp(ticket.activity.customer_wrote_at) <= since

    async def _triage_now(self, ticket: Ticket, job: Job, began: float) -> None:
        evidence = await self._triage.investigate(ticket, str(ticket.id))
        # Zendesk is about to be needed for the note. Waiting for it spares the ticket a partial note and a second one.
        missed = [each for each in evidence.problems if each.server == "zendesk"]
        if missed and job.failures < TRIES_FOR_WHOLE_REPORT:
            raise CallFailed("zendesk", "unavailable", missed[0].message)
        report = await self._triage.conclude(evidence, began)
        log_outcome(report)
        self._show(report)
        if self._triage.apply and (incident := evidence.incident):
            # A burst's first tickets came before it could be told, and their priority is still to be raised.
            level = PRIORITIES.index(incident_priority(incident))
            for earlier in await self._store.reopen_for_incident(incident.tickets, level, found_on=ticket.id):
                await self._queue.add(Job(earlier))
        await self._store.finish(ticket.id, job.id)

    async def _failed(self, job: Job, cause: str, *, is_final: bool) -> None:
        """While the whole source is down, no ticket is to blame, and none is given up on."""
        if not await self._is_source_up():
            delay, failures = min(OUTAGE_RETRY_SECONDS, 2 ** min(job.tries + 1, 10)), job.failures
        elif job.failures < (1 if is_final else len(RETRY_SECONDS)):
            delay, failures = RETRY_SECONDS[job.failures], job.failures + 1
        else:
            await self.set_aside(job, cause)
            return
        log.warning("will_retry", message=f"{cause} Trying again in {delay} s.")
        await self._queue.add(replace(job, tries=job.tries + 1, failures=failures), delay)

    async def _is_source_up(self) -> bool:
        async with self._probe_lock:
            if time.monotonic() - self._probed_at > PROBE_KEPT_SECONDS:
                try:
                    await self._triage.servers.call(SearchTickets(query="status:new", limit=1))
                    self._was_up = True
                except CallFailed:
                    self._was_up = False
                self._probed_at = time.monotonic()
        return self._was_up
