"""The Sentry server's tools and what they return."""

from datetime import datetime
from typing import ClassVar

from pydantic import Field

from servers.common.schema import Call, R, Result, Role
from servers.common.text.schema import Frame, ParsedError


class Issue(Result):
    id: str
    short_id: str
    title: str
    status: str
    substatus: str | None = None
    url: str | None = None
    events: int = 0
    users: int = 0
    first_seen: datetime | None = None
    last_seen: datetime | None = None
    first_release: str | None = None
    resolved_in: str | None = None
    release: str | None = None  # of the event shown
    own_event: bool = False  # the event shown is the one that the ticket names, not merely the latest
    error: ParsedError | None = None
    matched_by: str | None = None  # why this is the ticket's issue; None in a search by words
    more: str | None = None


class Issues(Result):
    issues: list[Issue] = []
    more: str | None = None
    failure: str | None = None  # of a part of the search; the issues come from the rest


class SentryCall(Call[R]):
    server: ClassVar[Role] = "sentry"
    seconds: ClassVar[float] = 12


class SearchIssues(SentryCall[Issues]):
    """Find the Sentry issues behind a ticket: by refs (event ids, short ids, links), else by error
    ("Type: message"), frames and time. Or search by the words in query."""

    tool = "search_issues"

    query: str = ""
    refs: list[str] = []
    error: str | None = None
    frames: list[Frame] = []
    around: datetime | None = None
    limit: int = Field(5, ge=1)


class GetIssue(SentryCall[Issue]):
    """Read a Sentry issue by id, short id, event id or link: stack, users affected, releases and status."""

    tool = "get_issue"

    ref: str
