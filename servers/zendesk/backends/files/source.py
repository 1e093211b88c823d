"""A ticket that comes as a file: plain text or Markdown, an email, or Zendesk's JSON."""

import io
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import PurePath
from typing import BinaryIO

from servers.common.errors import SourceError
from servers.zendesk.backends.files.exports import decoded, read_export
from servers.zendesk.backends.interface import NO_BYTES, UnreadableAttachment
from servers.zendesk.records import RawAttachment, RawComment, RawTicket, TicketRecord
from servers.zendesk.schema import FILE_TICKET_ID
from servers.zendesk.thread.reading import LONGEST_LABEL

LARGEST_TEXT_BYTES = 20 << 20
TEXT_SUFFIXES = ("", ".md", ".markdown", ".txt", ".text", ".log")

_TITLE_MARK = re.compile(r"(?:#{1,6}\s+)?(?:(?:subject|title):\s*)?", re.I)
_UNDERLINE = re.compile(r"(?:={3,}|-{3,})[ \t]*(?:\n|$)")


class FileSource:
    def __init__(self, name: str, content: bytes) -> None:
        self._record = _parse(name, content)

    async def fetch(self, ticket_id: int, host: str | None = None) -> TicketRecord:
        if ticket_id != FILE_TICKET_ID:
            raise SourceError("not_found", f"Only the file's ticket can be read here, as number {FILE_TICKET_ID}.")
        return self._record

    @asynccontextmanager
    async def open(self, ticket_id: int, attachment: RawAttachment) -> AsyncIterator[BinaryIO]:
        if attachment.data is None:
            raise UnreadableAttachment(NO_BYTES)
        yield io.BytesIO(attachment.data)

    async def status(self) -> str:
        return "one ticket, from a file"


def _parse(path: str, content: bytes) -> TicketRecord:
    name, suffix = ("Standard input", "") if path == "-" else (PurePath(path).name, PurePath(path).suffix.lower())
    if suffix == ".eml":
        from servers.zendesk.backends.files.mail import read_mail

        return read_mail(name, content)
    if suffix in (".json", ".jsonl", ".ndjson"):
        return _from_json(name, content)
    if suffix in TEXT_SUFFIXES:
        return _from_text(name, content)
    raise SourceError("invalid", f"{name} is not a kind of ticket file. Save it as .md, .txt, .eml or .json.")


def _from_text(name: str, content: bytes) -> TicketRecord:
    if len(content) > LARGEST_TEXT_BYTES:
        advice = "Attach long logs to an .eml file instead."
        raise SourceError("invalid", f"{name} is over the limit of {LARGEST_TEXT_BYTES >> 20} MB for text. {advice}")
    text = re.sub(r"\r\n?", "\n", decoded(name, content)).strip()
    if not text:
        raise SourceError("invalid", f"{name} is empty. Put the subject on its first line and the report below.")
    if "\0" in text:
        raise SourceError("invalid", f"{name} is not text. Save the report as plain text or Markdown.")
    first, _, body = text.partition("\n")
    subject = first[len(mark[0]) :] if (mark := _TITLE_MARK.match(first)) else first
    if underline := _UNDERLINE.match(body):
        body = body[underline.end() :]
    # With no blank line below it, the first line may be the start of a trace or of a key that is redacted only whole.
    elif not body.strip() or len(subject) > LONGEST_LABEL or (subject == first and body.split("\n", 1)[0].strip()):
        body = f"{subject}\n{body}"
    return TicketRecord(RawTicket(id=FILE_TICKET_ID, subject=subject), [RawComment(id=1, body=body)])


def _from_json(name: str, content: bytes) -> TicketRecord:
    export = read_export(name, content)
    if len(export.rows) != 1:
        advice = "Give one ticket, or load them with `python -m servers import`."
        raise SourceError("invalid", f"{name} holds {len(export.rows)} tickets. {advice}")
    place, row = export.rows[0]
    export.rows = [(place, row | {"id": row.get("id") or FILE_TICKET_ID})]
    [record] = export.records()
    if not record.comments and not record.ticket.subject:
        raise SourceError("invalid", f"{name} has no subject, description or comments. Give a Zendesk ticket's JSON.")
    return replace(record, ticket=record.ticket.model_copy(update={"id": FILE_TICKET_ID}))
