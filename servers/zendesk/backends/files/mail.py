"""Reads an .eml file as a ticket: the message, any messages forwarded inside it, and their attachments."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from email.utils import parsedate_to_datetime

from servers.common.errors import SourceError
from servers.zendesk.backends.files import mime
from servers.zendesk.backends.files.mime import ENCLOSED_MAIL, MailParser, MailPart, MailTooComplexError
from servers.zendesk.records import RawAttachment, RawComment, RawTicket, TicketRecord, User
from servers.zendesk.schema import FILE_TICKET_ID
from servers.zendesk.thread.html import render
from servers.zendesk.thread.markup import HtmlBudget

_ADDRESS_HEADERS = ("from", "reply-to", "cc", "to")
_HEADER_BYTES = 1 << 16
_HEADER_BLOCK = re.compile(rb"(?:\xef\xbb\xbf)?\s*+(?:From .*\n)?((?:[!-9;-~]++:.*\n(?:[ \t].*\n)*+)++)")
_SENDER_HEADER = re.compile(rb"^(?:from|received|return-path|delivered-to):", re.I | re.M)
_PROGRAM_HEADER = re.compile(rb"^(?:mime-version|content-type|message-id|received):", re.I | re.M)


@dataclass(frozen=True)
class AttachedMail:
    """A mail that is attached to a ticket. Nothing in it is redacted."""

    text: str  # its subject and visible text, and those of the mails that it forwards
    files: list[tuple[str, bytes]]  # its own attachments, each with its name
    had_hidden: bool
    limit_passed: str | None  # by HTML that was therefore read as plain text


def is_mail(head: bytes) -> bool:
    """Whether a file starts with headers that a mail program wrote, whatever its name."""
    block = _HEADER_BLOCK.match(head, 0, _HEADER_BYTES)
    return bool(block and _SENDER_HEADER.search(block[1]) and _PROGRAM_HEADER.search(block[1]))


def read_attached_mail(content: bytes) -> AttachedMail:
    """Leaves out the senders and recipients, whose names the ticket's redactor may not know. Raises SourceError."""
    record = read_mail("It", content)  # the caller's message names the file
    texts, had_hidden = [f"Subject: {record.ticket.subject}"], False
    budget, limit_passed = HtmlBudget(), None
    for comment in record.comments:
        if comment.html_body:
            rendered = render(comment.html_body, budget)
            texts.append(rendered.text)
            had_hidden |= rendered.had_hidden
            limit_passed = limit_passed or rendered.limit_passed
        else:
            texts.append(comment.body.replace("\r\n", "\n"))
    files = [(file.file_name, file.data or b"") for _, file in record.attachments()]
    return AttachedMail("\n\n".join(texts) + "\n", files, had_hidden, limit_passed)


def read_mail(name: str, content: bytes) -> TicketRecord:
    """Raises SourceError."""
    parser = MailParser()
    thread = _MailThread(parser)
    try:
        message = parser.parse(content)
        if not _has_headers(message):
            raise SourceError("invalid", f"{name} has no email headers. Save the whole message, or name it .txt.")
        thread.add(message)
        ticket = RawTicket(id=FILE_TICKET_ID, subject=message.header("subject"), created_at=_sent_at(message))
    except MailTooComplexError:
        limits = (
            f"{mime.MOST_PARTS:,} parts, {mime.DEEPEST_PART} levels or {mime.MOST_HEADER_BYTES >> 20} MB of headers"
        )
        raise SourceError("invalid", f"{name} is over the limit of {limits}. Paste its text into a .txt.") from None
    except (RecursionError, ValueError, TypeError):  # the standard library raises each on some malformed header
        raise SourceError("invalid", f"{name} is a damaged email. Save it again, or paste it into a .txt.") from None
    return TicketRecord(ticket, thread.comments, thread.users)


class _MailThread:
    def __init__(self, parser: MailParser) -> None:
        self.comments: list[RawComment] = []
        self.users: list[User] = []
        self._parser = parser
        self._files = 0
        self._html_budget = HtmlBudget()

    def add(self, message: MailPart, *, forwarded: bool = False) -> None:
        for header in _ADDRESS_HEADERS:
            # The outer message is addressed to the help desk, which is often named after the product.
            if forwarded or header != "to":
                self.users += [User(name=name, email=address) for name, address in message.addresses(header)]
        bodies = [{"body": f"Forwarded: {message.header('subject')}"}] if forwarded else []
        files, enclosed = [], []
        for part in _shown_parts(message, self._html_budget):
            if inner := self._enclosed_mail(part):
                enclosed.append(inner)
            elif part.is_body:
                bodies.append({"html_body" if part.is_html_body else "body": part.text()})
            else:
                files.append(self._attachment(part))
        sender = next((name for name, _ in message.addresses("from")), "")
        shared = {"created_at": _sent_at(message), "via": {"source": {"from": {"name": sender}}}}
        for body in bodies or [{}]:
            comment = {"id": len(self.comments) + 1, "attachments": files, **shared, **body}
            self.comments.append(RawComment.model_validate(comment))
            files = []
        while enclosed:
            self.add(enclosed.pop(0), forwarded=True)

    def _enclosed_mail(self, part: MailPart) -> MailPart | None:
        if part.get_content_type() != ENCLOSED_MAIL and not part.file_name.lower().endswith(".eml"):
            return None
        inner = self._parser.parse(part.data, part.depth + 1)
        if not _has_headers(inner):
            return None
        part.set_payload("")  # or each level of a chain of forwards would hold a copy of the next
        return inner

    def _attachment(self, part: MailPart) -> RawAttachment:
        self._files += 1
        data = part.data
        name = part.file_name or f"attachment-{self._files}.{part.get_content_subtype()}"
        return RawAttachment(id=self._files, file_name=name, size=len(data), data=data, inline="content-id" in part)


def _has_headers(message: MailPart) -> bool:
    return any(header in message for header in ("from", "subject", "content-type"))


def _shown_parts(part: MailPart, budget: HtmlBudget) -> list[MailPart]:
    if part.get_content_maintype() != "multipart":
        return [part]
    if not part.children:
        raise ValueError("a multipart message without parts")
    branches = [_shown_parts(child, budget) for child in part.children]
    if part.get_content_subtype() == "alternative":
        return list(_best_alternative(branches, budget))
    return [each for branch in branches for each in branch]


def _best_alternative(branches: list[list[MailPart]], budget: HtmlBudget) -> Iterator[MailPart]:
    """The text of one alternative, and the files of all. HTML is preferred, as it reveals hidden text."""
    in_html = [branch for branch in branches if any(part.is_html_body for part in branch)]
    preferred = [*reversed(in_html), *(branch for branch in branches if not any(part.is_html_body for part in branch))]
    with_text = (branch for branch in preferred if any(_has_text(part, budget) for part in branch))
    chosen = next(with_text, preferred[0])
    for branch in branches:
        for part in branch:
            # An unnamed text of another kind, such as AMP or a calendar entry, repeats the chosen one.
            if branch is chosen or part.file_name or part.get_content_maintype() != "text":
                yield part


def _has_text(part: MailPart, budget: HtmlBudget) -> bool:
    """Hidden text counts, or the plain alternative would pass it off as visible."""
    if not part.is_html_body:
        return part.is_body and bool(part.data.strip())
    rendered = render(part.text(), budget)
    return rendered.had_hidden or any(map(str.isalnum, rendered.text))


def _sent_at(message: MailPart) -> datetime | None:
    try:
        sent = parsedate_to_datetime(message.header("date"))
    except (ValueError, OverflowError):
        return None
    return sent if 1 < sent.year < 9999 else None  # the first and last years may not exist in UTC
