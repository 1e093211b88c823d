"""Everything known about one ticket. None means that a step did not run or failed, never that it found nothing."""

from dataclasses import dataclass, field
from functools import cached_property

from agent.classify.wording import Wording
from agent.report.schema import Citation, Kind, Problem
from servers.common.schema import Call, R
from servers.common.text.http_errors import names_http_error
from servers.common.text.schema import ParsedError
from servers.common.text.versions import ReportedVersions, read_versions
from servers.git.schema import Culprits, Located, Revision
from servers.sentry.schema import Issue
from servers.zendesk.schema import AttachmentDigest, Comment, Precedent, Ticket, TicketHit, Unread, is_staff

LONGEST_EXCERPT = 240


@dataclass(frozen=True)
class FoundIncident:
    tickets: list[int]  # oldest first
    customers: int
    severe_customers: int  # whose tickets read as stopped work, or as lost data or money
    minutes: int
    about: str  # in our own words, never a customer's

    def __str__(self) -> str:
        time = "a minute" if self.minutes == 1 else f"{self.minutes} minutes"
        return f"{len(self.tickets)} tickets from {self.customers} customers in {time}, about {self.about}"


@dataclass
class Evidence:
    ticket: Ticket
    label: str  # the ticket's number, or its file's name
    attachments: list[AttachmentDigest] = field(default_factory=list)
    unread: list[Unread] = field(default_factory=list)
    errors: list[ParsedError] = field(default_factory=list)  # from the thread, attachments and Sentry; best first
    issues: list[Issue] | None = None
    wording: Wording = field(default_factory=Wording)
    kind: Kind = "bug"
    flags: list[str] = field(default_factory=list)
    language: str | None = None  # the customer's, as ISO 639-1; None if it could not be told
    asks_to_close: bool = False  # the customer's last comment says that nothing more is needed
    similar: list[TicketHit] | None = None
    incident: FoundIncident | None = None  # also None if there is none
    precedent: Precedent = field(default_factory=Precedent)  # from other customers' threads, so never for a model
    located: Located | None = None
    culprits: Culprits | None = None
    citations: list[Citation] = field(default_factory=list)
    cites: dict[str, list[str]] = field(default_factory=dict)  # a field of the report, and its citations' ids
    problems: list[Problem] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    sources_off: list[str] = field(default_factory=list)
    tool_calls: int = 0

    def cite(self, call: type[Call[R]], excerpt: str, *supports: str) -> None:
        excerpt = " ".join(excerpt[: 2 * LONGEST_EXCERPT].split())[:LONGEST_EXCERPT]
        citation = Citation(id=f"E{len(self.citations) + 1}", server=call.server, tool=call.tool, excerpt=excerpt)
        self.citations.append(citation)
        for name in supports:
            self.cites.setdefault(name, []).append(citation.id)

    @property
    def revisions(self) -> list[Revision]:
        return self.located.revisions if self.located else []

    @cached_property
    def comments(self) -> list[Comment]:
        """Without our public replies, since "is this urgent?" or "try 4.19" would be read as facts."""
        first, rest = self.ticket.comments[:1], [*self.ticket.comments[1:], *self.ticket.highlights]
        return first + [each for each in rest if each.private or not is_staff(each.by)]

    @cached_property
    def customer_comments(self) -> list[Comment]:
        return [each for each in self.comments if not each.private and not is_staff(each.by)]

    @cached_property
    def report_text(self) -> str:
        """Those comments and the ticket's custom fields, as one text, without the subject."""
        fields = (f"{name}: {value}" for name, value in self.ticket.fields.items())
        return "\n\n".join([*(comment.text for comment in self.comments), *fields])

    @cached_property
    def text_with_subject(self) -> str:
        return f"{self.ticket.subject}\n{self.report_text}"

    @cached_property
    def names_http_error(self) -> bool:
        return names_http_error(self.text_with_subject)

    @cached_property
    def version_lines(self) -> str:
        """The attachments' lines that state a version. It is cached, so read it only after the attachments."""
        return "\n".join(line for digest in self.attachments for line in digest.versions)

    @cached_property
    def versions(self) -> ReportedVersions:
        return read_versions(f"{self.text_with_subject}\n{self.version_lines}")
