"""`triage`: several tickets at once, their reports printed in the order given."""

import asyncio
from argparse import Namespace
from collections import deque
from collections.abc import Callable, Sequence

import structlog

from agent.classify.model import configured_model
from agent.cli.output import batch_printer, progress_bar
from agent.cli.setup import check_revs, configs_from, model_from, require_ticket_source, settings_from, team_from
from agent.connect.failure import CallFailed
from agent.connect.servers import Servers, connect
from agent.process import Exit, Process
from agent.report.schema import Report
from agent.ticket_ref import TicketNumber, TicketRef
from agent.ticket_search import find_tickets
from agent.triage import Triage
from servers.common.errors import ConfigError

MOST_FOUND = 1000  # as many as Zendesk's search gives

log = structlog.get_logger()


async def execute(options: Namespace, process: Process) -> Exit:
    refs: list[TicketRef] = options.tickets
    team = team_from(options, process)
    wording_model = configured_model(settings_from(options, process))
    async with (
        model_from(options, process) as model,
        connect(settings_from(options, process), configs_from(options, process), with_extras=bool(model)) as servers,
    ):
        if options.query or any(isinstance(ref, TicketNumber) for ref in refs):
            require_ticket_source(servers)
        await check_revs(options.rev, servers)
        outcomes = set()
        try:
            refs += await _search(options.query, servers, refs) if options.query else []
        except CallFailed as failure:
            if failure.kind == "invalid":
                raise ConfigError(f"--query: {failure}") from None
            log.error("search_failed", message=str(failure))
            outcomes.add(Exit.FAILED)

        triage = Triage(
            servers=servers,
            process=process,
            revs=options.rev,
            model=model,
            team=team,
            wording_model=wording_model,
            post=options.post,
            apply=options.apply,
            transcripts=options.transcript,
        )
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
    hits = await find_tickets(query, servers, MOST_FOUND)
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
