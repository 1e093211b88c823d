"""Adds a private note exactly once. A failure's kind is "unavailable" whenever the note may have been added."""

import asyncio
from datetime import UTC, datetime
from weakref import WeakValueDictionary

import httpx2

from servers.common.deadline import holding
from servers.common.errors import SourceError
from servers.common.retry import Transient
from servers.common.upstream import with_retries
from servers.zendesk import note
from servers.zendesk.backends.rest.client import Json, ZendeskClient
from servers.zendesk.backends.rest.tickets import TicketFetcher
from servers.zendesk.records import RawTicket
from servers.zendesk.schema import AddInternalNote, NoteOutcome

STAMP_SECONDS = 1  # the precision of `updated_at`


class _AlreadyNoted(Exception):
    pass


class NoteWriter:
    def __init__(self, client: ZendeskClient, tickets: TicketFetcher, sentry_url: str | None) -> None:
        self._sentry_url = sentry_url
        self._client = client
        self._tickets = tickets
        self._ticket_locks: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()
        self._write_lock = asyncio.Lock()  # one write at a time, so that none follows a note that was made public
        self._made_public: int | None = None  # the ticket of that note

    async def add(self, call: AddInternalNote) -> NoteOutcome:
        """Every try reads the thread and decides anew, so neither a lost reply nor another writer makes two notes."""
        may_have_posted = False

        async def attempt() -> httpx2.Response:
            nonlocal may_have_posted
            # Read the ticket first. If a note arrives after that, `updated_at` is stale and safe_update refuses ours.
            ticket = (await self._tickets.ticket(call.ticket_id)).ticket
            await _wait_out_update_second(ticket)
            due = await self._due_note(call, ticket, may_have_posted)
            request = _update_request(ticket, due.html(self._sentry_url))
            async with holding(self._write_lock):
                self._refuse_if_stopped(call.ticket_id)
                earlier_try_may_have_posted, may_have_posted = may_have_posted, True
                response = await self._client.send("PUT", f"tickets/{ticket.id}", json=request)
                may_have_posted = earlier_try_may_have_posted or not response.is_client_error
                if response.is_success:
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
        except _AlreadyNoted:
            return note.POSTED if may_have_posted else note.ALREADY_THERE
        except SourceError as error:
            if may_have_posted and error.kind != "exposed":
                raise SourceError("unavailable", str(error)) from None
            raise
        return note.POSTED

    async def _due_note(self, call: AddInternalNote, ticket: RawTicket, may_have_posted: bool) -> note.InternalNote:
        record, ours = await self._tickets.for_note(ticket)
        if any(each.public for each in ours):
            if may_have_posted:
                raise self._stop(ticket.id)
            advice = "Make it private, and find out what made it public."
            raise SourceError("conflict", f"An earlier note on ticket {ticket.id} is PUBLIC. {advice}")
        if not (due := note.due_note(call, record, list(filter(None, map(note.marker_of, ours))))):
            raise _AlreadyNoted
        return due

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


async def _wait_out_update_second(ticket: RawTicket) -> None:
    """safe_update cannot see a change made in the same second as the one before, so let that second pass."""
    if ticket.updated_at and 0 <= (age := (datetime.now(UTC) - ticket.updated_at).total_seconds()) < STAMP_SECONDS:
        await asyncio.sleep(STAMP_SECONDS - age)


def _update_request(ticket: RawTicket, html: str) -> Json:
    if not ticket.updated_at:
        raise SourceError("unavailable", "Zendesk gave no time of last change, so no note is safe to add. Try again.")
    # Without `public`, a comment is as public as the ticket's first, and could be emailed to the customer.
    comment = {"html_body": html, "public": False}
    stamp = f"{ticket.updated_at:%Y-%m-%dT%H:%M:%SZ}"
    return {"ticket": {"comment": comment, "safe_update": True, "updated_stamp": stamp}}
