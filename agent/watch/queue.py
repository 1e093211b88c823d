"""The queue of tickets to look at, on DBOS. A job that was accepted runs, whatever happens to this process."""

import asyncio
import contextvars
import logging
import secrets
import time
from collections.abc import AsyncIterator, Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

import structlog
from dbos import DBOS, DBOSPortableJSONSerializer, SetEnqueueOptions, SetWorkflowID, WorkflowStatus

from agent.watch.database import VERSION, QueueDatabase

DEQUEUE_SECONDS = 0.5  # for jobs that another worker queued; our own wake the queue at once
HEARTBEAT_SECONDS = 5
DEAD_AFTER_SECONDS = 20
MOST_RECOVERIES = 10  # a job that is cut off this often may be what kills the process
FINISH_SECONDS = 120  # on a stop, for the jobs under way. Those that take longer run again later
KEPT_AFTER_END = timedelta(minutes=1)
DELETED_AT_ONCE = 1000

_WAITING = ["ENQUEUED", "DELAYED", "PENDING"]
_CRASHED = ["ERROR", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]

log = structlog.get_logger()


@dataclass(frozen=True)
class Job:
    """A reason to read one ticket. Its tries share its id."""

    ticket_id: int
    is_listed: bool = False  # the search found it, so it matches
    id: str = field(default_factory=lambda: secrets.token_hex(12))
    queued_at: float = field(default_factory=time.time)
    tries: int = 0
    failures: int = 0  # tries that failed while the ticket source was up


class JobQueue:
    """DBOS keeps global state, so a process has one of these at a time."""

    def __init__(self, database: QueueDatabase, name: str) -> None:
        self._database = database
        self._name = name
        self._worker = secrets.token_hex(8)
        self._is_running = False

    @asynccontextmanager
    async def running(self, handle: Callable[[Job], Coroutine[Any, Any, None]], at_once: int) -> AsyncIterator[None]:
        context, loop = contextvars.copy_context(), asyncio.get_running_loop()
        logging.getLogger("dbos").handlers = [_DbosLogs(context)]
        DBOS(
            config={
                "name": "ticket-triage-agent",
                "system_database_url": self._database.url.render_as_string(hide_password=False),
                "application_version": f"queue-{VERSION}",  # a job is recovered only under the version that queued it
                "executor_id": self._worker,
                "serializer": DBOSPortableJSONSerializer(),
                "log_level": "WARNING",
            }
        )

        @DBOS.workflow(name="look_at_ticket", max_recovery_attempts=MOST_RECOVERIES)
        async def workflow(job: dict[str, Any]) -> None:
            # A job is safe to repeat from its start, so it has no steps, and runs in the command's own context.
            await asyncio.create_task(handle(Job(**job)), context=context.copy())
            loop.call_later(0.02, self._wake)  # by then its place is free

        self._workflow = workflow
        try:
            await self._record_heartbeat()
            DBOS.listen_queues([self._name])
            DBOS.launch()
            await DBOS.register_queue_async(
                self._name, worker_concurrency=at_once, polling_interval_sec=DEQUEUE_SECONDS
            )
            self._is_running = True
            yield
        finally:
            self._is_running = False
            await asyncio.to_thread(DBOS.destroy, destroy_registry=True, workflow_completion_timeout_sec=FINISH_SECONDS)
            loop.set_default_executor(ThreadPoolExecutor())  # DBOS had put its own there, and has ended it

    async def add(self, job: Job, delay: float = 0) -> None:
        """Adding the same try of a job again does nothing."""
        with SetWorkflowID(f"{job.id}-{job.tries}"), SetEnqueueOptions(delay_seconds=delay or None):
            await DBOS.enqueue_workflow_async(self._name, self._workflow, asdict(job))
        self._wake()

    async def waiting(self) -> list[Job]:
        """Those under way too."""
        return list(map(_job_of, await self._listed(_WAITING)))

    async def maintain(self) -> list[Job]:
        """Call it every HEARTBEAT_SECONDS. It returns the jobs that crashed for good since the last call."""
        await self._record_heartbeat()
        await self._take_over_from_dead_workers()
        crashed = await self._listed(_CRASHED)
        before = (datetime.now(UTC) - KEPT_AFTER_END).isoformat()
        ended = await self._listed(["SUCCESS"], completed_before=before, load_input=False, limit=DELETED_AT_ONCE)
        if crashed or ended:
            await DBOS.delete_workflows_async([each.workflow_id for each in (*crashed, *ended)])
        return list(map(_job_of, crashed))

    async def _take_over_from_dead_workers(self) -> None:
        """DBOS itself resumes a job only when the same worker starts again."""
        running = {each.executor_id or "" for each in await self._listed(["PENDING"], load_input=False)}
        deadline = time.time() - DEAD_AFTER_SECONDS
        await self._database.execute("DELETE FROM triage_workers WHERE seen_at < :deadline", deadline=deadline)
        alive = {row["id"] for row in await self._database.execute("SELECT id FROM triage_workers")}
        if dead := running - alive - {self._worker}:
            recovered = await DBOS.recover_workflows_async(list(dead))
            log.info("jobs_recovered", jobs=len(recovered))

    async def _record_heartbeat(self) -> None:
        statement = "INSERT INTO triage_workers VALUES (:id, :now) ON CONFLICT (id) DO UPDATE SET seen_at = :now"
        await self._database.execute(statement, id=self._worker, now=time.time())

    async def _listed(self, statuses: list[str], **more: Any) -> list[WorkflowStatus]:
        return await DBOS.list_workflows_async(queue_name=self._name, status=statuses, load_output=False, **more)

    def _wake(self) -> None:
        if self._is_running:
            DBOS.wake_queue(self._name)


def _job_of(status: WorkflowStatus) -> Job:
    assert status.input
    return Job(**status.input["args"][0])


class _DbosLogs(logging.Handler):
    """DBOS logs from its own threads, which know nothing of where this command's log goes."""

    def __init__(self, context: contextvars.Context) -> None:
        super().__init__(logging.WARNING)
        self._context = context

    def emit(self, record: logging.LogRecord) -> None:
        self._context.copy().run(log.warning, "queue", message=record.getMessage().partition("\n")[0])
