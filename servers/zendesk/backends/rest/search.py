"""Zendesk's search, which matches raw text. A hit counts only if its redacted text matches too."""

import asyncio
import re
import sqlite3
from collections import OrderedDict
from collections.abc import Sequence
from contextlib import closing
from datetime import datetime

from servers.common.concurrency import together
from servers.common.deadline import still_working
from servers.common.errors import SourceError
from servers.common.text.signature import SIGNATURE_PREFIX
from servers.zendesk import similar
from servers.zendesk.backends.interface import CANDIDATES, SearchPage
from servers.zendesk.backends.rest.client import ZendeskClient
from servers.zendesk.backends.rest.tickets import PAGE_SIZE, TicketFetcher, parsed, side_loaded_users
from servers.zendesk.query import WORDS_TABLE, SearchPhrase, TicketQuery, searchable
from servers.zendesk.records import RawComment, RawTicket, TicketRecord
from servers.zendesk.schema import TicketHit
from servers.zendesk.thread.reading import CleanedTicket, read

MOST_RESULTS = 1000  # Zendesk's limit for one search
MOST_MISMATCHES = 50  # each costs requests, out of a rate limit that the account's other integrations share
MOST_SEARCHES = 3  # for one ticket's candidates
THREADS_AT_ONCE = 10
THREADS_FOR_CANDIDATES = 3
THREADS_KEPT = 1000

_IDENTIFIER = re.compile(r"[a-z][A-Z]|[_\d]")
_PLACEHOLDER = re.compile(r"\[[a-z_ -]{2,20}\d*\]")


class ZendeskSearch:
    def __init__(self, client: ZendeskClient, tickets: TicketFetcher) -> None:
        self._client = client
        self._tickets = tickets
        self._threads: OrderedDict[tuple[int, datetime | None], TicketRecord] = OrderedDict()

    def remember(self, record: TicketRecord) -> None:
        """A thread that was just read need not be fetched again to check a hit, until its ticket changes."""
        self._threads[record.ticket.id, record.ticket.updated_at] = record
        if len(self._threads) > THREADS_KEPT:
            self._threads.popitem(last=False)

    async def page(self, query: TicketQuery, page: int, limit: int) -> SearchPage:
        if not query.phrases:
            listed, more = await self._search_page(query, page, limit)
            return SearchPage([reading.hit() for reading in await _read_all(listed)], more)
        # Pages are cut after the recheck. Otherwise a short page would reveal that a guess matched redacted-out text.
        hits: dict[int, TicketHit] = {}
        upstream_page, mismatches, more = 0, 0, True
        while more and len(hits) <= page * limit:
            upstream_page += 1
            listed, more = await self._search_page(query, upstream_page, PAGE_SIZE)
            while listed and len(hits) <= page * limit:
                batch, listed = listed[:THREADS_AT_ONCE], listed[THREADS_AT_ONCE:]
                matching = await self._matching(query, batch, threads=len(batch))
                hits.update((reading.record.ticket.id, reading.hit()) for reading in matching)
                mismatches += len(batch) - len(matching)
                if mismatches > MOST_MISMATCHES:
                    raise SourceError("invalid", "This search is too broad to check. Add a word or a filter.")
                still_working()
        return SearchPage(list(hits.values())[(page - 1) * limit : page * limit], more=len(hits) > page * limit)

    async def candidates(self, subject: str, text: str) -> list[CleanedTicket]:
        queries = _candidate_queries(subject, text)

        async def find(query: TicketQuery, threads: int) -> list[CleanedTicket]:
            listed, _ = await self._search_page(query, 1, CANDIDATES // 2)
            return await self._matching(query, listed, threads=threads)

        budgets = [THREADS_FOR_CANDIDATES] + [0] * len(queries)
        found = await together(*map(find, queries, budgets))
        return list({each.record.ticket.id: each for readings in reversed(found) for each in readings}.values())

    async def _search_page(self, query: TicketQuery, page: int, size: int) -> tuple[list[TicketRecord], bool]:
        """One page of Zendesk's hits, and whether there is another. Each hit's only comment is its description."""
        if (page - 1) * size >= MOST_RESULTS:
            advice = "Narrow it, with created>2026-03-01 for example."
            raise SourceError("invalid", f"Zendesk gives at most {MOST_RESULTS:,} results for a search. {advice}")
        params: dict[str, str | int] = {"query": _as_zendesk(query), "per_page": size, "page": page}
        if not query.wanted and not any(each.key == "order_by" for each in query.filters):
            params |= {"sort_by": "created_at", "sort_order": "desc"}  # without words, relevance is unstable
        reply = await self._client.get("search", params | {"include": "tickets(users)"})
        results = (each for each in reply.get("results") or () if each.get("result_type", "ticket") == "ticket")
        tickets = {ticket.id: ticket for ticket in (parsed(RawTicket, each) for each in results)}.values()
        users = await self._tickets.users(
            {each for ticket in tickets for each in ticket.user_ids()}, side_loaded_users(reply)
        )
        records = [
            TicketRecord(
                ticket,
                [RawComment(author_id=ticket.requester_id, body=ticket.description)] if query.phrases else [],
                [users[each] for each in sorted(ticket.user_ids()) if each in users],
            )
            for ticket in tickets
        ]
        return records, bool(reply.get("next_page"))

    async def _matching(
        self, query: TicketQuery, listed: Sequence[TicketRecord], *, threads: int
    ) -> list[CleanedTicket]:
        """The hits that match once redacted. Where the description is not enough, up to `threads` are fetched whole."""
        known = [self._threads.get((each.ticket.id, each.ticket.updated_at), each) for each in listed]
        readings = await _read_all(known)
        matched = set() if query.unwanted else _matches(query, readings)
        undecided = [at for at, each in enumerate(listed) if at not in matched and known[at] is each][:threads]
        whole_tickets = await together(*(self._whole_ticket(listed[at]) for at in undecided))
        for at, reading in zip(undecided, await _read_all(whole_tickets), strict=True):
            readings[at] = reading
        return [
            readings[at] for at in sorted(_matches(query, readings) if whole_tickets or query.unwanted else matched)
        ]

    async def _whole_ticket(self, listed: TicketRecord) -> TicketRecord:
        try:
            record = await self._tickets.fetch(listed.ticket.id)
        except SourceError as error:
            if error.kind == "not_found":  # the index lags behind a deletion
                return listed
            raise
        self.remember(record)
        return record


async def _read_all(records: Sequence[TicketRecord]) -> list[CleanedTicket]:
    return await asyncio.to_thread(lambda: [read(record) for record in records]) if records else []


def _matches(query: TicketQuery, readings: Sequence[CleanedTicket]) -> set[int]:
    """The indexes of the tickets that have the query's words, by the same rules as in a ticket database."""
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute(WORDS_TABLE)
        rows = ((at, searchable(each.subject), searchable(each.text)) for at, each in enumerate(readings))
        db.executemany("INSERT INTO words (rowid, subject, body) VALUES (?, ?, ?)", rows)

        def matching(words: str) -> set[int]:
            return {at for [at] in db.execute("SELECT rowid FROM words WHERE words MATCH ?", (words,))}

        wanted = matching(query.wanted) if query.wanted else set(range(len(readings)))
        return wanted - matching(query.unwanted) if query.unwanted else wanted


def _as_zendesk(query: TicketQuery) -> str:
    """The query in Zendesk's syntax. Excluded words are not sent, as Zendesk would match them in unredacted text."""

    def quoted(value: str) -> str:
        return value if re.fullmatch(r"\w[\w.@+-]*|\d[\dTZ:+-]+", value) else f'"{value}"'

    filters = (f"{'-' * each.negated}{each.key}{each.operator}{quoted(each.value)}" for each in query.filters)
    words = (
        f"{'subject:' * (each.column == 'subject')}{quoted(each.text)}{'*' * each.prefix}"
        for each in query.phrases
        if not each.negated
    )
    return " ".join(("type:ticket", *filters, *words))


def _candidate_queries(subject: str, text: str) -> list[TicketQuery]:
    """A few searches, the most specific first. Each is short, because Zendesk requires every word to match."""
    subject, text = _PLACEHOLDER.sub(" ", subject), _PLACEHOLDER.sub(" ", text)
    topic = similar.key_words(subject, text, 6)
    # Zendesk does not say how common a word is. Identifiers and long words tend to be the rare ones.
    rare = sorted(topic, key=lambda word: -len(word) - 6 * bool(_IDENTIFIER.search(word)))
    searches = [_signature_words(text), topic[:2], rare[:1], rare[1:2]]
    distinct = list(dict.fromkeys(tuple(words) for words in searches if words))[:MOST_SEARCHES]
    return [
        TicketQuery(phrases=[SearchPhrase(word, None, prefix=False, negated=False) for word in words])
        for words in distinct
    ]


def _signature_words(text: str) -> list[str]:
    """From the report's signature: its error's type and function, or else the start of its message or a Sentry id."""
    lines = [
        line.removeprefix(SIGNATURE_PREFIX).split() for line in text.split("\n") if line.startswith(SIGNATURE_PREFIX)
    ]
    for words in lines:
        if len(words) == 3 and "." in words[1]:
            return re.findall(r"\w+", f"{words[0]} {words[2]}")[:4]
    return [word for line in lines[:1] for word in re.findall(r"\w[\w-]*", " ".join(line)) if not word.isdigit()][:3]
