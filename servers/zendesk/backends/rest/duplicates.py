"""Finds tickets that may report the same fault. Reports that come together share their searches."""

import asyncio
import re
from dataclasses import dataclass
from datetime import datetime
from weakref import WeakValueDictionary

from cachetools import TTLCache

from servers.common.concurrency import together
from servers.common.deadline import holding
from servers.common.text.clean import PLACEHOLDER
from servers.common.text.signature import SIGNATURE_PREFIX
from servers.zendesk import similar
from servers.zendesk.backends.interface import CANDIDATES
from servers.zendesk.backends.rest.client import ZendeskClient
from servers.zendesk.backends.rest.search import ZendeskSearch
from servers.zendesk.backends.rest.tickets import rough_bytes
from servers.zendesk.query import SearchPhrase, TicketQuery
from servers.zendesk.records import RawTicket, TicketRecord
from servers.zendesk.thread.reading import CleanedTicket

MOST_SEARCHES = 3  # for one report
MOST_THREADS = 3  # fetched for one report, to check the hits of its first search
ENOUGH_MATCHES = 11  # the report itself, and as many others as a triage lists
SEARCH_SECONDS = 120  # Zendesk's own index lags by minutes
SEARCHES_BYTES = 8 << 20

_IDENTIFIER = re.compile(r"[a-z][A-Z]|[_\d]")

Words = tuple[str, ...]


@dataclass(frozen=True)
class _KeptSearch:
    hits: list[TicketRecord]
    made_after: datetime  # by Zendesk's clock


class DuplicateFinder:
    def __init__(self, client: ZendeskClient, search: ZendeskSearch) -> None:
        self._client = client
        self._search = search
        self._searches: TTLCache[Words, _KeptSearch] = TTLCache(
            SEARCHES_BYTES, SEARCH_SECONDS, getsizeof=lambda kept: sum(rough_bytes(h.comments) for h in kept.hits) + 500
        )
        self._locks: WeakValueDictionary[Words, asyncio.Lock] = WeakValueDictionary()

    def forget_searches_before(self, ticket: RawTicket) -> None:
        """A ticket's duplicates are never taken from a search that was made before its last change."""
        for words, kept in list(self._searches.items()):
            if ticket.updated_at and kept.made_after <= ticket.updated_at:
                self._searches.pop(words, None)

    async def candidates(self, subject: str, text: str) -> list[CleanedTicket]:
        searches = _searches(subject, text)
        found = await together(*(self._find(words, 0 if at else MOST_THREADS) for at, words in enumerate(searches)))
        return list({each.record.ticket.id: each for readings in reversed(found) for each in readings}.values())

    async def _find(self, words: Words, threads: int) -> list[CleanedTicket]:
        query = TicketQuery(
            phrases=[SearchPhrase(word, None, prefix=False, negated=False, bare=True) for word in words]
        )
        async with holding(self._locks.setdefault(words, asyncio.Lock())):
            if not (kept := self._searches.get(words)):
                made_after = self._client.clock
                hits, _ = await self._search.listed(query, 1, CANDIDATES // 2)
                self._searches[words] = kept = _KeptSearch(hits, made_after)
        return await self._search.matching(query, kept.hits, most_fetched=threads, enough=ENOUGH_MATCHES)


def _searches(subject: str, text: str) -> list[Words]:
    """A few searches, the most specific first. Each is short, because Zendesk requires every word to match."""
    subject, text = PLACEHOLDER.sub(" ", subject), PLACEHOLDER.sub(" ", text)
    topic = similar.key_words(subject, text, 6)
    # Zendesk does not say how common a word is. Identifiers and long words tend to be the rare ones.
    rare = sorted(topic, key=lambda word: -len(word) - 6 * bool(_IDENTIFIER.search(word)))
    searches = [_signature_words(text), topic[:2], rare[:1], rare[1:2]]
    return list(dict.fromkeys(tuple(map(str.lower, words)) for words in searches if words))[:MOST_SEARCHES]


def _signature_words(text: str) -> list[str]:
    """From the report's signature: its error's type and function, or else the start of its message or a Sentry id."""
    lines = [
        line.removeprefix(SIGNATURE_PREFIX).split() for line in text.split("\n") if line.startswith(SIGNATURE_PREFIX)
    ]
    for words in lines:
        if len(words) == 3 and "." in words[1]:
            return re.findall(r"\w+", f"{words[0]} {words[2]}")[:4]
    return [word for line in lines[:1] for word in re.findall(r"\w[\w-]*", " ".join(line)) if not word.isdigit()][:3]
