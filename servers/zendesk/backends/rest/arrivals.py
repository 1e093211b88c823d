"""Tickets in order of arrival. Zendesk numbers them so, and reading by number does not lag as search does."""

from cachetools import TTLCache

from servers.common.concurrency import unblocking
from servers.zendesk.arrivals import arrival
from servers.zendesk.backends.rest.client import ZendeskClient
from servers.zendesk.backends.rest.tickets import TicketFetcher, description_of, parsed, people_on, side_loaded_users
from servers.zendesk.records import RawTicket, TicketRecord, User
from servers.zendesk.schema import ARRIVALS_A_PAGE, Arrival, ArrivalsPage
from servers.zendesk.thread.reading import read

KEPT_TICKETS = 500
KEPT_SECONDS = 600


class ArrivalLister:
    def __init__(self, client: ZendeskClient, tickets: TicketFetcher) -> None:
        self._client = client
        self._tickets = tickets
        # The newest page is read again as each ticket arrives, and redacting it is most of the work.
        self._redacted: TTLCache[tuple[int, str], Arrival] = TTLCache(KEPT_TICKETS, KEPT_SECONDS)

    async def page(self, ticket_id: int, shift: int) -> ArrivalsPage:
        number = (ticket_id - 1) // ARRIVALS_A_PAGE + shift
        if number < 0:
            return ArrivalsPage(number=number)
        ids = range(number * ARRIVALS_A_PAGE + 1, (number + 1) * ARRIVALS_A_PAGE + 1)
        reply = await self._client.get("tickets/show_many", {"ids": ",".join(map(str, ids)), "include": "users"})
        listed = (parsed(RawTicket, each) for each in reply.get("tickets") or ())
        tickets = [each for each in listed if each.created_at and each.id in ids]
        known = {each.id: kept for each in tickets if (kept := self._redacted.get(_version(each)))}
        new = [each for each in tickets if each.id not in known]
        users = await self._tickets.users({user for each in new for user in each.user_ids()}, side_loaded_users(reply))
        known |= await unblocking(lambda: {each.id: _redacted(each, users) for each in new}, small=len(new) <= 1)
        self._redacted.update((_version(each), known[each.id]) for each in new)
        room = ids[-1] - max(known, default=ids[0] - 1)
        return ArrivalsPage(number=number, tickets=[known[each] for each in sorted(known)], room=room)


def _version(ticket: RawTicket) -> tuple[int, str]:
    return ticket.id, str(ticket.updated_at)


def _redacted(ticket: RawTicket, users: dict[int | None, User]) -> Arrival:
    record = TicketRecord(ticket, [description_of(ticket)], people_on(ticket, users))
    return arrival(read(record).candidate(), ticket.organization_id, ticket.requester_id)
