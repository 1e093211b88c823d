"""Routes by an account's solved tickets, which are read a thousand at a time and kept on disk as hashed words."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from servers.common.concurrency import unblocking
from servers.common.deadline import holding, still_working
from servers.common.errors import SourceError
from servers.common.text.terms import terms
from servers.zendesk.backends.rest.search import PAGES_A_SEARCH, ZendeskSearch
from servers.zendesk.backends.rest.solved_history import SolvedHistory
from servers.zendesk.backends.rest.tickets import PAGE_SIZE, TicketFetcher, description_of
from servers.zendesk.precedent.features import SolvedTicket, features_of
from servers.zendesk.precedent.router import MOST_TICKETS, Router, teaches_routing
from servers.zendesk.query import IS_SOLVED, SearchFilter, TicketQuery
from servers.zendesk.records import TicketRecord
from servers.zendesk.schema import LearntGroup
from servers.zendesk.thread.reading import read

REFRESH_SECONDS = 600
RETRY_SECONDS = 60
ROUTED_A_REFRESH = 100  # while older tickets remain to be read, which thus costs a tenth of a request a ticket


class AccountRouting:
    def __init__(self, search: ZendeskSearch, tickets: TicketFetcher, cache_file: Path | None) -> None:
        self._search = search
        self._tickets = tickets
        self._cache_file = cache_file
        self._history: SolvedHistory | None = None
        self._router = Router()
        self._names: dict[int, str] = {}
        self._failure: SourceError | None = None
        self._refresh_at = 0.0
        self._routed = 0
        self._lock = asyncio.Lock()

    async def route(self, ticket_id: int, subject: str, text: str) -> LearntGroup | None:
        """If Zendesk fails, what was learnt before is used. Raises SourceError if that is nothing."""
        async with holding(self._lock):
            history = self._history = self._history or SolvedHistory.load(self._cache_file)
            wants_older = history.lacks_older and not self._failure and self._routed >= ROUTED_A_REFRESH
            if wants_older or time.monotonic() >= self._refresh_at:
                await self._refresh(history)
            self._routed += 1
            if self._failure and not history.tickets:
                raise SourceError(self._failure.kind, str(self._failure))
            return self._router.route(ticket_id, subject, text, self._names)

    async def _refresh(self, history: SolvedHistory) -> None:
        self._failure = None
        try:
            await self._read_more(history)
            self._names = await self._tickets.groups() if history.tickets else {}
        except SourceError as error:
            self._failure = error
        if history.tickets:
            await asyncio.to_thread(history.save, self._cache_file)
        # A group that Zendesk no longer lists has been deleted, and can take no ticket.
        solved = {n: each for n, each in history.tickets.items() if not self._names or each.group_id in self._names}
        await unblocking(partial(self._router.keep_up, solved), small=not solved)
        self._refresh_at = time.monotonic() + (RETRY_SECONDS if self._failure else REFRESH_SECONDS)
        self._routed = 0

    async def _read_more(self, history: SolvedHistory) -> None:
        """The tickets that were solved since the last time and then, with the pages that are left, older ones."""
        pages = PAGES_A_SEARCH
        if history.read_from and history.read_to:
            changed = SearchFilter("updated", ">", history.read_to, negated=False)
            records, _ = await self._search.listed_pages(TicketQuery([IS_SOLVED, changed]), pages)
            history.add(await _as_solved(records), records, are_oldest=False)
            pages -= len(records) // PAGE_SIZE + 1
        if history.lacks_older and pages > 0:
            older = [SearchFilter("created", "<", history.read_from, negated=False)] if history.read_from else []
            records, more = await self._search.listed_pages(TicketQuery([IS_SOLVED, *older]), pages)
            history.add(await _as_solved(records), records, are_oldest=True)
            # An account that never sets a group has nothing to learn from, however far back it is read.
            history.lacks_older = more and 0 < len(history.tickets) < MOST_TICKETS


async def _as_solved(records: Sequence[TicketRecord]) -> list[SolvedTicket]:
    """Redacted first, so that a route cannot be used to guess what redaction removes."""

    def as_solved(record: TicketRecord) -> SolvedTicket:
        ticket = record.ticket
        text = read(replace(record, comments=[description_of(ticket)])).candidate()
        still_working()
        return SolvedTicket(ticket.id, ticket.group_id or 0, features_of(terms(text.subject), terms(text.text)))

    useful = [record for record in records if teaches_routing(record.ticket)]
    return await unblocking(lambda: list(map(as_solved, useful)), small=not useful)
