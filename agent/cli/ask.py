"""`ask`: a free-form request, answered by a model with citations, or refused."""

from argparse import Namespace
from contextlib import AsyncExitStack

import structlog

from agent.cli.setup import check_revs, configs_from, model_from, require_ticket_source, settings_from
from agent.connect.failure import CallFailed
from agent.connect.servers import connect
from agent.process import Exit, Process
from agent.report.answer import Answer
from agent.report.markdown import fenced
from agent.report.schema import Problem
from agent.ticket_ref import TicketFile, TicketNumber
from servers.common.errors import ConfigError, SourceError
from servers.zendesk.schema import FILE_TICKET_ID, GetTicket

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
        return await model.ask(options.prompt, ids, servers, revs=options.rev)
