"""`triage`: several tickets at once, their reports printed in the order given."""

import asyncio
from argparse import Namespace
from collections import deque
from collections.abc import Callable, Sequence

import structlog

from agent.cli.output import batch_printer, progress_bar
from agent.cli.setup import settings_from, triage_from
from agent.connect.failure import CallFailed
from agent.connect.servers import Servers
from agent.process import Exit, Process
from agent.report.schema import Report
from agent.ticket_ref import TicketNumber, TicketRef
from agent.ticket_search import find_tickets
from agent.triage import Triage
from servers.common.errors import ConfigError
from servers.zendesk.schema import MOST_SEARCH_HITS

log = structlog.get_logger()


async def execute(options: Namespace, process: Process) -> Exit:
    refs: list[TicketRef] = options.tickets
    async with triage_from(options, process, settings_from(options, process)) as triage:
        outcomes = set()
        try:
            refs += await _search(options.query, triage.servers, refs) if options.query else []
        except CallFailed as failure:
            if failure.kind == "invalid":
                raise ConfigError(f"--query: {failure}") from None
            log.error("search_failed", message=str(failure))
            outcomes.add(Exit.FAILED)

        # With --post the terminal is needed for the question.
        with (
            batch_printer(options.format, process) as show,
            progress_bar(process, len(refs), wanted=not options.post) as advance,
        ):

            def finish(report: Report) -> None:
                outcomes.add(_outcome(report))
                show(report)
                advance()

            await _in_order(triage, refs, options.concurrency, finish)
    return Exit.worst(outcomes)


async def _search(query: str, servers: Servers, named: Sequence[TicketRef]) -> list[TicketRef]:
    hits = await find_tickets(query, servers, MOST_SEARCH_HITS)
    found = [hit.id for hit in hits.tickets]
    if hits.more:
        log.warning("search_cut", message=f"Only the first {len(found)} tickets are triaged. Narrow --query.")
    elif not found:
        log.warning("search_empty", message="No ticket matches --query.")
    already = {ref.id for ref in named if isinstance(ref, TicketNumber)}
    return [TicketNumber(each) for each in found if each not in already]


async def _in_order(triage: Triage, refs: Sequence[TicketRef], at_once: int, finish: Callable[[Report], None]) -> None:
    slots = asyncio.Semaphore(at_once)

    async def one(ref: TicketRef) -> Report:
        async with slots:
            return await triage(ref)

    async with asyncio.TaskGroup() as group:
        waiting = deque(group.create_task(one(ref)) for ref in refs)
        while waiting:
            finish(await waiting.popleft())


def _outcome(report: Report) -> Exit:
    if report.status == "failed" or report.note in ("failed", "declined"):
        return Exit.FAILED
    return Exit.PARTIAL if report.status == "partial" else Exit.OK
