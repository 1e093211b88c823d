"""Step: find the burst of tickets that this one is part of. Nothing that another customer wrote is kept."""

from agent.connect.failure import CallFailed
from agent.incidents.finder import IncidentFinder
from agent.incidents.traits import SEVERE
from agent.investigate.evidence import Evidence, FoundIncident
from agent.investigate.investigation import Investigation
from servers.zendesk.schema import FILE_TICKET_ID, Arrival, SearchTickets, TicketHits


async def find_incident(investigation: Investigation, finder: IncidentFinder) -> None:
    evidence = investigation.evidence
    ticket = evidence.ticket
    if ticket.id == FILE_TICKET_ID or not ticket.created_at:
        return
    opening = Arrival(id=ticket.id, subject=ticket.subject, text="".join(each.text for each in ticket.comments[:1]))
    if evidence.kind != "bug" and not finder.reads_as_fault(opening):
        return

    async def ask(call: SearchTickets) -> TicketHits:
        evidence.tool_calls += 1
        return await investigation.servers.call(call)

    try:
        burst = await finder.burst_of(ticket.id, ask)
    except CallFailed as failure:
        if failure.kind == "unavailable":
            investigation.record(failure)
        else:  # an older server, for example, which will never answer
            evidence.gaps.append(f"No incident was looked for, as the tickets around this one were refused: {failure}")
        return
    if burst:
        evidence.incident = FoundIncident(
            tickets=[each.id for each in burst.tickets],
            customers=len(burst.customers),
            severe_customers=burst.customers_with(SEVERE),
            minutes=max(1, round(burst.tickets[-1].minute - burst.tickets[0].minute)),
            about="the same error" if burst.trait.kind == "error" else burst.trait.name,
        )


def cite_incident(evidence: Evidence) -> None:
    """Apart from the search, which overlaps other steps, so that citations are numbered the same on every run."""
    if incident := evidence.incident:
        evidence.cite(SearchTickets, f"{incident}, from #{incident.tickets[0]}", "incident", "priority")
