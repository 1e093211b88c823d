"""What a back end provides. Each method raises SourceError."""

from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import BinaryIO, Protocol, Self

from servers.zendesk.query import Query
from servers.zendesk.records import RawAttachment, Record
from servers.zendesk.schema import AddInternalNote, NoteOutcome, TicketHit
from servers.zendesk.similar import Background, Candidate

CANDIDATES = 50
NO_BYTES = "the export names this file but does not hold it"


class Unreadable(Exception):
    """An attachment that can never be read. The message is the reason."""

    @classmethod
    def too_large(cls, limit: int) -> Self:
        return cls(f"larger than the limit of {limit / 2**20:,.0f} MB")


@dataclass(frozen=True)
class Found:
    hits: list[TicketHit]
    more: bool


@dataclass(frozen=True)
class Pool:
    """Tickets that may report the same fault, redacted, for the ranker to put in order."""

    tickets: list[tuple[TicketHit, Candidate]]
    background: Background | None = None


class Reader(Protocol):
    async def fetch(self, ticket_id: int, host: str | None = None) -> Record:
        """The ticket as it is now. `host` is that of the URL which named it, and must be the account's."""

    def open(self, ticket_id: int, attachment: RawAttachment) -> AbstractAsyncContextManager[BinaryIO]:
        """The attachment's bytes, seekable. Raises Unreadable."""

    async def status(self) -> str: ...


class Source(Reader, Protocol):
    async def search(self, query: Query, page: int, limit: int) -> Found: ...

    async def candidates(self, subject: str, text: str) -> Pool: ...

    async def add_note(self, call: AddInternalNote) -> NoteOutcome: ...

    async def close(self) -> None: ...
