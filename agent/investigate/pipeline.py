"""The investigation, in order. Independent steps overlap, and a failed one is noted in the evidence."""

import asyncio
from collections.abc import Sequence

from agent.classify.model import WordingModel
from agent.connect.servers import Servers
from agent.incidents.finder import IncidentFinder
from agent.investigate.attachments import read_attachments
from agent.investigate.classification import classify
from agent.investigate.code import trace_fault
from agent.investigate.errors import collect_errors
from agent.investigate.evidence import Evidence
from agent.investigate.incident import cite_incident, find_incident
from agent.investigate.investigation import Investigation
from agent.investigate.sentry import match_issues
from agent.investigate.similar import cite_similar, find_similar
from servers.common.schema import ROLES
from servers.zendesk.schema import GetTicket, Ticket


async def investigate(
    ticket: Ticket,
    label: str,
    servers: Servers,
    revs: Sequence[str],
    wording_model: WordingModel,
    incidents: IncidentFinder,
) -> Evidence:
    evidence = Evidence(ticket, label, sources_off=[role for role in ROLES if not servers.has(role)], tool_calls=1)
    evidence.gaps += ticket.gaps
    opening = ticket.comments[0].text if ticket.comments else ""
    evidence.cite(GetTicket, f"{ticket.subject}: {opening}", "kind", "priority", "verdict", "flags")
    investigation = Investigation(servers, evidence)

    await read_attachments(investigation)
    collect_errors(evidence)
    async with asyncio.TaskGroup() as steps:
        sentry = steps.create_task(match_issues(investigation))
        if not evidence.errors:
            await sentry  # an event id alone says nothing to search tickets by, but the error behind it does
        steps.create_task(find_similar(investigation))
        await sentry
        classify(evidence, wording_model)
        steps.create_task(find_incident(investigation, incidents))
        await trace_fault(investigation, revs)
    cite_similar(evidence)
    cite_incident(evidence)
    return evidence
