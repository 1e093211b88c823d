"""Cleans and redacts a whole ticket, with one Redactor. Nothing is cut short until it has been redacted."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from servers.common.text.clean import has_hidden, visible
from servers.common.text.redact import Redactor
from servers.common.text.schema import ParsedError
from servers.common.text.sentry_refs import find_refs
from servers.common.text.signature import signature
from servers.common.text.strings import shortened
from servers.common.text.traces import parse_errors
from servers.zendesk.note import is_note
from servers.zendesk.records import RawComment, TicketRecord
from servers.zendesk.schema import Attachment, Comment, TicketHit
from servers.zendesk.similar import ComparedTicket
from servers.zendesk.thread.people import AuthorLabels, redactor_for
from servers.zendesk.thread.trim import QuoteTrimmer

LONGEST_LABEL = 300  # a subject, a tag, a field's value or a file's name
GIST_CHARACTERS = 4000

# Whoever has one of these addresses can fetch the file or hear the call.
_PRIVATE_LINK = re.compile(r"https?://[^\s/]{1,255}/(?:attachments/token|api/v2/channels/voice)/[^\s)>\]\"']*")


@dataclass(frozen=True)
class CleanedTicket:
    """A ticket without hidden text, quoted history or sensitive values. `record` is still the unredacted original."""

    record: TicketRecord
    redactor: Redactor
    subject: str
    tags: list[str]
    fields: dict[str, str]
    comments: list[Comment]
    attachments: list[Attachment]
    flags: list[str]

    @cached_property
    def errors(self) -> list[ParsedError]:
        """Each distinct error, those with a stack first."""
        texts = dict.fromkeys((*(comment.text for comment in self.comments), *self.fields.values(), self.subject))
        found = sorted((error for text in texts for error in parse_errors(text)), key=lambda error: not error.frames)
        distinct: dict[object, ParsedError] = {}
        headlines: set[str] = set()
        for error in found:
            if error.frames or error.headline not in headlines:
                distinct.setdefault((error.headline, *((at.file, at.line) for at in error.frames[:1])), error)
                headlines.update(each.headline for each in error.chain())
        return list(distinct.values())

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
        return TicketHit(id=ticket.id, subject=self.subject, status=ticket.status, created_at=ticket.created_at)

    def candidate(self) -> ComparedTicket:
        """What the ranker compares: the signature of the whole thread, and its first comment."""
        text = "\n".join((*signature(self.errors, self.sentry_refs), *(each.text for each in self.comments[:1])))
        return ComparedTicket(
            self.record.ticket.id, self.subject, text[:GIST_CHARACTERS], self.record.ticket.created_at
        )


def read(record: TicketRecord) -> CleanedTicket:
    """Takes time in proportion to the thread's length, so a server reads long ones off the event loop."""
    cleaner = _TicketCleaner(record)
    reading = _read(record, cleaner)
    # A second pass removes unlabelled copies of a secret that came before its labelled one.
    return _read(record, cleaner) if cleaner.redactor.found_credential else reading


def _read(record: TicketRecord, cleaner: "_TicketCleaner") -> CleanedTicket:
    subject = cleaner.label(record.ticket.subject)
    comments = list(cleaner.comments())
    tags = [cleaner.label(tag) for tag in record.ticket.tags]
    fields = dict(cleaner.fields())
    attachments = [
        Attachment(id=file.id, name=cleaner.label(file.file_name), size=file.size, private=not comment.public)
        for comment, file in sorted(record.attachments(), key=lambda pair: pair[1].inline)
        if file.id is not None
    ]
    raised = {"leaked_credential": cleaner.redactor.found_credential, "hidden_text": cleaner.found_hidden}
    flags = [flag for flag, is_raised in raised.items() if is_raised]
    return CleanedTicket(record, cleaner.redactor, subject, tags, fields, comments, attachments, flags)


class _TicketCleaner:
    def __init__(self, record: TicketRecord) -> None:
        self._record = record
        self.redactor = redactor_for(record)
        self.found_hidden = False

    def label(self, text: str) -> str:
        return shortened(" ".join(self.redactor(self._visible(text)).split()), LONGEST_LABEL)

    def comments(self) -> Iterator[Comment]:
        speakers, trim = AuthorLabels(self._record), QuoteTrimmer()
        for comment in self._record.comments:
            by = speakers.label(comment)
            # An export does not say which user is ours, so any agent's triage note is left out.
            if by.startswith("agent") and is_note(comment):
                continue
            # Quotes are matched before redaction, which may treat a rewrapped secret differently from the original.
            text = self.redactor(trim(self._body(comment), speakers.name(comment)))
            if text := text or ("(attachment only)" if comment.attachments else ""):
                at = f"{comment.created_at:%Y-%m-%dT%H:%MZ}" if comment.created_at else ""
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
                yield title, shortened(self.redactor(f"{title}: {self._visible(value)}").partition(": ")[2], 2000)

    def _body(self, comment: RawComment) -> str:
        text = comment.plain_body or comment.body
        if comment.html_body:
            from servers.zendesk.thread.html import render

            rendered = render(comment.html_body)
            text = rendered.text
            self.found_hidden |= rendered.had_hidden
        if comment.data and comment.data.transcription_text not in text:
            text += f"\n\nTranscript: {comment.data.transcription_text}"
        return _PRIVATE_LINK.sub("[file link]", self._visible(text))

    def _visible(self, text: str) -> str:
        self.found_hidden |= has_hidden(text)
        return visible(text)
