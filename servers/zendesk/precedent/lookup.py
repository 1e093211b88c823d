"""The part of search_tickets that says what the team did with tickets like this one."""

from collections.abc import Awaitable, Sequence
from typing import TypeVar

from servers.common.concurrency import both
from servers.common.errors import SourceError
from servers.common.ticket_fields import SOLVED
from servers.zendesk.backends.interface import TicketSource
from servers.zendesk.schema import EarlierAnswer, Precedent, SearchTickets, TicketHit

MOST_THREADS = 2  # read for an answer. Each may cost a request
NEAR_TIE = 0.1  # between scores this close, a thread that costs no request goes first

T = TypeVar("T")


async def find_precedent(source: TicketSource, call: SearchTickets, ranked: Sequence[TicketHit]) -> Precedent:
    """A failure here becomes a gap, so that the search's own result is not lost."""
    gaps: list[str] = []

    async def or_gap(work: Awaitable[T], what: str) -> T | None:
        try:
            return await work
        except SourceError as error:
            gaps.append(f"{what} could not be read. {error}")
            return None

    # A file has no number, but may be an export of a ticket that the source holds.
    copies = (hit.id for hit in ranked if call.around and (hit.subject, hit.created_at) == (call.query, call.around))
    own_id = call.precedent_for or next(copies, 0)
    solved = [hit for hit in ranked if hit.strong and hit.status in SOLVED and hit.id != own_id]
    solved.sort(key=lambda hit: -hit.score - NEAR_TIE * source.holds_thread(hit.id))
    group, answer = await both(
        or_gap(source.route(own_id, call.query, call.like or ""), "The solved tickets that routing learns from"),
        or_gap(_first_answer(source, solved[:MOST_THREADS]), "The answer on a solved ticket"),
    )
    return Precedent(group=group, answer=answer, gaps=sorted(gaps))


async def _first_answer(source: TicketSource, hits: Sequence[TicketHit]) -> EarlierAnswer | None:
    for hit in hits:
        if excerpt := await source.answer_on(hit.id):
            return EarlierAnswer(ticket_id=hit.id, excerpt=excerpt)
    return None
