"""`--post` and `--apply`: the only write. Code builds it from the report, and code chooses its ticket."""

import asyncio
import threading
from concurrent.futures import Future
from weakref import WeakKeyDictionary

import structlog

from agent.connect.failure import CallFailed
from agent.connect.servers import Servers
from agent.investigate.evidence import Evidence
from agent.note_findings import findings
from agent.process import Process
from agent.report.note import note_opening, note_sections
from agent.report.schema import Report
from agent.report.text import Screen, as_text
from servers.common.text.clean import visible
from servers.common.ticket_fields import WantedFields, described
from servers.zendesk.schema import AddInternalNote, RouteOutcome, RouteTicket

GRACE_SECONDS = 5  # after Ctrl-C, for a write under way to tell how it ended
UNCONFIRMED = "The note may or may not have been posted: check the ticket, or run again, which adds no second note."

log = structlog.get_logger()
_prompts: WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Lock] = WeakKeyDictionary()


class NotPosted(Exception):
    """The write failed, or may have. `report` says which."""

    def __init__(self, report: Report, failure: CallFailed) -> None:
        super().__init__(_what_is_known(failure))
        self.report = report.with_problem(failure.server, str(self)).model_copy(update={"note": "failed"})
        self.kind = failure.kind


def asks_first(process: Process, *, is_unattended: bool) -> bool:
    return not is_unattended and process.stdin.isatty() and process.stderr.isatty()


async def post(
    report: Report,
    evidence: Evidence,
    fields: WantedFields | None,
    servers: Servers,
    process: Process,
    *,
    is_unattended: bool,
) -> Report:
    """Sets `note`, and `applied` too if given `fields`. The server decides what is due. Raises NotPosted."""
    ticket = evidence.ticket
    note = AddInternalNote(
        ticket_id=ticket.id,
        note=note_opening(report),
        sections=note_sections(report),
        last_comment_id=ticket.last_comment_id,
        partial=report.status != "complete",
        once=is_unattended,  # a job that is run again after a crash may find more, such as an incident
        findings=findings(report, asks_to_close=evidence.asks_to_close),
    )
    call = RouteTicket(ticket_id=ticket.id, note=note, **fields.model_dump()) if fields else note
    if not asks_first(process, is_unattended=is_unattended):
        return await _write(call, report, servers, process)
    # Held through the write, so that what is said of it does not cut into the next question.
    async with _prompts.setdefault(asyncio.get_running_loop(), asyncio.Lock()):
        if not await approved(as_text(report, Screen()), ticket.id, process, with_fields=fields is not None):
            return report.model_copy(update={"note": "declined"})
        return await _write(call, report, servers, process)


async def _write(call: AddInternalNote | RouteTicket, report: Report, servers: Servers, process: Process) -> Report:
    write = asyncio.create_task(_logged_write(call, servers, process))
    try:
        outcome = await asyncio.shield(write)
    except CallFailed as failure:
        raise NotPosted(report, failure) from None
    except asyncio.CancelledError:
        await _finish_interrupted(write)
        raise
    report = report.model_copy(update={"note": "posted" if outcome.posted else "already_posted"})
    if isinstance(call, RouteTicket):
        report.applied, report.would_apply = outcome.applied, None
    return report.with_problem("zendesk", outcome.problem) if outcome.problem else report


async def _logged_write(call: AddInternalNote | RouteTicket, servers: Servers, process: Process) -> RouteOutcome:
    """Logs at once, since the report waits for its turn and may never be printed."""
    if isinstance(call, RouteTicket):
        outcome = await servers.call(call)
    else:
        outcome = RouteOutcome(posted=(await servers.call(call)).posted)
    log.info("note_posted" if outcome.posted else "note_already_there")
    if changes := ", ".join(described(outcome.applied)):
        log.info("fields_set", changes=changes)
    if process.stderr.isatty():  # a terminal's log shows only warnings
        if outcome.posted:
            print(f"Posted a private note on ticket {call.ticket_id}.", file=process.stderr, flush=True)
        if changes:
            print(visible(f"On ticket {call.ticket_id}, set {changes}."), file=process.stderr, flush=True)
    return outcome


async def _finish_interrupted(write: asyncio.Task[RouteOutcome]) -> None:
    try:
        await asyncio.wait_for(write, GRACE_SECONDS)
    except CallFailed as failure:
        log.error("note_failed", message=_what_is_known(failure))
    except (TimeoutError, asyncio.CancelledError):
        log.error("note_unconfirmed", message=UNCONFIRMED)


def _what_is_known(failure: CallFailed) -> str:
    if failure.kind == "exposed":
        return str(failure)
    if failure.kind == "unavailable":
        return f"{UNCONFIRMED} {failure}"
    return f"The note was not posted. {failure}"


async def approved(text: str, ticket_id: int, process: Process, *, with_fields: bool = False) -> bool:
    fields = ", and set its fields" if with_fields else ""
    process.stderr.write(f"\n{text}\n\nPost this as a private note on ticket {ticket_id}{fields}? [y/N] ")
    process.stderr.flush()
    return (await _typed_line(process)).strip().lower() in (b"y", b"yes")


async def _typed_line(process: Process) -> bytes:
    """A daemon thread reads, without the buffer and its lock, so that Ctrl-C need not wait for Enter."""
    line: Future[bytes] = Future()
    line.set_running_or_notify_cancel()

    def read() -> None:
        try:
            line.set_result(getattr(process.stdin, "raw", process.stdin).readline())
        except (OSError, ValueError):  # the terminal has gone, which is no approval
            line.set_result(b"")

    threading.Thread(target=read, daemon=True).start()
    return await asyncio.wrap_future(line)
