"""Every ticket that a --query finds."""

from agent.connect.servers import Servers
from servers.zendesk.schema import SEARCH_PAGE, SearchTickets, TicketHit, TicketHits


async def find_tickets(query: str, servers: Servers, most: int) -> TicketHits:
    """`more` is set if there are more than `most`. Raises CallFailed."""
    found: dict[int, TicketHit] = {}
    for page in range(1, most // SEARCH_PAGE + 1):
        hits = await servers.call(SearchTickets(query=query, limit=SEARCH_PAGE, page=page))
        found |= {hit.id: hit for hit in hits.tickets}
        if not hits.more or (page > 1 and not hits.tickets):
            break
    return TicketHits(tickets=list(found.values()), more=hits.more)
