"""The Zendesk server's tools and what they return."""

from datetime import datetime
from typing import Annotated, ClassVar, Literal

from pydantic import Field, WithJsonSchema

from servers.common.schema import Call, Illustrated, R, Result, Role
from servers.common.text.schema import ParsedError
from servers.common.ticket_fields import FieldChanges, WantedFields

FILE_TICKET_ID = 0  # the ticket of a private file server; no real ticket has this number
ARRIVALS_A_PAGE = 100  # as many as Zendesk gives in one request
MOST_LABELS = 50  # of a ticket's tags, fields or links, the most that are given
SEARCH_PAGE = 100  # the most hits on one page
MOST_SEARCH_HITS = 1000  # Zendesk's limit for one search, over all its pages


def is_staff(author: str) -> bool:
    """Whether a comment's `by` is the help desk's side of the thread."""
    return author.startswith(("agent", "system"))


class Comment(Result):
    by: str  # a role and a number that is stable within the ticket, such as "requester" or "agent 2"
    at: str
    text: str
    private: bool = False


class Attachment(Result):
    id: int
    name: str
    size: int = 0
    private: bool = False


class Link(Result):
    relation: Literal["merged_into", "merged_from", "follow_up_of", "followed_up_by", "problem"]
    ticket_id: int


class TicketActivity(Result):
    """What tells a watcher whether the ticket needs a triage."""

    matches: bool | None  # null if only Zendesk's own search can tell
    updated_at: datetime | None = None
    customer_comment_id: int = 0  # of the last comment by a customer
    customer_wrote_at: datetime | None = None


class RouteOutcome(Result):
    posted: bool
    applied: FieldChanges = {}
    problem: str | None = None  # why something that was asked for could not be set


class Ticket(Result):
    id: int
    subject: str
    status: str
    url: str | None = None
    created_at: datetime | None = None
    type: str | None = None
    priority: str | None = None
    tags: list[str] = []
    fields: dict[str, str] = {}
    requester_id: int | None = None
    organization_id: int | None = None
    organization: str | None = None
    group_id: int | None = None
    group: str | None = None
    assignee_id: int | None = None
    links: list[Link] = []
    comments: list[Comment] = []
    more: str | None = None  # what was left out, and how to get it
    # The rest comes from the whole thread, whichever page is shown.
    last_comment_id: int | None = None
    attachments: list[Attachment] = []
    errors: list[ParsedError] = []
    sentry_refs: list[str] = []
    highlights: list[Comment] = []  # lines on versions and impact, from comments that are not on this page
    flags: list[str] = []
    gaps: list[str] = []  # what was past a limit, and how it was read instead
    was_triaged: bool = False  # so we may have set its fields, and someone may have undone that
    activity: TicketActivity | None = None  # when read with `matching`
    preview: RouteOutcome | None = None  # when read with `preview`, in place of the thread


class TicketHit(Result):
    id: int
    subject: str
    status: str
    created_at: datetime | None = None
    updated_at: datetime | None = None
    score: float = 0  # 0 to 1, when searching with `like`
    strong: bool = False  # very likely the same fault


class Arrival(Result):
    id: int
    created_at: datetime | None = None
    subject: str = ""
    text: str = ""  # its errors' signature, then the start of its first comment
    organization_id: int | None = None
    requester_id: int | None = None


class ArrivalsPage(Result):
    """Pages are the same whichever of their tickets is asked for, so a caller can keep them by number."""

    number: int
    tickets: list[Arrival] = []  # oldest first
    room: int = 0  # how many more tickets can still arrive on this page


class LearntGroup(Result):
    id: int
    name: str | None = None
    confidence: float
    words: list[str] = []  # of the report's own, those that speak most for the group
    learnt_from: int  # how many solved tickets


class EarlierAnswer(Result):
    ticket_id: int
    excerpt: str


class Precedent(Result):
    group: LearntGroup | None = None
    answer: EarlierAnswer | None = None  # on a solved ticket that matches strongly
    gaps: list[str] = []


class TicketHits(Result):
    tickets: list[TicketHit] = []
    arrivals: ArrivalsPage | None = None  # when searching with `near`
    precedent: Precedent | None = None
    more: str | None = None


class LogGroup(Result):
    message: str
    count: int
    member: str | None = None
    line: int | None = None
    first: str | None = None
    last: str | None = None


class Unread(Result):
    name: str
    reason: str


class AttachmentDigest(Illustrated):
    name: str
    members: list[str] = []
    groups: list[LogGroup] = []
    errors: list[ParsedError] = []
    versions: list[str] = []  # the lines that state them
    sentry_refs: list[str] = []
    lines: list[str] = []  # when searching or reading by line
    unread: list[Unread] = []
    flags: list[str] = []
    more: str | None = None


class NoteSection(Result):
    heading: str
    lines: list[str]
    style: Literal["list", "steps", "links", "draft", "code"] = "list"


class NoteOutcome(Result):
    posted: bool  # false when the ticket already has this note
    detail: str


class ZendeskCall(Call[R]):
    server: ClassVar[Role] = "zendesk"
    seconds: ClassVar[float] = 25


class GetTicket(ZendeskCall[Ticket]):
    """Read a ticket: its cleaned, redacted thread, with the errors and attachments found anywhere in it."""

    tool = "get_ticket"

    ticket_id: int
    page: int = Field(1, ge=1)
    host: str | None = None  # of the URL that the number came from, so that another account's is refused
    matching: str | None = None  # a search to test the ticket against, since Zendesk's index lags by minutes
    preview: Annotated[WantedFields | None, WithJsonSchema({"type": "object"})] = None  # a dry run of route_ticket


class SearchTickets(ZendeskCall[TicketHits]):
    """Search tickets by words, or status:open and the like. To find duplicates of a report, give its subject as
    query and its text as like. near (a ticket id) lists the 100 opened around it instead; shift moves by 100s.
    With like, precedent_for (its id, or 0) adds the group that solves such tickets, and an earlier answer."""

    tool = "search_tickets"

    query: str
    limit: int = Field(10, ge=1)
    like: str | None = None
    around: datetime | None = None  # when the report in `like` was opened
    near: int | None = None
    shift: int = 0
    precedent_for: int | None = None
    page: int = Field(1, ge=1)


class ReadAttachment(ZendeskCall[AttachmentDigest]):
    """Digest an attachment or archive: members, grouped errors, traces, versions. Or give search (plain text) or
    line to see lines, of one member if named."""

    tool = "read_attachment"

    ticket_id: int
    attachment_id: int
    member: str | None = None
    search: str | None = None
    line: int | None = Field(None, ge=1)


class AddInternalNote(ZendeskCall[NoteOutcome]):
    """Add one private, plain-text note. Repeating it adds nothing until a value in findings changes or, without
    findings, until the ticket has a newer comment than last_comment_id."""

    tool = "add_internal_note"
    scope = "write"

    ticket_id: int
    note: str
    last_comment_id: int | None = None
    partial: bool = False
    once: bool = False  # no second note for one comment, whatever has changed
    sections: list[NoteSection] = []
    findings: dict[str, str | None] | None = None  # a null value leaves that finding as the last note had it


class RouteTicket(WantedFields, ZendeskCall[RouteOutcome]):
    """Fill empty fields and add tags; if unassigned, raise priority or leave an intake group. People's choices stay.
    note: add_internal_note's arguments."""

    tool = "route_ticket"
    scope = "route"

    ticket_id: int
    note: Annotated[AddInternalNote | None, WithJsonSchema({"type": "object"})] = None

    @property
    def sets_fields(self) -> bool:
        return bool(self.priority or self.type or self.group or self.tags or self.stale_tags)
