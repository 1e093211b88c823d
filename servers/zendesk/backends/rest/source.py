"""The Zendesk back end."""

import asyncio
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import BinaryIO

from servers.common.deadline import keep_first_deadline
from servers.common.errors import SourceError
from servers.common.ticket_fields import WantedFields
from servers.zendesk import attachments
from servers.zendesk.backends.interface import DuplicateCandidates, SearchPage, UnreadableAttachment
from servers.zendesk.backends.rest.account import ZendeskAccount
from servers.zendesk.backends.rest.arrivals import ArrivalLister
from servers.zendesk.backends.rest.client import Json, ZendeskClient
from servers.zendesk.backends.rest.duplicates import DuplicateFinder
from servers.zendesk.backends.rest.routing import AccountRouting
from servers.zendesk.backends.rest.search import ZendeskSearch
from servers.zendesk.backends.rest.solved_history import history_file
from servers.zendesk.backends.rest.tickets import PAGE_SIZE, TicketFetcher
from servers.zendesk.backends.rest.updates import TicketUpdater
from servers.zendesk.field_update import FieldUpdate
from servers.zendesk.precedent.answers import answer_in
from servers.zendesk.query import TicketQuery
from servers.zendesk.records import RawAttachment, TicketRecord
from servers.zendesk.schema import ArrivalsPage, LearntGroup, RouteOutcome, RouteTicket


class RestSource:
    def __init__(self, account: ZendeskAccount, sentry_url: str | None = None, cache_dir: Path | None = None) -> None:
        """A note may link to issues at `sentry_url`."""
        self._account = account
        self._client = ZendeskClient(account)
        self._tickets = TicketFetcher(self._client)
        self._search = ZendeskSearch(self._client, self._tickets)
        self._arrivals = ArrivalLister(self._client, self._tickets)
        self._duplicates = DuplicateFinder(self._client, self._search)
        cache_file = cache_dir and history_file(cache_dir, account.host)
        self._routing = AccountRouting(self._search, self._tickets, cache_file)
        self._updater = TicketUpdater(self._client, self._tickets, sentry_url)

    async def fetch(self, ticket_id: int, host: str | None = None) -> TicketRecord:
        if host and host.lower() != self._account.host:
            advice = "Give the ticket's number if it is the same account, or change ZENDESK_SUBDOMAIN."
            raise SourceError("invalid", f"That URL is on {host}, but the account is {self._account.host}. {advice}")
        record = await self._tickets.fetch(ticket_id)
        self._duplicates.forget_searches_before(record.ticket)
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

    async def listed(self, query: TicketQuery, page: int) -> tuple[list[TicketRecord], bool]:
        """A full page of hits, unredacted and without their threads, and whether there is another."""
        return await self._search.listed(query, page, PAGE_SIZE)

    async def audits(self, ticket_id: int) -> list[Json] | None:
        return await self._tickets.audits(ticket_id)

    async def candidates(self, subject: str, text: str) -> DuplicateCandidates:
        readings = await self._duplicates.candidates(subject, text)
        return DuplicateCandidates(await asyncio.to_thread(lambda: [reading.candidate() for reading in readings]))

    async def arrivals(self, ticket_id: int, shift: int) -> ArrivalsPage:
        return await self._arrivals.page(ticket_id, shift)

    async def route(self, ticket_id: int, subject: str, text: str) -> LearntGroup | None:
        return await self._routing.route(ticket_id, subject, text)

    async def answer_on(self, ticket_id: int) -> str | None:
        return answer_in((await self._search.thread_of_hit(ticket_id)).comments)

    def holds_thread(self, ticket_id: int) -> bool:
        return self._search.holds_thread(ticket_id)

    async def groups(self) -> dict[int, str]:
        return await self._tickets.groups()

    async def preview(self, record: TicketRecord, wanted: WantedFields) -> FieldUpdate:
        return await self._updater.due_fields(wanted, record, is_first_note=not record.was_triaged)

    async def update(self, call: RouteTicket) -> RouteOutcome:
        return await self._updater.update(call)

    async def status(self) -> str:
        keep_first_deadline()
        me = await self._tickets.me(afresh=True)
        if me.role == "end-user":
            advice = f"Set {self._account.variables} to an agent's."
            raise SourceError("denied", f"The credentials are an end user's, who cannot read tickets. {advice}")
        uses_api_token = self._account.variables.endswith("API_TOKEN")
        warning = "; API tokens stop working on 2027-04-30" if uses_api_token else ""
        return f"{self._account.host}, as {me.role or 'user'} {me.id}{warning}"

    async def close(self) -> None:
        await self._client.close()
