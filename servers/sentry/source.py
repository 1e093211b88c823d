"""What a Sentry back end answers. None means that Sentry has no such thing; a failure raises SourceError."""

from dataclasses import dataclass
from typing import Protocol

from servers.common.text.sentry_refs import SentryOrganization
from servers.sentry.records import EventRecord, IssueRecord


@dataclass(frozen=True, kw_only=True)
class IssueSearch:
    """With no field set, every issue. Resolved and archived ones are included."""

    type: str | None = None  # of any exception in the chain
    text: str | None = None  # a part of the title or message, in any case
    status: str | None = None


class SentrySource(Protocol):
    home: SentryOrganization | None  # to tell whether a link points here

    async def issue(self, issue_id: str) -> IssueRecord | None: ...

    async def issue_id(self, short_id: str) -> str | None: ...

    async def event(self, event_id: str) -> EventRecord | None: ...

    async def latest_event(self, issue_id: str) -> EventRecord | None: ...

    async def search(self, search: IssueSearch) -> list[IssueRecord]:
        """Most recently seen first."""

    async def check(self) -> str:
        """Reach the source, and describe it."""

    async def close(self) -> None: ...
