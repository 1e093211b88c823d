"""Step: find other tickets about the same fault, and what the team did with such tickets."""

from agent.investigate.evidence import Evidence
from agent.investigate.investigation import Investigation
from servers.common.text.signature import signature
from servers.zendesk.schema import FILE_TICKET_ID, Precedent, SearchTickets, TicketHit

MOST_SIMILAR = 10
LONGEST_LIKE = 6000


async def find_similar(investigation: Investigation) -> None:
    evidence = investigation.evidence
    if not investigation.servers.has("zendesk"):
        return
    ticket = evidence.ticket
    refs = [*(issue.short_id for issue in evidence.issues or []), *ticket.sentry_refs]
    like = "\n".join([*signature(evidence.errors[: max(1, len(ticket.errors))], refs), evidence.report_text])
    search = SearchTickets(
        query=ticket.subject,
        like=like[:LONGEST_LIKE],
        around=ticket.created_at,
        precedent_for=ticket.id,
        limit=MOST_SIMILAR + 1,
    )
    found = await investigation.call(search)
    if found is None:
        return
    evidence.similar = [hit for hit in found.tickets if not _is_same_ticket(evidence, hit)][:MOST_SIMILAR]
    evidence.precedent = found.precedent or Precedent()


def cite_similar(evidence: Evidence) -> None:
    """Apart from the search, which overlaps other steps, so that citations are numbered the same on every run."""
    for place, hit in enumerate(evidence.similar or []):
        if hit.strong or place == 0:
            evidence.cite(SearchTickets, f"#{hit.id} ({hit.status}, {hit.score:.2f}): {hit.subject}", "similar_tickets")
    evidence.gaps += evidence.precedent.gaps


def _is_same_ticket(evidence: Evidence, hit: TicketHit) -> bool:
    ticket = evidence.ticket
    if ticket.id == FILE_TICKET_ID:  # a file may be an export of a ticket that the source also holds
        return ticket.created_at is not None and (hit.subject, hit.created_at) == (ticket.subject, ticket.created_at)
    return hit.id == ticket.id
