"""Cleans and redacts a whole ticket, with one Redactor. Nothing is cut short until it has been redacted."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from servers.common.text.redact import Redactor
from servers.common.text.schema import ParsedError
from servers.common.text.sentry_refs import find_refs
from servers.common.text.signature import signature
from servers.common.text.strings import shortened
from servers.common.text.traces import MOST_CHARACTERS, ErrorFinder
from servers.zendesk.note import is_note
from servers.zendesk.records import TicketRecord
from servers.zendesk.schema import Attachment, Comment, TicketHit
from servers.zendesk.similar import ComparedTicket
from servers.zendesk.thread.bodies import ThreadText
from servers.zendesk.thread.people import AuthorLabels, redactor_for

LONGEST_LABEL = 300  # a subject, a tag, a field's value or a file's name
GIST_CHARACTERS = 4000


class _FoundErrors(NamedTuple):
    distinct: list[ParsedError]
    stopped_short: bool


@dataclass(frozen=True)
class CleanedTicket:
    """A ticket without hidden text, quoted history or sensitive values. `record` is still the unredacted original."""

    record: TicketRecord
    redactor: Redactor
    subject: str
    organization: str
    tags: list[str]
    fields: dict[str, str]
    comments: list[Comment]
    attachments: list[Attachment]
    flags: list[str]
    text_gaps: list[str]

    @property
    def gaps(self) -> list[str]:
        """What was past a limit, and how it was read instead."""
        if not self._found_errors.stopped_short:
            return self.text_gaps
        stopped = f"Errors were read only from the first {MOST_CHARACTERS:,} characters of traces in the thread."
        return [*self.text_gaps, stopped]

    @property
    def errors(self) -> list[ParsedError]:
        """Each distinct error, those with a stack first."""
        return self._found_errors.distinct

    @cached_property
    def _found_errors(self) -> _FoundErrors:
        finder = ErrorFinder()
        texts = dict.fromkeys((*(comment.text for comment in self.comments), *self.fields.values(), self.subject))
        found = [error for text in texts for error in finder.errors_in(text)]
        distinct: dict[object, ParsedError] = {}
        headlines: set[str] = set()
        for error in sorted(found, key=lambda error: not error.frames):
            if error.frames or error.headline not in headlines:
                distinct.setdefault((error.headline, *((at.file, at.line) for at in error.frames[:1])), error)
                headlines.update(each.headline for each in error.chain())
        return _FoundErrors(list(distinct.values()), finder.stopped_short)

    @cached_property
    def sentry_refs(self) -> list[str]:
        return find_refs(f"{self.subject}\n{self.text}")

    @property
    def text(self) -> str:
        """All that a search may match, besides the subject."""
        fields = (f"{title}: {value}" for title, value in self.fields.items())
        return "\n".join(
            (*(comment.text for comment in self.comments), *fields, *self.tags, str(self.record.ticket.id))
        )

    def hit(self) -> TicketHit:
        ticket = self.record.ticket
        return TicketHit(
            id=ticket.id,
            subject=self.subject,
            status=ticket.status,
            created_at=ticket.created_at,
            updated_at=ticket.updated_at,
        )

    def candidate(self) -> ComparedTicket:
        """What the ranker compares: the signature of the whole thread, and its first comment."""
        text = "\n".join((*signature(self.errors, self.sentry_refs), *(each.text for each in self.comments[:1])))
        ticket = self.record.ticket
        gist = text[:GIST_CHARACTERS]
        return ComparedTicket(ticket.id, self.subject, gist, ticket.created_at, ticket.status, ticket.updated_at)


def read(record: TicketRecord, between_comments: Callable[[], None] = lambda: None) -> CleanedTicket:
    """Takes time in proportion to the thread's length, so a server reads long ones off the event loop."""
    cleaner = _TicketCleaner(record, between_comments)
    reading = _read(record, cleaner)
    # A second pass removes unlabelled copies of a secret that came before its labelled one.
    return _read(record, cleaner) if cleaner.redactor.found_credential else reading


def _read(record: TicketRecord, cleaner: "_TicketCleaner") -> CleanedTicket:
    subject = cleaner.label(record.ticket.subject)
    organization = cleaner.label(record.name_of("organization", record.ticket.organization_id))
    comments = list(cleaner.comments())
    tags = [cleaner.label(tag) for tag in record.ticket.tags]
    fields = dict(cleaner.fields())
    attachments = [
        Attachment(id=file.id, name=cleaner.label(file.file_name), size=file.size, private=not comment.public)
        for comment, file in sorted(record.attachments(), key=lambda pair: pair[1].inline)
        if file.id is not None
    ]
    raised = {"leaked_credential": cleaner.redactor.found_credential, "hidden_text": cleaner.text.found_hidden}
    flags = [flag for flag, is_raised in raised.items() if is_raised]
    gaps = list(cleaner.text.gaps)
    return CleanedTicket(
        record, cleaner.redactor, subject, organization, tags, fields, comments, attachments, flags, gaps
    )


class _TicketCleaner:
    def __init__(self, record: TicketRecord, between_comments: Callable[[], None]) -> None:
        self._record, self._between_comments = record, between_comments
        self.redactor = redactor_for(record)
        self.text = ThreadText()
        self._bodies: dict[int, str] = {}  # by their place in the thread, kept for the second pass

    def label(self, text: str) -> str:
        return text and shortened(" ".join(self.redactor(self.text.visible(text)).split()), LONGEST_LABEL)

    def comments(self) -> Iterator[Comment]:
        authors = AuthorLabels(self._record)
        for place, comment in enumerate(self._record.comments):
            self._between_comments()
            by = authors.label(comment)
            # An export does not say which user is ours, so any agent's triage note is left out.
            if by.startswith("agent") and is_note(comment):
                continue
            # Quotes are matched before redaction, which may treat a rewrapped secret differently from the original.
            if place not in self._bodies:
                self._bodies[place] = self.text.body_of(comment, authors.name(comment))
            text = self.redactor(self._bodies[place])
            if text := text or ("(attachment only)" if comment.attachments else ""):
                at = (
                    comment.created_at.isoformat(timespec="minutes").replace("+00:00", "Z")
                    if comment.created_at
                    else ""
                )
                yield Comment(by=by, at=at, text=text, private=not comment.public)

    def fields(self) -> Iterator[tuple[str, str]]:
        for field in self._record.ticket.custom_fields:
            if field.value:
                known = self._record.fields.get(field.id)
                title = self.label(known.title if known and known.title else f"field {field.id}").replace(":", "")
                names = {option.value: option.name for option in known.custom_field_options} if known else {}
                values = ["yes"] if field.value is True else field.value
                if isinstance(values, str):
                    values = [values]
                value = ", ".join(names.get(each) or each for each in values)
                # The title is the context that shows a value to be secret, as in "API key: ...".
                yield title, shortened(self.redactor(f"{title}: {self.text.visible(value)}").partition(": ")[2], 2000)
