"""The Zendesk back end."""

import asyncio
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from typing import BinaryIO
from weakref import WeakValueDictionary

import httpx2

from servers.common.errors import SourceError
from servers.common.retry import Transient
from servers.common.upstream import with_retries
from servers.zendesk import attachments, note
from servers.zendesk.backends.interface import DuplicateCandidates, SearchPage, UnreadableAttachment
from servers.zendesk.backends.rest.account import ZendeskAccount
from servers.zendesk.backends.rest.client import Json, ZendeskClient
from servers.zendesk.backends.rest.search import ZendeskSearch
from servers.zendesk.backends.rest.tickets import TicketFetcher
from servers.zendesk.query import TicketQuery
from servers.zendesk.records import RawAttachment, RawTicket, TicketRecord
from servers.zendesk.schema import AddInternalNote, NoteOutcome

STAMP_SECONDS = 1  # the precision of `updated_at`


class _AlreadyNoted(Exception):
    pass


class RestSource:
    def __init__(self, account: ZendeskAccount) -> None:
        self._account = account
        self._client = ZendeskClient(account)
        self._tickets = TicketFetcher(self._client)
        self._search = ZendeskSearch(self._client, self._tickets)
        self._note_locks: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()

    async def fetch(self, ticket_id: int, host: str | None = None) -> TicketRecord:
        if host and host.lower() != self._account.host:
            advice = "Give the ticket's number if it is the same account, or change ZENDESK_SUBDOMAIN."
            raise SourceError("invalid", f"That URL is on {host}, but the account is {self._account.host}. {advice}")
        record = await self._tickets.fetch(ticket_id)
        self._search.remember(record)
        return record

    @asynccontextmanager
    async def open(self, ticket_id: int, attachment: RawAttachment) -> AsyncIterator[BinaryIO]:
        if not attachment.content_url:
            raise UnreadableAttachment("Zendesk gives no address for it")
        with tempfile.TemporaryFile() as file:
            await self._client.download(attachment.content_url, file, attachments.MAX_DOWNLOAD_BYTES)
            yield file

    async def search(self, query: TicketQuery, page: int, limit: int) -> SearchPage:
        return await self._search.page(query, page, limit)

    async def candidates(self, subject: str, text: str) -> DuplicateCandidates:
        readings = await self._search.candidates(subject, text)
        return DuplicateCandidates(
            await asyncio.to_thread(lambda: [(reading.hit(), reading.candidate()) for reading in readings])
        )

    async def add_note(self, call: AddInternalNote) -> NoteOutcome:
        """Every try reads the thread and decides anew, so neither a lost reply nor another writer makes two notes."""
        may_have_posted = False

        async def attempt() -> httpx2.Response:
            nonlocal may_have_posted
            # Read the ticket first. If a note arrives after that, `updated_at` is stale and safe_update refuses ours.
            ticket, _ = await self._tickets.ticket(call.ticket_id)
            await _wait_out_update_second(ticket)
            if not (due := note.due_note(call, *await self._tickets.for_note(ticket))):
                raise _AlreadyNoted
            may_have_posted = True
            response = await self._client.send("PUT", f"tickets/{ticket.id}", json=_update_request(ticket, due))
            may_have_posted = not response.is_client_error
            if response.status_code == 409:
                raise Transient("HTTP 409: the ticket keeps changing")
            return response

        async with self._note_locks.setdefault(call.ticket_id, asyncio.Lock()):
            try:
                response = await with_retries("Zendesk", attempt)
            except _AlreadyNoted:
                return note.POSTED if may_have_posted else note.ALREADY_THERE
        if response.status_code == 422 and "closed" in response.text:
            raise note.closed(call.ticket_id)
        _confirm_private(call.ticket_id, self._client.read(response))
        return note.POSTED

    async def status(self) -> str:
        me = await self._tickets.me(afresh=True)
        if me.role == "end-user":
            advice = f"Set {self._account.variables} to an agent's."
            raise SourceError("denied", f"The credentials are an end user's, who cannot read tickets. {advice}")
        uses_api_token = self._account.variables.endswith("API_TOKEN")
        warning = "; API tokens stop working on 2027-04-30" if uses_api_token else ""
        return f"{self._account.host}, as {me.role or 'user'} {me.id}{warning}"

    async def close(self) -> None:
        await self._client.close()


async def _wait_out_update_second(ticket: RawTicket) -> None:
    """safe_update cannot see a change made in the same second as the one before, so let that second pass."""
    if ticket.updated_at and 0 <= (age := (datetime.now(UTC) - ticket.updated_at).total_seconds()) < STAMP_SECONDS:
        await asyncio.sleep(STAMP_SECONDS - age)


def _update_request(ticket: RawTicket, due: note.InternalNote) -> Json:
    if not ticket.updated_at:
        raise SourceError("unavailable", "Zendesk gave no time of last change, so no note is safe to add. Try again.")
    # Without `public`, a comment is as public as the ticket's first, and could be emailed to the customer.
    comment = {"html_body": due.html, "public": False}
    stamp = f"{ticket.updated_at:%Y-%m-%dT%H:%M:%SZ}"
    return {"ticket": {"comment": comment, "safe_update": True, "updated_stamp": stamp}}


def _confirm_private(ticket_id: int, reply: Json) -> None:
    events = (reply.get("audit") or {}).get("events") or ()
    public = [event.get("public") for event in events if event.get("type") == "Comment"]
    if any(public):
        raise SourceError("conflict", f"Zendesk made the note on ticket {ticket_id} PUBLIC. Make it private now.")
    if False not in public:
        raise SourceError(
            "unavailable", f"Zendesk did not confirm a private note on ticket {ticket_id}. Check it there."
        )
