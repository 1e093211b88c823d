"""Adds a private note exactly once, and sets fields. A failure is "unavailable" whenever it may have written."""

import asyncio
from datetime import UTC, datetime
from functools import partial
from weakref import WeakValueDictionary

import httpx2

from servers.common.deadline import holding
from servers.common.errors import SourceError
from servers.common.retry import Transient
from servers.common.ticket_fields import FieldHistory, WantedFields
from servers.common.upstream import with_retries
from servers.zendesk import note
from servers.zendesk.backends.rest.audits import past_changes
from servers.zendesk.backends.rest.client import Json, ZendeskClient
from servers.zendesk.backends.rest.tickets import TicketFetcher
from servers.zendesk.field_update import FieldUpdate, history_from, planned_update
from servers.zendesk.records import RawComment, RawTicket, TicketRecord
from servers.zendesk.schema import AddInternalNote, RouteOutcome, RouteTicket

STAMP_SECONDS = 1  # the precision of `updated_at`
NO_AUDITS = (
    "No field can be set: the ticket's audits, which show what people have undone, could not be read. "
    "Use a token with the scope read."
)


class _NothingToWrite(Exception):
    pass


class TicketUpdater:
    def __init__(self, client: ZendeskClient, tickets: TicketFetcher, sentry_url: str | None) -> None:
        self._sentry_url = sentry_url
        self._client = client
        self._tickets = tickets
        self._ticket_locks: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()
        self._write_lock = asyncio.Lock()  # one write at a time, so that none follows a note that was made public
        self._made_public: int | None = None  # the ticket of that note

    async def update(self, call: RouteTicket) -> RouteOutcome:
        """Every try reads the ticket and decides anew, so neither a lost reply nor another writer does harm."""
        unconfirmed: RouteOutcome | None = None  # what a try may have written
        outcome = RouteOutcome(posted=False)

        async def attempt() -> httpx2.Response:
            nonlocal unconfirmed, outcome
            # Read the ticket first. If it changes after that, `updated_at` is stale and safe_update refuses our write.
            bare = await self._tickets.ticket(call.ticket_id)
            if await _wait_out_update_second(bare.ticket) and call.sets_fields:
                bare = await self._settled(bare)
            ticket = bare.ticket
            record, our_notes = await self._tickets.for_note(ticket)
            due = call.note and self._due_note(call.note, record, our_notes, unconfirmed is not None)
            fields = await self.due_fields(call, bare, is_first_note=bool(due) and not our_notes)
            outcome = fields.outcome(posted=bool(due))
            if not (due or fields.changes):
                raise _NothingToWrite
            request = _update_request(ticket, fields, fields.told_in(due).html(self._sentry_url) if due else None)
            async with holding(self._write_lock):
                self._refuse_if_stopped(call.ticket_id)
                earlier, unconfirmed = unconfirmed, outcome
                response = await self._client.send("PUT", f"tickets/{ticket.id}", json=request)
                if response.is_client_error:
                    unconfirmed = earlier
                if response.is_success and due:
                    self._confirm_private(ticket.id, self._client.read(response))
            if response.status_code == 409:
                raise Transient("HTTP 409: the ticket keeps changing")
            if response.status_code == 422 and "closed" in response.text:
                raise note.closed(ticket.id)
            return response

        self._refuse_if_stopped(call.ticket_id)
        try:
            async with holding(self._ticket_locks.setdefault(call.ticket_id, asyncio.Lock())):
                self._client.read(await with_retries("Zendesk", attempt))
        except _NothingToWrite:
            return unconfirmed or outcome
        except SourceError as error:
            if unconfirmed and error.kind != "exposed":
                raise SourceError("unavailable", str(error)) from None
            raise
        return outcome

    async def _settled(self, earlier: TicketRecord) -> TicketRecord:
        """The fields again, once their second has passed: a change within it would not have moved `updated_at`."""
        again = await self._tickets.ticket(earlier.ticket.id)
        if again.ticket.updated_at != earlier.ticket.updated_at:
            raise Transient("the ticket keeps changing")
        return again

    def _due_note(
        self, call: AddInternalNote, record: TicketRecord, ours: list[RawComment], may_have_posted: bool
    ) -> note.InternalNote | None:
        if any(each.public for each in ours):
            if may_have_posted:
                raise self._stop(call.ticket_id)
            advice = "Make it private, and find out what made it public."
            raise SourceError("conflict", f"An earlier note on ticket {call.ticket_id} is PUBLIC. {advice}")
        return note.due_note(call, record, list(filter(None, map(note.marker_of, ours))))

    async def due_fields(self, wanted: WantedFields, record: TicketRecord, *, is_first_note: bool) -> FieldUpdate:
        ticket = record.ticket
        plan = partial(planned_update, wanted, record, await self._tickets.groups() if wanted.group else {})
        at_most = plan(FieldHistory(our_tags=frozenset(wanted.stale_tags)))
        if not at_most.changes:
            return at_most
        if is_first_note and ticket.updated_at == ticket.created_at:
            return plan(FieldHistory())
        audits = await self._tickets.audits(ticket.id)
        if audits is None:
            # Before our first note we have set nothing, so nobody can have undone it.
            return plan(FieldHistory()) if is_first_note else FieldUpdate(problem=NO_AUDITS)
        return plan(history_from(past_changes(audits, (await self._tickets.me()).id)))

    def _confirm_private(self, ticket_id: int, reply: Json) -> None:
        events = (reply.get("audit") or {}).get("events") or ()
        public = [event.get("public") for event in events if event.get("type") == "Comment"]
        if any(public):
            raise self._stop(ticket_id)
        if False not in public:
            raise SourceError("unavailable", f"Zendesk did not confirm a private note on ticket {ticket_id}.")

    def _stop(self, ticket_id: int) -> SourceError:
        self._made_public = ticket_id
        return SourceError("exposed", f"Zendesk made the note on ticket {ticket_id} PUBLIC. Make it private now.")

    def _refuse_if_stopped(self, ticket_id: int) -> None:
        if self._made_public == ticket_id:  # the caller may be repeating a call whose answer it lost
            raise self._stop(ticket_id)
        if self._made_public is not None:
            cause = f"Posting has stopped, since Zendesk made the note on ticket {self._made_public} PUBLIC."
            raise SourceError("denied", f"{cause} Find out why, then restart this program or its server.")


async def _wait_out_update_second(ticket: RawTicket) -> bool:
    """safe_update cannot see a change made in the same second as the one before, so let that second pass."""
    if ticket.updated_at and 0 <= (age := (datetime.now(UTC) - ticket.updated_at).total_seconds()) < STAMP_SECONDS:
        await asyncio.sleep(STAMP_SECONDS - age)
        return True
    return False


def _update_request(ticket: RawTicket, fields: FieldUpdate, html: str | None) -> Json:
    if not ticket.updated_at:
        raise SourceError("unavailable", "Zendesk gave no time of last change, so no note is safe to add. Try again.")
    # Without `public`, a comment is as public as the ticket's first, and could be emailed to the customer.
    comment = {"comment": {"html_body": html, "public": False}} if html else {}
    stamp = f"{ticket.updated_at:%Y-%m-%dT%H:%M:%SZ}"
    return {"ticket": {**comment, **fields.values, "safe_update": True, "updated_stamp": stamp}}
