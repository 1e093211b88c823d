"""`ask`: a free-form request, answered by a model with citations, or refused."""

import asyncio
from argparse import Namespace
from contextlib import AsyncExitStack
from dataclasses import replace
from functools import partial

import structlog

from agent.classify.model import configured_model
from agent.cli.output import progress_bar
from agent.cli.setup import check_revs, configs_from, model_from, require_ticket_source, settings_from
from agent.connect.failure import CallFailed
from agent.connect.servers import Servers, connect
from agent.model.overview import FoundTicket
from agent.process import Exit, Process
from agent.report.answer import Answer
from agent.report.markdown import fenced
from agent.report.schema import Problem
from agent.ticket_ref import TicketFile, TicketNumber
from agent.ticket_search import find_tickets
from agent.triage import Triage
from servers.common.concurrency import together
from servers.common.errors import ConfigError, SourceError
from servers.zendesk.schema import FILE_TICKET_ID, GetTicket, TicketHit

MOST_FOUND = 200  # their lines take about 12,000 tokens a turn
AT_ONCE = 8

log = structlog.get_logger()


async def execute(options: Namespace, process: Process) -> Exit:
    answer = await _answer(options, process)
    if options.format == "json":
        text = answer.model_dump_json()
    else:
        text = fenced(answer.as_text()) if options.format == "markdown" else answer.as_text()
    print(text, file=process.stdout, flush=True)
    return answer.exit


async def _answer(options: Namespace, process: Process) -> Answer:
    async with AsyncExitStack() as stack:
        if not (model := await stack.enter_async_context(model_from(options, process))):
            raise ConfigError("ask needs a model. Pass --model anthropic or --model openai, or set TRIAGE_MODEL.")
        servers = await stack.enter_async_context(
            connect(settings_from(options, process), configs_from(options, process))
        )
        await check_revs(options.rev, servers)
        for ref in options.tickets:
            try:
                if isinstance(ref, TicketFile):
                    servers = await stack.enter_async_context(servers.with_ticket_file(ref.label, ref.read()))
                    continue
                require_ticket_source(servers)
                if ref.host:  # the model is given numbers, so another account's URL has to be turned away here
                    await servers.call(GetTicket(ticket_id=ref.id, host=ref.host))
            except (CallFailed, SourceError) as error:
                log.error("problem", server="zendesk", message=str(error))
                problem = Problem(server="zendesk", message=str(error))
                return Answer(status="failed", unreadable=[ref.label], problems=[problem])
        ids = [ref.id if isinstance(ref, TicketNumber) else FILE_TICKET_ID for ref in options.tickets]
        search = None if options.query is None else partial(_triage_found, options, servers, process)
        try:
            return await model.ask(options.prompt, ids, servers, options.rev, search)
        except CallFailed as failure:
            if failure.kind == "invalid":
                raise ConfigError(f"--query: {failure}") from None
            log.error("search_failed", message=str(failure))
            return Answer(status="failed", problems=[Problem(server="zendesk", message=str(failure))])


async def _triage_found(options: Namespace, servers: Servers, process: Process) -> list[FoundTicket]:
    """The rules' report on each ticket that --query finds. Raises CallFailed if the search fails."""
    require_ticket_source(servers)
    hits = await find_tickets(options.query, servers, MOST_FOUND)
    if hits.more:
        raise ConfigError(f"--query finds more than {MOST_FOUND} tickets. Narrow it, as with created>2026-12-01.")
    triage = Triage(
        servers=replace(servers, ticket_file=None),
        process=process,
        revs=options.rev,
        wording_model=configured_model(servers.settings),
    )
    slots = asyncio.Semaphore(AT_ONCE)
    with progress_bar(process, len(hits.tickets), wanted=True) as advance:

        async def one(hit: TicketHit) -> FoundTicket:
            async with slots:
                report = await triage(TicketNumber(hit.id))
            advance()
            return FoundTicket(hit, report)

        return await together(*map(one, hits.tickets))
