"""The Zendesk server's tools, written once for all back ends."""

import time
from collections import OrderedDict
from functools import partial

from servers.common.concurrency import unblocking
from servers.common.deadline import stop_if_ended
from servers.common.errors import SourceError
from servers.common.ticket_fields import WantedFields
from servers.zendesk import attachments, field_update, note, query, similar
from servers.zendesk.activity import activity_of
from servers.zendesk.backends.interface import TicketReader, TicketSource, UnreadableAttachment
from servers.zendesk.precedent.lookup import find_precedent
from servers.zendesk.records import LARGEST_ID, RawAttachment, TicketRecord
from servers.zendesk.schema import (
    SEARCH_PAGE,
    AddInternalNote,
    AttachmentDigest,
    GetTicket,
    NoteOutcome,
    ReadAttachment,
    RouteOutcome,
    RouteTicket,
    SearchTickets,
    Ticket,
    TicketHit,
    TicketHits,
    Unread,
)
from servers.zendesk.thread.pages import page_of
from servers.zendesk.thread.reading import CleanedTicket, read

FARTHEST_SHIFT = 100
SHORT_THREAD = 10_000  # characters, which even at worst take a small part of a second
CHARACTERS_PER_ITEM = 100  # a comment, tag, field, file or user costs about as much, however short
READINGS_KEPT = 128
RECENT_SECONDS = 60  # how long a reading serves for the calls that follow it: of attachments, and for a preview


class ThreadTools:
    """Reads tickets and their attachments. A thread is always fetched afresh, and cleaned again if it has changed."""

    def __init__(self, reader: TicketReader, *, screenshots: bool) -> None:
        self._reader = reader
        self._screenshots = screenshots
        self._recent: OrderedDict[int, tuple[float, CleanedTicket]] = OrderedDict()

    async def get_ticket(self, call: GetTicket) -> Ticket:
        if call.preview:
            return await self._preview(call, call.preview)
        reading = await self._read(call.ticket_id, call.host)
        is_short = _is_short(reading.record)
        ticket = await unblocking(partial(page_of, reading, call.page), small=is_short)
        if call.matching is not None:
            search = query.parse(call.matching)
            ticket.activity = await unblocking(partial(activity_of, reading, search), small=is_short)
        return ticket

    async def read_attachment(self, call: ReadAttachment) -> AttachmentDigest:
        reading = self._just_read(call.ticket_id)
        if not (reading and _find_attachment(reading, call.attachment_id)):
            reading = await self._read(call.ticket_id)
        if not (file := _find_attachment(reading, call.attachment_id)):
            raise SourceError(
                "not_found", f"This ticket has no attachment {call.attachment_id}. See get_ticket's list."
            )
        try:
            _refuse_unsafe(file)
            async with self._reader.open(call.ticket_id, file) as content:
                work = partial(
                    attachments.read, content, file.file_name, call, reading.redactor, screenshots=self._screenshots
                )
                return await unblocking(work, small=False)
        except UnreadableAttachment as reason:
            name = next(each.name for each in reading.attachments if each.id == file.id)
            return AttachmentDigest(name=name, unread=[Unread(name=name, reason=str(reason))])

    async def _preview(self, call: GetTicket, wanted: WantedFields) -> Ticket:
        reading = self._just_read(call.ticket_id) or await self._read(call.ticket_id, call.host)
        outcome = (await self._reader.preview(reading.record, wanted)).outcome(posted=False)
        return Ticket(id=call.ticket_id, subject=reading.subject, status=reading.record.ticket.status, preview=outcome)

    def _just_read(self, ticket_id: int) -> CleanedTicket | None:
        at, reading = self._recent.get(ticket_id, (0.0, None))
        return reading if time.monotonic() - at < RECENT_SECONDS else None

    async def _read(self, ticket_id: int, host: str | None = None) -> CleanedTicket:
        record = await self._reader.fetch(ticket_id, host)
        _, reading = self._recent.get(ticket_id, (0.0, None))
        if not reading or reading.record != record:
            reading = await unblocking(partial(read, record, _stop_if_ended), small=_is_short(record))
        self._recent[ticket_id] = (time.monotonic(), reading)
        self._recent.move_to_end(ticket_id)
        if len(self._recent) > READINGS_KEPT:
            self._recent.popitem(last=False)
        return reading


def _is_short(record: TicketRecord) -> bool:
    ticket = record.ticket
    lists = (record.comments, record.users, ticket.tags, ticket.custom_fields)
    characters = CHARACTERS_PER_ITEM * sum(map(len, lists))
    if characters >= SHORT_THREAD:
        return False
    characters += len(ticket.model_dump_json(exclude={"description"}, exclude_defaults=True))
    for comment in record.comments:
        unread = {"body", "plain_body"} if comment.html_body else {"body"} if comment.plain_body else set()
        characters += len(comment.model_dump_json(exclude=unread, exclude_defaults=True))
    return characters + sum(len(user.model_dump_json(exclude_defaults=True)) for user in record.users) < SHORT_THREAD


def _stop_if_ended() -> None:
    stop_if_ended("Reading the ticket took too long.")


def _find_attachment(reading: CleanedTicket, attachment_id: int) -> RawAttachment | None:
    return next((file for _, file in reading.record.attachments() if file.id == attachment_id), None)


def _refuse_unsafe(file: RawAttachment) -> None:
    if file.deleted:
        raise UnreadableAttachment("deleted from Zendesk")
    if file.malware_scan_result == "malware_found" and not file.malware_access_override:
        raise UnreadableAttachment("flagged as malware by Zendesk")
    if file.size > attachments.MAX_DOWNLOAD_BYTES:
        raise UnreadableAttachment.too_large(attachments.MAX_DOWNLOAD_BYTES)


async def search_tickets(source: TicketSource, call: SearchTickets) -> TicketHits:
    if call.near is not None:
        return await _arrivals(source, call.near, call.shift)
    limit = min(call.limit, SEARCH_PAGE)
    if call.like is not None:
        return await _similar(source, call, call.like, limit)
    found = await source.search(query.parse(call.query), call.page, limit)
    return TicketHits(tickets=found.hits, more=_next_page(call.page) if found.more else None)


async def _arrivals(source: TicketSource, ticket_id: int, shift: int) -> TicketHits:
    if abs(ticket_id) > LARGEST_ID or abs(shift) > FARTHEST_SHIFT:
        raise SourceError("invalid", f"Give a ticket's id as near, and a shift of at most {FARTHEST_SHIFT} either way.")
    return TicketHits(arrivals=await source.arrivals(ticket_id, shift))


async def _similar(source: TicketSource, call: SearchTickets, text: str, limit: int) -> TicketHits:
    pool, page = await source.candidates(call.query, text), call.page
    candidates = {each.id: each for each in pool.tickets}
    ranked = similar.rank(call.query, text, pool.tickets, pool.background, call.around)
    scored = [_scored_hit(candidates[each.id], each) for each in ranked[: page * limit]]
    return TicketHits(
        tickets=scored[(page - 1) * limit :],
        precedent=None if call.precedent_for is None else await find_precedent(source, call, scored),
        more=_next_page(page) if len(ranked) > page * limit else None,
    )


def _scored_hit(ticket: similar.ComparedTicket, scored: similar.ScoredTicket) -> TicketHit:
    return TicketHit(
        id=ticket.id,
        subject=ticket.subject,
        status=ticket.status,
        created_at=ticket.created_at,
        updated_at=ticket.updated_at,
        score=scored.score,
        strong=scored.strong,
    )


def _next_page(page: int) -> str:
    return f"There are more. Call again with page={page + 1}."


async def add_note(source: TicketSource, call: AddInternalNote) -> NoteOutcome:
    outcome = await source.update(RouteTicket(ticket_id=call.ticket_id, note=call))
    return note.POSTED if outcome.posted else note.ALREADY_THERE


async def route_ticket(source: TicketSource, call: RouteTicket) -> RouteOutcome:
    field_update.check(call)
    return await source.update(call)
