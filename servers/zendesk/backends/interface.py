"""What a back end provides. Each method raises SourceError."""

from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import BinaryIO, Protocol, Self

from servers.common.ticket_fields import WantedFields
from servers.zendesk.field_update import FieldUpdate
from servers.zendesk.query import TicketQuery
from servers.zendesk.records import RawAttachment, TicketRecord
from servers.zendesk.schema import ArrivalsPage, LearntGroup, RouteOutcome, RouteTicket, TicketHit
from servers.zendesk.similar import ComparedTicket, TermFrequencies

CANDIDATES = 50
NO_BYTES = "the export names this file but does not hold it"


class UnreadableAttachment(Exception):
    """An attachment that can never be read. The message is the reason."""

    @classmethod
    def too_large(cls, limit: int) -> Self:
        return cls(f"larger than the limit of {limit / 2**20:,.0f} MB")


@dataclass(frozen=True)
class SearchPage:
    hits: list[TicketHit]
    more: bool


@dataclass(frozen=True)
class DuplicateCandidates:
    """Tickets that may report the same fault, redacted, for the ranker to put in order."""

    tickets: list[ComparedTicket]
    background: TermFrequencies | None = None


class TicketReader(Protocol):
    async def fetch(self, ticket_id: int, host: str | None = None) -> TicketRecord:
        """The ticket as it is now. If the user gave a URL, `host` is its host, which must be the account's."""

    def open(self, ticket_id: int, attachment: RawAttachment) -> AbstractAsyncContextManager[BinaryIO]:
        """The attachment's bytes, seekable. Raises UnreadableAttachment."""

    async def preview(self, record: TicketRecord, wanted: WantedFields) -> FieldUpdate:
        """What an update would set on a ticket from `fetch`."""

    async def status(self) -> str: ...


class TicketSource(TicketReader, Protocol):
    async def search(self, query: TicketQuery, page: int, limit: int) -> SearchPage: ...

    async def candidates(self, subject: str, text: str) -> DuplicateCandidates: ...

    async def arrivals(self, ticket_id: int, shift: int) -> ArrivalsPage:
        """The page that holds the ticket, or the one so many pages later. Its text is redacted."""

    async def route(self, ticket_id: int, subject: str, text: str) -> LearntGroup | None:
        """The likeliest group for a report that `candidates` was just given. The ticket of this id has no say."""

    async def answer_on(self, ticket_id: int) -> str | None:
        """What our agents answered on one of those candidates, redacted."""

    def holds_thread(self, ticket_id: int) -> bool:
        """Whether `answer_on` would need no request."""

    async def groups(self) -> dict[int, str]:
        """The names of the groups of agents, by id. A database may know none."""

    async def update(self, call: RouteTicket) -> RouteOutcome:
        """Adds the note if it is due, and sets the fields that may change: both at once, or neither."""

    async def close(self) -> None: ...
