"""The ticket source's pages of arrivals, each ticket profiled once. Keeping them saves work, and changes no answer."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass
from weakref import WeakValueDictionary

from cachetools import LRUCache, TLRUCache

from agent.classify.model import WordingModel
from agent.incidents.traits import ProfiledTicket, profile
from servers.common.concurrency import unblocking
from servers.zendesk.schema import ARRIVALS_A_PAGE, Arrival, ArrivalsPage, SearchTickets, TicketHits

PAGES_KEPT = 48
FULL_PAGE_SECONDS = 300
OPEN_PAGE_SECONDS = 5  # tickets still arrive on it

AskSource = Callable[[SearchTickets], Awaitable[TicketHits]]


@dataclass(frozen=True, eq=False)
class ProfiledPage:
    number: int
    tickets: dict[int, ProfiledTicket]
    room: int


class ArrivalPages:
    def __init__(self, model: WordingModel) -> None:
        self._model = model
        self._pages: TLRUCache[int, ProfiledPage] = TLRUCache(
            PAGES_KEPT, lambda _, page, now: now + (OPEN_PAGE_SECONDS if page.room else FULL_PAGE_SECONDS)
        )
        self._profiles: LRUCache[str, ProfiledTicket] = LRUCache(4 * ARRIVALS_A_PAGE)  # for a page that is read again
        self._locks: WeakValueDictionary[Hashable, asyncio.Lock] = WeakValueDictionary()

    async def holding(self, ticket_id: int, ask: AskSource) -> ProfiledPage:
        """The ticket's own page."""
        # Its number is not known yet, but close tickets are likely to share it.
        async with self._locks.setdefault(("near", (ticket_id - 1) // ARRIVALS_A_PAGE), asyncio.Lock()):
            kept = self._kept()
            if page := next((each for each in kept if ticket_id in each.tickets), None):
                return page
            page = await self._read(SearchTickets(query="", near=ticket_id), ask)
            for each in kept:
                if each.room and each.number < page.number:  # it has filled up since
                    self._pages.pop(each.number, None)
            return page

    async def numbered(self, number: int, ticket_id: int, own: ProfiledPage, ask: AskSource) -> ProfiledPage:
        """Any page, which the source finds by its distance from a ticket's `own`."""
        async with self._locks.setdefault(number, asyncio.Lock()):
            call = SearchTickets(query="", near=ticket_id, shift=number - own.number)
            return self._pages.get(number) or await self._read(call, ask)

    def _kept(self) -> list[ProfiledPage]:
        return [page for number in list(self._pages) if (page := self._pages.get(number))]

    async def _read(self, call: SearchTickets, ask: AskSource) -> ProfiledPage:
        listed = (await ask(call)).arrivals or ArrivalsPage(number=0)
        arrivals = {each.to_json(): each for each in listed.tickets}
        known = {key: self._profiles[key] for key in arrivals if key in self._profiles}
        new = {key: each for key, each in arrivals.items() if key not in known}
        known |= await unblocking(lambda: self._profiled(new), small=len(new) <= ARRIVALS_A_PAGE // 10)
        self._profiles.update(known)
        page = ProfiledPage(listed.number, {each.id: each for each in known.values()}, listed.room)
        self._pages[page.number] = page
        return page

    def _profiled(self, arrivals: dict[str, Arrival]) -> dict[str, ProfiledTicket]:
        return {key: profile(each, self._model) for key, each in arrivals.items()}
