"""Reads the tickets to replay, and the others that the desk held in their time."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

from agent.rules.fields import TICKET_TYPES
from evals.backtest.archive import Archive
from evals.backtest.progress import ProgressLines
from evals.backtest.results import SkippedTicket
from evals.backtest.timeline import Timeline
from servers.common.concurrency import together
from servers.common.deadline import deadline
from servers.common.errors import SourceError
from servers.common.ticket_fields import SOLVED, FieldName
from servers.zendesk.precedent.router import MERGED_TAG
from servers.zendesk.query import IS_SOLVED, TicketQuery
from servers.zendesk.records import RawTicket

MOST_AROUND = 10_000  # twice what routing learns from, and 100 requests
AT_ONCE = 8
STALLED_SECONDS = 60  # a wait for the rate limit does not count


@dataclass
class DeskHistory:
    replayed: list[Timeline] = field(default_factory=list)  # in order of arrival
    timelines: dict[int, Timeline] = field(default_factory=dict)  # those and the others, by id
    groups: dict[int, str] = field(default_factory=dict)
    skipped: list[SkippedTicket] = field(default_factory=list)
    more_match: bool = False
    lacks_older: bool = False
    listing_failure: SourceError | None = None

    def fields_of(self, ticket: RawTicket) -> dict[FieldName, str | None]:
        """As they are compared. A problem is a bug too: the one that the others are linked to."""
        return {
            "priority": ticket.priority,
            "type": TICKET_TYPES["bug"] if ticket.type == "problem" else ticket.type,
            "group": (self.groups.get(ticket.group_id) or str(ticket.group_id)) if ticket.group_id else None,
        }


class HistoryReader:
    def __init__(self, archive: Archive, progress: ProgressLines) -> None:
        self._archive = archive
        self._progress = progress
        self._history = DeskHistory()

    async def read(self, query: TicketQuery, limit: int) -> DeskHistory:
        """Raises SourceError if the source cannot be searched, or stops answering."""
        history = self._history
        if all(each.key != "status" for each in query.filters):
            query = replace(query, filters=[*query.filters, IS_SOLVED])
        ids, history.more_match = await self._archive.matching(query, limit)
        for start in range(0, len(ids), AT_ONCE):
            batch = ids[start : start + AT_ONCE]
            failures = await together(*map(self._read_one, batch))
            if len(batch) == AT_ONCE and all(each and each.kind == "unavailable" for each in failures):
                raise SourceError("unavailable", f"{AT_ONCE} tickets in a row could not be read. {failures[-1]}")
            self._progress.count("Reading solved tickets", start + len(batch), len(ids))
        if history.replayed:
            history.replayed.sort(key=lambda timeline: timeline.arrival_order)
            try:
                await self._read_others()
            except SourceError as error:
                history.listing_failure = error
            await self._read_problems()
            await self._read_names()
        return history

    async def _read_one(self, ticket_id: int) -> SourceError | None:
        try:
            async with deadline(STALLED_SECONDS, self._show_wait):
                timeline = await self._archive.timeline(ticket_id)
        except SourceError as error:
            self._history.skipped.append(SkippedTicket(id=ticket_id, reason=str(error)))
            return error
        if reason := _why_not_replayed(timeline):
            self._history.skipped.append(SkippedTicket(id=ticket_id, reason=reason))
        else:
            self._history.replayed.append(timeline)
            self._history.timelines[ticket_id] = timeline
        return None

    async def _read_others(self) -> None:
        history, listed = self._history, 0
        async for page in self._archive.created_until(history.replayed[-1].arrived):
            for record in page:
                history.timelines.setdefault(record.ticket.id, Timeline(record))
            listed += len(page)
            self._progress.count("Reading earlier tickets", min(listed, MOST_AROUND), MOST_AROUND, is_exact=False)
            if listed >= MOST_AROUND:
                history.lacks_older = True
                break

    async def _read_problems(self) -> None:
        history = self._history
        problems = {each.final.ticket.problem_id for each in history.replayed}
        for problem_id in sorted(set(filter(None, problems)) - history.timelines.keys()):
            with suppress(SourceError):  # its tickets are then not compared by problem
                history.timelines[problem_id] = await self._archive.timeline(problem_id)

    async def _read_names(self) -> None:
        for timeline in self._history.replayed:
            self._history.groups |= {each.id: each.name for each in timeline.final.names if each.kind == "group"}
        with suppress(SourceError):  # the other groups then go by their numbers
            self._history.groups |= await self._archive.groups()

    async def _show_wait(self, seconds: float, total: None, message: str | None) -> None:
        if message:
            self._progress.say(message)


def _why_not_replayed(timeline: Timeline) -> str | None:
    ticket = timeline.final.ticket
    if ticket.status not in SOLVED:
        return "It is not solved yet."
    if MERGED_TAG in ticket.tags:
        return "It was merged into another, so its fields say nothing."
    if not ticket.created_at:
        return "It has no created_at, so what came before it is unknown."
    return None
