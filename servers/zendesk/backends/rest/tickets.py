"""Reads whole tickets from the API. A thread is used again only while its ticket is unchanged."""

import asyncio
import time
from collections.abc import Awaitable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any, TypeVar
from weakref import WeakValueDictionary

import structlog
from cachetools import TTLCache
from pydantic import ValidationError

from servers.common.concurrency import both, together
from servers.common.deadline import holding, still_working
from servers.common.errors import SourceError
from servers.zendesk.backends.rest.client import Json, ZendeskClient
from servers.zendesk.note import marker_of
from servers.zendesk.records import (
    RawComment,
    RawModel,
    RawTicket,
    TicketField,
    TicketRecord,
    User,
    named_records,
    page_url,
)

PAGE_SIZE = 100
MOST_PAGES = 200  # four times the comments that Zendesk lets a ticket have
FIELDS_SECONDS = 600
FIELDS_RETRY_SECONDS = 60
GROUPS_SECONDS = 600
THREADS_BYTES = 8 << 20
THREAD_SECONDS = 300  # short, in case a comment is redacted without a change to `updated_at`
SETTLING_TIME = timedelta(seconds=2)

log = structlog.get_logger()
M = TypeVar("M", bound=RawModel)


def parsed(model: type[M], value: Any) -> M:
    try:
        return model.model_validate(value)
    except ValidationError as error:
        where = ".".join(map(str, error.errors()[0]["loc"])) or "missing"
        advice = "Check ZENDESK_URL, or upgrade this program."
        raise SourceError(
            "unavailable", f"Zendesk's reply is not as expected ({model.__name__}: {where}). {advice}"
        ) from None


def description_of(ticket: RawTicket) -> RawComment:
    """It stands in for the thread of a ticket that was only listed."""
    return RawComment(author_id=ticket.requester_id, body=ticket.description)


def people_on(ticket: RawTicket, users: Mapping[int | None, User]) -> list[User]:
    return [users[each] for each in sorted(ticket.user_ids()) if each in users]


def rough_bytes(comments: Iterable[RawComment]) -> int:
    """The memory that these take, near enough to bound a cache by."""
    return sum(2000 + len(each.body) + len(each.plain_body or "") + len(each.html_body) for each in comments) + 2000


@dataclass(frozen=True)
class _KeptThread:
    comments: list[RawComment]  # without our notes
    has_our_notes: bool
    authors: list[User]
    updated_at: datetime | None  # of its ticket
    read_after: datetime  # by Zendesk's clock

    @property
    def is_settled(self) -> bool:
        """Whether any later change must move `updated_at`, which counts whole seconds."""
        return self.updated_at is not None and self.updated_at + SETTLING_TIME <= self.read_after


class TicketFetcher:
    def __init__(self, client: ZendeskClient) -> None:
        self._client = client
        self._me: User | None = None
        self._fields: dict[str, TicketField] = {}
        self._fields_expire = 0.0
        self._fields_lock = asyncio.Lock()
        self._groups: dict[int, str] = {}
        self._groups_expire = 0.0
        self._groups_lock = asyncio.Lock()
        self._threads: TTLCache[int, _KeptThread] = TTLCache(
            THREADS_BYTES, THREAD_SECONDS, getsizeof=lambda thread: rough_bytes(thread.comments)
        )
        self._thread_locks: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()

    async def fetch(self, ticket_id: int) -> TicketRecord:
        """The ticket as it is now. Its own fields are always fetched, and they tell whether the thread has changed."""
        kept = self._threads.get(ticket_id)
        read_after = self._client.clock
        if kept and kept.is_settled:
            bare = await self.ticket(ticket_id)
            if bare.ticket.updated_at == kept.updated_at:
                return await self._record(bare, kept)
            comments, authors = await self._thread(ticket_id)
        else:
            whole = both(self.ticket(ticket_id), self._thread(ticket_id))
            (bare, (comments, authors)), _ = await both(whole, self._field_titles())
        return await self._record(bare, await self._keep(bare.ticket, comments, authors, read_after))

    def has_thread(self, ticket: RawTicket) -> bool:
        """Whether `with_thread` would need no request for it."""
        return self._kept_thread(ticket) is not None

    async def with_thread(self, listed: TicketRecord) -> TicketRecord:
        """A search's hit, with a thread that is at least as new as the hit."""
        ticket = listed.ticket
        async with holding(self._thread_locks.setdefault(ticket.id, asyncio.Lock())):
            if not (thread := self._kept_thread(ticket)):
                read_after = self._client.clock
                comments, authors = await self._thread(ticket.id)
                thread = await self._keep(ticket, comments, authors, read_after)
        return await self._record(listed, thread)

    def _kept_thread(self, ticket: RawTicket) -> _KeptThread | None:
        kept = self._threads.get(ticket.id)
        is_current = kept and kept.updated_at and ticket.updated_at and kept.updated_at >= ticket.updated_at
        return kept if is_current else None

    async def _keep(
        self, ticket: RawTicket, comments: list[RawComment], authors: list[User], read_after: datetime
    ) -> _KeptThread:
        comments, notes = await self._without_our_notes(comments)
        users = await self.users({comment.author_id for comment in comments}, authors)
        thread = _KeptThread(comments, bool(notes), list(users.values()), ticket.updated_at, read_after)
        self._threads.pop(ticket.id, None)
        with suppress(ValueError):  # too large to keep
            self._threads[ticket.id] = thread
        return thread

    async def _record(self, bare: TicketRecord, thread: _KeptThread) -> TicketRecord:
        users = await self.users(bare.ticket.user_ids(), [*thread.authors, *bare.users])
        url = page_url(str(self._client.account.origin), bare.ticket.id)
        fields = await self._field_titles()
        return replace(
            bare,
            comments=thread.comments,
            users=list(users.values()),
            fields=fields,
            url=url,
            was_triaged=thread.has_our_notes,
        )

    async def for_note(self, ticket: RawTicket) -> tuple[TicketRecord, list[RawComment]]:
        """The thread as it is after `ticket` was read, and our notes on it."""
        comments, notes = await self._without_our_notes((await self._thread(ticket.id))[0])
        return TicketRecord(ticket, comments, url=page_url(str(self._client.account.origin), ticket.id)), notes

    async def ticket(self, ticket_id: int) -> TicketRecord:
        """Without its thread."""
        request = self._client.get(f"tickets/{ticket_id}", {"include": "users,groups,organizations"})
        reply = await self._naming_missing_ticket(ticket_id, request)
        ticket = parsed(RawTicket, reply.get("ticket"))
        return TicketRecord(ticket, users=side_loaded_users(reply), names=named_records(reply))

    async def groups(self) -> dict[int, str]:
        async with holding(self._groups_lock):
            if time.monotonic() >= self._groups_expire:
                pages = await self._pages("groups", {"exclude_deleted": "true"})
                self._groups = {each.id: each.name for page in pages for each in named_records(page)}
                self._groups_expire = time.monotonic() + GROUPS_SECONDS
        return self._groups

    async def audits(self, ticket_id: int) -> list[Json] | None:
        """Oldest first. None if these credentials cannot read them."""
        try:
            pages = await self._pages(f"tickets/{ticket_id}/audits")
        except SourceError as error:
            if error.kind in ("denied", "not_found"):
                return None
            raise
        return [audit for page in pages for audit in page.get("audits") or ()]

    async def users(self, ids: Iterable[int | None], known: Iterable[User]) -> dict[int | None, User]:
        """The known users, plus any others in `ids`, which are fetched. Redaction needs every name."""
        users = {user.id: user for user in known}
        missing = sorted(each for each in ids if each and each > 0 and each not in users)
        batches = (missing[start : start + PAGE_SIZE] for start in range(0, len(missing), PAGE_SIZE))
        for reply in await together(
            *(self._client.get("users/show_many", {"ids": ",".join(map(str, b))}) for b in batches)
        ):
            users.update((user.id, user) for user in side_loaded_users(reply))
        return users

    async def me(self, *, afresh: bool = False) -> User:
        if afresh or not self._me:
            me = parsed(User, (await self._client.get("users/me")).get("user"))
            if me.id is None:  # Zendesk answers 200 to a caller whom it does not know
                advice = f"Check {self._client.account.variables}."
                raise SourceError("denied", f"Zendesk does not know who is calling. {advice}")
            self._me = me
        return self._me

    async def _thread(self, ticket_id: int) -> tuple[list[RawComment], list[User]]:
        params = {"include": "users", "include_inline_images": "true"}
        pages = await self._naming_missing_ticket(ticket_id, self._pages(f"tickets/{ticket_id}/comments", params))
        comments = (parsed(RawComment, each) for page in pages for each in page.get("comments") or ())
        users = [user for page in pages for user in side_loaded_users(page)]
        return list({comment.id: comment for comment in comments}.values()), users

    async def _without_our_notes(self, comments: list[RawComment]) -> tuple[list[RawComment], list[RawComment]]:
        """The other comments, and our notes. Anyone can type a note, so the author decides."""
        marked = [comment for comment in comments if marker_of(comment)]
        me = await self.me() if marked else User()
        ours = {comment.id: comment for comment in marked if comment.author_id == me.id}
        return [comment for comment in comments if comment.id not in ours], list(ours.values())

    async def _field_titles(self) -> dict[str, TicketField]:
        async with holding(self._fields_lock):
            if time.monotonic() >= self._fields_expire:
                try:
                    listed = (
                        each for page in await self._pages("ticket_fields") for each in page.get("ticket_fields") or ()
                    )
                    self._fields = {field.id: field for field in (parsed(TicketField, each) for each in listed)}
                    self._fields_expire = time.monotonic() + FIELDS_SECONDS
                except SourceError as error:
                    # The ticket still shows each value, under its field's number.
                    log.debug("field_titles_unread", cause=str(error))
                    self._fields_expire = time.monotonic() + FIELDS_RETRY_SECONDS
        return self._fields

    async def _pages(self, path: str, params: Mapping[str, str] | None = None) -> list[Json]:
        """Every page. Each address is built here: `links.next` may be set on the last page, or name another host."""
        pages: list[Json] = []
        position: dict[str, str | int] = {"page[size]": PAGE_SIZE}
        while len(pages) < MOST_PAGES:
            pages.append(page := await self._client.get(path, {**(params or {}), **position}))
            still_working()
            meta = page.get("meta") or {}
            if meta.get("has_more") and (cursor := meta.get("after_cursor")):
                position = {"page[size]": PAGE_SIZE, "page[after]": cursor}
            elif "has_more" not in meta and page.get("next_page"):
                position = {"page": len(pages) + 1}
            elif not meta.get("has_more"):
                return pages
            else:
                break
        raise SourceError("unavailable", f"Zendesk's pages of {path} do not come to an end. Try again later.")

    async def _naming_missing_ticket(self, ticket_id: int, request: Awaitable[Any]) -> Any:
        try:
            return await request
        except SourceError as error:
            if error.kind != "not_found":
                raise
            host = self._client.account.host
            raise SourceError("not_found", f"Ticket {ticket_id} is not on {host}. Check the number.") from None


def side_loaded_users(reply: Json) -> list[User]:
    return [parsed(User, each) for each in reply.get("users") or ()]
