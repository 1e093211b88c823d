"""`--post`: the only write. Code builds the note from the report, and code chooses its ticket."""

import asyncio
import threading
from concurrent.futures import Future
from weakref import WeakKeyDictionary

from agent.connect.failure import CallFailed
from agent.connect.servers import Servers
from agent.investigate.evidence import Evidence
from agent.process import Process
from agent.report.schema import Report
from agent.report.text import Screen, as_text
from servers.zendesk.schema import AddInternalNote

UNWRAPPED = 10_000  # Zendesk wraps to its own pane, and the draft should be copied without line breaks

_prompts: WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Lock] = WeakKeyDictionary()


async def post(report: Report, evidence: Evidence, servers: Servers, process: Process) -> Report:
    """Sets `note`. The server makes the text inert, and decides whether the ticket has this note already."""
    ticket, text = evidence.ticket, as_text(report, Screen(width=UNWRAPPED))
    if process.stdin.isatty() and process.stderr.isatty() and not await approved(text, ticket.id, process):
        return report.model_copy(update={"note": "declined"})
    call = AddInternalNote(
        ticket_id=ticket.id, note=text, last_comment_id=ticket.last_comment_id, partial=report.status != "complete"
    )
    try:
        outcome = await servers.call(call)
    except CallFailed as failure:
        failed = report.with_problem(failure.server, f"The note was not posted. {failure}")
        return failed.model_copy(update={"note": "failed"})
    return report.model_copy(update={"note": "posted" if outcome.posted else "already_posted"})


async def approved(text: str, ticket_id: int, process: Process) -> bool:
    async with _prompts.setdefault(asyncio.get_running_loop(), asyncio.Lock()):
        process.stderr.write(f"\n{text}\n\nPost this as a private note on ticket {ticket_id}? [y/N] ")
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
