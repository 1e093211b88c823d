"""Reads an .eml file as a ticket: the message, any messages forwarded inside it, and their attachments."""

import codecs
import email
import email.policy
from collections.abc import Iterator
from email.message import EmailMessage, MIMEPart
from email.utils import getaddresses
from typing import Any

from servers.common.errors import SourceError
from servers.zendesk.records import RawAttachment, RawComment, RawTicket, TicketRecord, User
from servers.zendesk.schema import FILE_TICKET_ID

_ADDRESS_HEADERS = ("from", "reply-to", "cc", "to")


def read_mail(name: str, content: bytes) -> TicketRecord:
    try:
        message = email.message_from_bytes(content.removeprefix(codecs.BOM_UTF8).lstrip(), policy=email.policy.default)
        if not any(header in message for header in ("from", "subject", "content-type")):
            raise SourceError("invalid", f"{name} has no email headers. Save the whole message, or name it .txt.")
        mail = _MailParts()
        mail.read(message)
        subject = _header(message, "subject")
    except LookupError as error:
        raise SourceError("invalid", f"{name} cannot be decoded ({error}). Save it again as UTF-8.") from None
    except (RecursionError, ValueError):
        raise SourceError("invalid", f"{name} is a damaged email. Save it again, or paste it into a .txt.") from None
    ticket = RawTicket(id=FILE_TICKET_ID, subject=subject, created_at=_sent_at(message))
    return TicketRecord(ticket, mail.comments, mail.users)


class _MailParts:
    def __init__(self) -> None:
        self.comments: list[RawComment] = []
        self.users: list[User] = []
        self._files = 0

    def read(self, message: EmailMessage, *, forwarded: bool = False) -> None:
        for header in _ADDRESS_HEADERS:
            # The outer message is addressed to the help desk, which is often named after the product.
            if forwarded or header != "to":
                self.users += [User(name=name, email=at) for name, at in getaddresses([_header(message, header)])]
        sender = getaddresses([_header(message, "from")])[0][0] if "from" in message else ""
        via: Any = {"source": {"from": {"name": sender}}}
        own = [RawComment(body=f"Forwarded: {_header(message, 'subject')}")] if forwarded else []
        files, inner = [], []
        for part in _shown_parts(message):
            if part.get_content_type() == "message/rfc822":
                inner.append(part.get_content())
            elif _is_body(part):
                text = _bytes(part).decode(part.get_content_charset("utf-8"), errors="replace")
                own.append(
                    RawComment(html_body=text) if part.get_content_subtype() == "html" else RawComment(body=text)
                )
            else:
                files.append(self._attachment(part))
        for comment in own or [RawComment()]:
            given = {"id": len(self.comments) + 1, "created_at": _sent_at(message), "via": via, "attachments": files}
            self.comments.append(RawComment.model_validate(comment.model_dump() | given))
            files = []
        for each in inner:
            self.read(each, forwarded=True)

    def _attachment(self, part: MIMEPart) -> RawAttachment:
        self._files += 1
        data = _bytes(part)
        name = part.get_filename() or f"attachment-{self._files}.{part.get_content_subtype()}"
        return RawAttachment(id=self._files, file_name=name, size=len(data), data=data, inline="content-id" in part)


def _shown_parts(part: MIMEPart) -> Iterator[MIMEPart]:
    """The parts that a mail program shows. HTML is preferred to its plain alternative, as it reveals hidden text."""
    if part.get_content_maintype() != "multipart":
        yield part
        return
    children = list(part.iter_parts())
    if not children:
        raise ValueError("a multipart message without parts")
    if part.get_content_subtype() == "alternative":
        children = [each for each in children if each.get_body(("html",)) is not None][-1:] or children[:1]
    for child in children:
        yield from _shown_parts(child)


def _is_body(part: MIMEPart) -> bool:
    text = part.get_content_type() in ("text/plain", "text/html")
    return text and not part.is_attachment() and not part.get_filename()


def _bytes(part: MIMEPart) -> bytes:
    payload = part.get_payload(decode=True)
    return payload if isinstance(payload, bytes) else part.as_bytes()


def _header(message: EmailMessage, name: str) -> str:
    return ", ".join(map(str, message.get_all(name, ())))


def _sent_at(message: EmailMessage) -> Any:
    return message["date"].datetime if "date" in message else None
