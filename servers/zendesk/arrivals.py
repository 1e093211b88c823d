"""Tickets as they arrived, a page at a time, for telling a burst from the usual flow. Both back ends use this."""

from servers.zendesk.schema import Arrival
from servers.zendesk.similar import ComparedTicket

LONGEST_OPENING = 800


def arrival(ticket: ComparedTicket, organization_id: int | None, requester_id: int | None) -> Arrival:
    return Arrival(
        id=ticket.id,
        created_at=ticket.created_at,
        subject=ticket.subject,
        text=ticket.text[:LONGEST_OPENING],
        organization_id=organization_id,
        requester_id=requester_id,
    )
