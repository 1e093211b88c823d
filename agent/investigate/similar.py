"""Step: find other tickets about the same fault."""

from agent.investigate.evidence import Evidence
from agent.investigate.inquiry import Inquiry
from servers.zendesk.schema import FILE_TICKET_ID, SearchTickets, TicketHit

MOST_SIMILAR = 10
LONGEST_LIKE = 6000


async def find_similar(inquiry: Inquiry) -> None:
    evidence = inquiry.evidence
    if not inquiry.servers.has("zendesk"):
        return
    like = "\n".join([*_signature(evidence), evidence.account])[:LONGEST_LIKE]
    found = await inquiry.ask(SearchTickets(query=evidence.ticket.subject, like=like, limit=MOST_SIMILAR + 1))
    if found is None:
        return
    evidence.similar = [hit for hit in found.tickets if not _is_same_ticket(evidence, hit)][:MOST_SIMILAR]
    for place, hit in enumerate(evidence.similar):
        if hit.strong or place == 0:
            evidence.cite(SearchTickets, f"#{hit.id} ({hit.status}, {hit.score:.2f}): {hit.subject}", "similar_tickets")


def _signature(evidence: Evidence) -> list[str]:
    headlines = [each.headline[:200] for error in evidence.errors[:1] for each in error.chain()]
    return [*headlines, *evidence.ticket.sentry_refs]


def _is_same_ticket(evidence: Evidence, hit: TicketHit) -> bool:
    ticket = evidence.ticket
    if ticket.id == FILE_TICKET_ID:  # a file may be an export of a ticket that the source also holds
        return ticket.created_at is not None and (hit.subject, hit.created_at) == (ticket.subject, ticket.created_at)
    return hit.id == ticket.id
