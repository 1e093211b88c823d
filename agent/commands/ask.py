"""`ask`: a free-form request, answered by a model with citations, or refused."""

from argparse import Namespace

from agent.commands.setup import check_revs, configs_from, model_from, require_ticket_source, settings_from
from agent.connect.failure import CallFailed
from agent.connect.servers import Servers, connect
from agent.process import Exit, Process
from agent.report.markdown import inert
from agent.ticket_ref import TicketNumber, parse_ticket
from servers.errors import ConfigError
from servers.zendesk.schema import GetTicket


async def execute(options: Namespace, process: Process) -> Exit:
    if not options.prompt.strip():
        raise ConfigError('The prompt is empty. Try: python -m agent ask "Why does ticket 1042 fail?"')
    async with model_from(options, process) as model:
        if model is None:
            raise ConfigError("ask needs a model. Pass --model anthropic or --model openai, or set TRIAGE_MODEL.")
        async with connect(settings_from(options, process), configs_from(options, process)) as servers:
            await check_revs(options.rev, servers)
            ids = [await _ticket_id(argument, servers, process) for argument in options.ticket]
            answer = await model.ask(options.prompt, ids, servers)
    text = answer.model_dump_json() if options.format == "json" else answer.as_text()
    print(text, file=process.stdout, flush=True)
    return answer.exit
