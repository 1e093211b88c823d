"""Everything known about one ticket. None means that a step did not run or failed, never that it found nothing."""

from dataclasses import dataclass, field

from agent.report.schema import Citation, Problem
from servers.git.schema import Culprits, Located
from servers.sentry.schema import Issue
from servers.text.schema import ParsedError
from servers.zendesk.schema import AttachmentDigest, Ticket, TicketHit


@dataclass
class Evidence:
    ticket: Ticket
    label: str  # the ticket's number, or its file's name
    attachments: list[AttachmentDigest] = field(default_factory=list)
    errors: list[ParsedError] = field(default_factory=list)  # from the thread, attachments and Sentry; best first
    issues: list[Issue] | None = None
    similar: list[TicketHit] | None = None
    located: Located | None = None
    culprits: Culprits | None = None
    citations: list[Citation] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    sources_off: list[str] = field(default_factory=list)
    tool_calls: int = 0
