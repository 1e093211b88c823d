"""Zendesk's search, which matches raw text. A hit counts only if its redacted text matches too."""

import asyncio
import re
import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace

from cachetools import TTLCache

from servers.common.concurrency import together, unblocking
from servers.common.deadline import holding, still_working
from servers.common.errors import SourceError
from servers.zendesk.backends.interface import SearchPage
from servers.zendesk.backends.rest.client import ZendeskClient
from servers.zendesk.backends.rest.tickets import (
    PAGE_SIZE,
    TicketFetcher,
    description_of,
    parsed,
    people_on,
    rough_bytes,
    side_loaded_users,
)
from servers.zendesk.query import WORDS_TABLE, SearchPhrase, TicketQuery, searchable
from servers.zendesk.records import RawTicket, TicketRecord
from servers.zendesk.schema import MOST_SEARCH_HITS, TicketHit
from servers.zendesk.thread.reading import CleanedTicket, read

PAGES_A_SEARCH = MOST_SEARCH_HITS // PAGE_SIZE
MOST_MISMATCHES = 50  # each costs requests, out of a rate limit that the account's other integrations share
THREADS_AT_ONCE = 10
READINGS_BYTES = 8 << 20
SCANS_KEPT = 8
KEPT_SECONDS = 300

_ORDERING = ("order_by", "sort")  # the API takes these as parameters
_SORT_FIELDS = {"created": "created_at", "updated": "updated_at"}


@dataclass
class _Scan:
    """How far a search by words has been checked, so that its next page goes on from there."""

    suspects: set[int] | None  # the tickets that may have an excluded word; None if any may
    hits: dict[int, TicketHit] = field(default_factory=dict)
    unchecked: list[TicketRecord] = field(default_factory=list)
    pages_listed: int = 0
    has_more_pages: bool = True
    mismatches: int = 0
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


class ZendeskSearch:
    def __init__(self, client: ZendeskClient, tickets: TicketFetcher) -> None:
        self._client = client
        self._tickets = tickets
        self._scans: TTLCache[str, _Scan] = TTLCache(SCANS_KEPT, KEPT_SECONDS)
        self._readings: TTLCache[int, CleanedTicket] = TTLCache(
            READINGS_BYTES, KEPT_SECONDS, getsizeof=lambda reading: 2 * rough_bytes(reading.record.comments)
        )

    async def page(self, query: TicketQuery, page: int, limit: int) -> SearchPage:
        """A first page is always searched afresh."""
        if not query.phrases:
            listed, more = await self.listed(query, page, limit)
            return SearchPage([reading.hit() for reading in await self._cleaned(listed)], more)
        if page == 1 or not (scan := self._scans.get(repr(query))):
            self._scans[repr(query)] = scan = _Scan(await self._with_excluded_words(query))
        # Pages are cut after the recheck. Otherwise a short page would reveal that a guess matched redacted-out text.
        async with holding(scan.lock):
            while len(scan.hits) <= page * limit and (scan.unchecked or scan.has_more_pages):
                await self._advance(scan, query)
                still_working()
        hits = list(scan.hits.values())
        return SearchPage(hits[(page - 1) * limit : page * limit], more=len(hits) > page * limit)

    async def _advance(self, scan: _Scan, query: TicketQuery) -> None:
        if not scan.unchecked:
            scan.unchecked, scan.has_more_pages = await self.listed(query, scan.pages_listed + 1, PAGE_SIZE)
            scan.pages_listed += 1
        batch = scan.unchecked[:THREADS_AT_ONCE]
        matching = await self.matching(query, batch, most_fetched=len(batch))
        mismatches = scan.mismatches + len(batch) - len(matching)
        if mismatches > MOST_MISMATCHES:
            raise SourceError("invalid", "This search is too broad to check. Add a word or a filter.")
        if query.unwanted:
            matching = await self._not_excluded(query, matching, scan.suspects)
        scan.hits.update((reading.record.ticket.id, reading.hit()) for reading in matching)
        scan.unchecked, scan.mismatches = scan.unchecked[len(batch) :], mismatches

    async def matching(
        self, query: TicketQuery, listed: Sequence[TicketRecord], *, most_fetched: int, enough: int | None = None
    ) -> list[CleanedTicket]:
        """The hits that have the wanted words once redacted.

        Where a description lacks them, its thread is fetched, unless `enough` hits match already.
        """
        readings = await self._cleaned([await self._with_thread_if_kept(each) for each in listed])
        if not query.wanted:
            return readings
        matched = _matches(query, readings)
        if enough and len(matched) >= enough:
            most_fetched = 0
        undecided = [at for at, each in enumerate(listed) if at not in matched and readings[at].record == each]
        if fetched := undecided[:most_fetched]:
            for at, reading in zip(fetched, await self._whole([listed[at] for at in fetched]), strict=True):
                readings[at] = reading
            matched = _matches(query, readings)
        return [readings[at] for at in sorted(matched)]

    async def _with_excluded_words(self, query: TicketQuery) -> set[int] | None:
        """The hits whose raw text has an excluded word, so that no other hit's thread need be fetched to look."""
        wanted = [each for each in query.phrases if not each.negated]
        found: set[int] = set()
        for excluded in (each for each in query.phrases if each.negated):
            narrowed = replace(query, phrases=[*wanted, replace(excluded, negated=False)])
            listed, more = await self.listed_pages(narrowed)
            if more:
                return None
            found.update(each.ticket.id for each in listed)
        return found

    async def _not_excluded(
        self, query: TicketQuery, readings: list[CleanedTicket], suspects: set[int] | None
    ) -> list[CleanedTicket]:
        def without_matches(some: list[CleanedTicket]) -> list[CleanedTicket]:
            matched = _matches(query, some, excluded=True)
            return [each for at, each in enumerate(some) if at not in matched]

        readings = without_matches(readings)
        unsure = [each.record for each in readings if suspects is None or each.record.ticket.id in suspects]
        whole = {each.record.ticket.id: each for each in await self._whole(unsure)}
        return without_matches([whole.get(each.record.ticket.id, each) for each in readings])

    async def listed_pages(self, query: TicketQuery, pages: int = PAGES_A_SEARCH) -> tuple[list[TicketRecord], bool]:
        """The hits on the first pages, and whether there are more."""
        records: list[TicketRecord] = []
        for page in range(1, pages + 1):
            listed, more = await self.listed(query, page, PAGE_SIZE)
            records += listed
            still_working()
            if not more:
                return records, False
        return records, True

    async def listed(self, query: TicketQuery, page: int, size: int) -> tuple[list[TicketRecord], bool]:
        """One page of Zendesk's hits, and whether there is another. Each hit's only comment is its description."""
        if (page - 1) * size >= MOST_SEARCH_HITS:
            advice = "Narrow it, with created>2026-03-01 for example."
            raise SourceError("invalid", f"Zendesk gives at most {MOST_SEARCH_HITS:,} results for a search. {advice}")
        params: dict[str, str | int] = {"query": _as_zendesk(query), "per_page": size, "page": page, **_sorting(query)}
        reply = await self._client.get("search", params | {"include": "tickets(users)"})
        results = (each for each in reply.get("results") or () if each.get("result_type", "ticket") == "ticket")
        tickets = {ticket.id: ticket for ticket in (parsed(RawTicket, each) for each in results)}.values()
        users = await self._tickets.users(
            {each for ticket in tickets for each in ticket.user_ids()}, side_loaded_users(reply)
        )
        records = [
            TicketRecord(ticket, [description_of(ticket)] if query.phrases else [], people_on(ticket, users))
            for ticket in tickets
        ]
        return records, bool(reply.get("next_page"))

    def holds_thread(self, ticket_id: int) -> bool:
        listed = self._readings.get(ticket_id)
        return listed is not None and self._tickets.has_thread(listed.record.ticket)

    async def thread_of_hit(self, ticket_id: int) -> CleanedTicket:
        """For a recent search's hit, this costs one request at most."""
        listed = self._readings.get(ticket_id)
        [reading] = await self._whole([listed.record if listed else await self._tickets.ticket(ticket_id)])
        return reading

    async def _with_thread_if_kept(self, listed: TicketRecord) -> TicketRecord:
        return await self._tickets.with_thread(listed) if self._tickets.has_thread(listed.ticket) else listed

    async def _whole(self, listed: Sequence[TicketRecord]) -> list[CleanedTicket]:
        async def with_thread(record: TicketRecord) -> TicketRecord:
            try:
                return await self._tickets.with_thread(record)
            except SourceError as error:
                if error.kind == "not_found":  # the index lags behind a deletion
                    return record
                raise

        return await self._cleaned(await together(*map(with_thread, listed)))

    async def _cleaned(self, records: Sequence[TicketRecord]) -> list[CleanedTicket]:
        """Similar reports find the same tickets, and redacting those each time would be most of a batch's work."""
        kept = (self._readings.get(record.ticket.id) for record in records)
        known = [each if each and each.record == record else None for each, record in zip(kept, records, strict=True)]

        def read_the_rest() -> list[CleanedTicket]:
            return [each or read(record) for each, record in zip(known, records, strict=True)]

        readings = await unblocking(read_the_rest, small=all(known))
        for reading, was_known in zip(readings, known, strict=True):
            if not was_known:
                with suppress(ValueError):  # too large to keep
                    self._readings[reading.record.ticket.id] = reading
        return readings


def _matches(query: TicketQuery, readings: Sequence[CleanedTicket], *, excluded: bool = False) -> set[int]:
    """The indexes of the tickets with the wanted words, or an excluded one: by stems, as in a database, or as spelt.

    Stems alone would miss some of Zendesk's hits: "pay" starts "payment", but its stem "pai" does not.
    """
    rows = [(at, searchable(each.subject), searchable(each.text)) for at, each in enumerate(readings)]
    matched: set[int] = set()
    as_spelt = replace(query, phrases=[replace(each, prefix=each.prefix or each.bare) for each in query.phrases])
    for table, form in ((WORDS_TABLE, query), (WORDS_TABLE.replace("porter ", ""), as_spelt)):
        words = form.unwanted if excluded else form.wanted
        with closing(sqlite3.connect(":memory:")) as db:
            db.execute(table)
            db.executemany("INSERT INTO words (rowid, subject, body) VALUES (?, ?, ?)", rows)
            matched.update(at for [at] in db.execute("SELECT rowid FROM words WHERE words MATCH ?", (words,)))
        rows = [row for row in rows if row[0] not in matched]
    return matched


def _sorting(query: TicketQuery) -> dict[str, str]:
    """A search without words is sorted by creation, since its order of relevance is unstable."""
    ordering = {each.key: each.value for each in query.filters if each.key in _ORDERING}
    if query.wanted and "order_by" not in ordering:
        return {}
    name = ordering.get("order_by", "created")
    return {"sort_by": _SORT_FIELDS.get(name, name), "sort_order": ordering.get("sort", "desc")}


def _as_zendesk(query: TicketQuery) -> str:
    """The query in Zendesk's syntax. Excluded words are not sent, as Zendesk would match them in unredacted text."""

    def quoted(value: str) -> str:
        return value if re.fullmatch(r"\w[\w.@+-]*|\d[\dTZ:+-]+", value) else f'"{value}"'

    def phrase(given: SearchPhrase) -> str:
        # Zendesk takes a bare word as a prefix, and a quoted one as whole.
        return quoted(given.text) + "*" * given.prefix if given.prefix or given.bare else f'"{given.text}"'

    filters = (
        f"{'-' * each.negated}{each.key}{each.operator}{quoted(each.value)}"
        for each in query.filters
        if each.key not in _ORDERING
    )
    words = (f"{'subject:' * (each.column == 'subject')}{phrase(each)}" for each in query.phrases if not each.negated)
    return " ".join(("type:ticket", *filters, *words))
