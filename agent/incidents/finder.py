"""Finds one ticket's burst, reading no more pages of arrivals than decide it."""

from dataclasses import dataclass

from agent.classify.model import WordingModel
from agent.incidents.bursts import WINDOW_MINUTES, WINDOW_TICKETS, Burst, find_bursts
from agent.incidents.chance import USUAL_TICKETS
from agent.incidents.pages import ArrivalPages, AskSource, ProfiledPage
from agent.incidents.traits import SEVERE, ProfiledTicket, arrival_order, profile
from servers.common.cache import Memo
from servers.common.concurrency import together, unblocking
from servers.zendesk.schema import ARRIVALS_A_PAGE, Arrival

HISTORY_PAGES = (USUAL_TICKETS + WINDOW_TICKETS) // ARRIVALS_A_PAGE  # what a burst's start depends on
FARTHEST_PAGE = 20  # from the ticket's own, either way
NEARLY_FULL = 20  # a page with so little room may be followed by another, since its last tickets may be deleted
RESULTS_KEPT = 8
FAINTLY_ALIKE = 0.04  # a ticket that is close to a burst is at least this close to some of its tickets


class IncidentFinder:
    def __init__(self, model: WordingModel) -> None:
        self._model = model
        self._pages = ArrivalPages(model)
        self._bursts = Memo[dict[int, Burst]](RESULTS_KEPT)

    def reads_as_fault(self, ticket: Arrival) -> bool:
        """No other ticket can be in a burst, so no other needs a request."""
        return profile(ticket, self._model).is_fault

    async def burst_of(self, ticket_id: int, ask: AskSource) -> Burst | None:
        own = await self._pages.holding(ticket_id, ask)
        ticket = own.tickets.get(ticket_id)
        if not ticket or not ticket.is_fault:
            return None
        around = _PagesAround(ticket, own, self._pages, ask, {own.number: own})
        # The two tickets before the last of a fading burst may each be a window apart.
        earlier = ticket.minute - min(each.minute for each in own.tickets.values()) <= 2 * WINDOW_MINUTES
        await around.read(own.number - earlier, own.number + _may_continue(own, ticket))
        if not (alike := _alike(ticket, around.pages)):
            return None

        # Reads on, in both directions, until the pages hold the whole burst and all that its start depends on.
        oldest, newest = min([ticket, *alike], key=arrival_order), ticket
        while True:
            last = around.pages[-1]
            first_wanted = around.page_of(oldest).number - HISTORY_PAGES
            has_grown = await around.read(first_wanted, last.number + _may_continue(last, newest))
            if not (burst := (await self._found_in(around.pages)).get(ticket_id)):
                return None
            if not has_grown and (oldest, newest) == (burst.tickets[0], burst.tickets[-1]):
                return burst
            oldest, newest = burst.tickets[0], burst.tickets[-1]

    async def _found_in(self, pages: list[ProfiledPage]) -> dict[int, Burst]:
        def find() -> dict[int, Burst]:
            tickets = {number: ticket for page in pages for number, ticket in page.tickets.items()}
            return find_bursts(sorted(tickets.values(), key=arrival_order))

        return await self._bursts.get(tuple(pages), lambda: unblocking(find, small=len(pages) == 1))


@dataclass
class _PagesAround:
    """The pages that one triage has read. It keeps them, so that none changes under it."""

    ticket: ProfiledTicket
    own: ProfiledPage
    source: ArrivalPages
    ask: AskSource
    by_number: dict[int, ProfiledPage]

    @property
    def pages(self) -> list[ProfiledPage]:
        return [page for _, page in sorted(self.by_number.items())]

    def page_of(self, ticket: ProfiledTicket) -> ProfiledPage:
        return next(page for page in self.pages if ticket.id in page.tickets)

    async def read(self, first: int, last: int) -> bool:
        """Those that are still missing. True if there were any."""
        first, last = max(first, self.own.number - FARTHEST_PAGE, 0), min(last, self.own.number + FARTHEST_PAGE)
        missing = [number for number in range(first, last + 1) if number not in self.by_number]
        pages = await together(*(self.source.numbered(each, self.ticket.id, self.own, self.ask) for each in missing))
        self.by_number.update(zip(missing, pages, strict=True))
        return bool(missing)


def _may_continue(page: ProfiledPage, ticket: ProfiledTicket) -> bool:
    """Whether the next page may hold a ticket within the window after this one."""
    ends = max((each.minute for each in page.tickets.values()), default=None)
    return ends is not None and page.room < NEARLY_FULL and ends - ticket.minute <= WINDOW_MINUTES


def _alike(ticket: ProfiledTicket, pages: list[ProfiledPage]) -> list[ProfiledTicket]:
    """The tickets close in time that share a trait or some meaning with it, if two other customers do."""
    others = [
        each
        for page in pages
        for each in page.tickets.values()
        if -2 * WINDOW_MINUTES <= each.minute - ticket.minute <= WINDOW_MINUTES and each.customer != ticket.customer
    ]
    groups = [[each for each in others if trait in each.traits] for trait in ticket.traits if trait != SEVERE]
    groups.append([each for each in others if each.is_fault and each.meaning @ ticket.meaning >= FAINTLY_ALIKE])
    return [each for group in groups if len({each.customer for each in group}) >= 2 for each in group]
