"""Which tickets a model may read. The set is fixed before any ticket's text is read, and nothing read widens it."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

from agent.connect.failure import CallFailed
from servers.common.schema import Call
from servers.common.text.terms import stem
from servers.zendesk.schema import (
    FILE_TICKET_ID,
    AttachmentDigest,
    GetTicket,
    ReadAttachment,
    SearchTickets,
    Ticket,
    TicketHit,
    TicketHits,
)

MOST_HITS = 25
HITS_FETCHED = 100
OWNERS_CHECKED = 10  # each costs a read of the ticket
LONGEST_LIKE = 6000
WITHHELD = "Another customer's ticket: only its id, subject and status may be shown."
SEARCH_NOTE = (
    "Other customers' tickets match by their subject only, so there may be more. "
    "Add organization:ID to search this customer's tickets whole, or page for the next results."
)

_NUMBER = r"[1-9]\d{0,17}\b(?![.,]\d)"
_NAMED = re.compile(
    rf"/(?:tickets|requests)/(?P<url>{_NUMBER})"
    rf"|\btickets?\s+(?:(?:ids?|numbers?|no\.?)\s*)?(?P<list>#?{_NUMBER}(?:\s*(?:,|,?\s*(?:and|or|&))\s*#?{_NUMBER})*)"
    rf"|\b(?:pr|mr|request|order|invoice|build|commit|line|step)\s*#\d+"
    rf"|(?<![\w&/])#(?P<hash>{_NUMBER})",
    re.IGNORECASE,
)
# What a query may say freely: a status, a date or an order, and the name (not the value) of a few other filters.
_OPEN_FILTER = re.compile(
    r"(?<!\S)-?(?:(?:status|order_by|sort|created|updated|solved)[:<>=]+[\w:-]+|type:ticket\b"
    r"|(?:subject|priority|tags?|type|ticket_type|organization|requester)[:<>=])",
    re.IGNORECASE,
)


def tickets_named(prompt: str) -> list[int]:
    """As #1042, "ticket 1042" or a URL. A bare number, as in "HTTP 500" or "order #77", opens nothing."""
    named = (match["url"] or match["list"] or match["hash"] or "" for match in _NAMED.finditer(prompt))
    return list(dict.fromkeys(int(number) for text in named for number in re.findall(r"\d+", text)))


def same_customer(one: Ticket, other: Ticket) -> bool:
    if FILE_TICKET_ID in (one.id, other.id):  # whoever wrote a file chose the ids in it
        return False
    if one.organization_id and other.organization_id:
        return one.organization_id == other.organization_id
    return bool(one.requester_id) and one.requester_id == other.requester_id


def may_read(ticket: Ticket, named: Sequence[Ticket]) -> bool:
    return any(ticket.id == each.id or same_customer(ticket, each) for each in named)


def shown_by_subject(hit: TicketHit, words: set[str]) -> bool:
    """True if the subject has every word. Other hits would let a model guess a body's text, a word at a time."""
    return words <= _words(hit.subject)


@dataclass(frozen=True)
class Scope:
    named: Sequence[Ticket]
    fetch: Callable[[Call[Any]], Awaitable[Any]]
    request: str = ""  # the operator's prompt; searching for its words is not guessing

    async def get_ticket(self, call: GetTicket) -> Ticket | TicketHits:
        ticket = await self._first_page(call.ticket_id)
        if not may_read(ticket, self.named):
            return TicketHits(tickets=[_summary(ticket)], more=WITHHELD)
        return ticket if call.page == 1 else await self.fetch(call)

    async def read_attachment(self, call: ReadAttachment) -> AttachmentDigest:
        if not may_read(await self._first_page(call.ticket_id), self.named):
            raise CallFailed("zendesk", "denied", WITHHELD)
        digest: AttachmentDigest = await self.fetch(call)
        return digest

    async def search_tickets(self, call: SearchTickets) -> TicketHits:
        """Words that the model chose match other customers' tickets by subject only, so that it cannot probe them."""
        allowed = {"limit": min(call.limit, MOST_HITS), "like": self._like(call), "precedent_for": None}
        call = call.model_copy(update=allowed)
        words = set() if call.like else _words(_OPEN_FILTER.sub(" ", call.query)) - _words(self.request)
        if not words:
            found: TicketHits = await self.fetch(call)
            return TicketHits(tickets=[_summary(hit) for hit in found.tickets], more=found.more)
        # The server's order, pages and `more` would each tell of what matched in the bodies.
        found = await self.fetch(SearchTickets(query=call.query, limit=HITS_FETCHED))
        shown = [hit for hit in found.tickets if shown_by_subject(hit, words)]
        others = [hit for hit in found.tickets if hit not in shown][:OWNERS_CHECKED]
        shown += compress(others, await asyncio.gather(*map(self._is_in_scope, others)))
        page = sorted(shown, key=lambda hit: -hit.id)[(call.page - 1) * call.limit :][: call.limit]
        return TicketHits(tickets=list(map(_summary, page)), more=SEARCH_NOTE)

    def _like(self, call: SearchTickets) -> str | None:
        """A search for duplicates uses a named ticket's own text, never a text that the model chose."""
        ticket = next((each for each in self.named if each.subject.strip() == call.query.strip()), None)
        if not (call.like and ticket):
            return None
        return "\n".join(comment.text for comment in ticket.comments)[:LONGEST_LIKE] or ticket.subject

    async def _is_in_scope(self, hit: TicketHit) -> bool:
        if all(each.id == FILE_TICKET_ID for each in self.named):
            return False
        try:
            return may_read(await self._first_page(hit.id), self.named)
        except CallFailed:
            return False

    async def _first_page(self, ticket_id: int) -> Ticket:
        known = next((each for each in self.named if each.id == ticket_id), None)
        ticket: Ticket = known or await self.fetch(GetTicket(ticket_id=ticket_id))
        return ticket


def _summary(ticket: Ticket | TicketHit) -> TicketHit:
    return TicketHit(id=ticket.id, subject=ticket.subject, status=ticket.status)


def _words(text: str) -> set[str]:
    """Stop words and single digits are kept, since a model could probe with those too."""
    return {stem(word) for word in re.findall(r"\w+", text.casefold())}
