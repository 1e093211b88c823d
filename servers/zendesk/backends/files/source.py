"""A ticket that comes as a file: plain text or Markdown, an email, or Zendesk's JSON."""

import gzip
import html
import io
import re
import zlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from pathlib import PurePath
from typing import BinaryIO

from servers.common.errors import SourceError
from servers.common.text.decoding import decode
from servers.common.ticket_fields import WantedFields
from servers.zendesk.backends.files.export_files import DAMAGED_ARCHIVE, json_values
from servers.zendesk.backends.files.exports import export_items
from servers.zendesk.backends.files.mail import is_mail, read_mail
from servers.zendesk.backends.files.rows import TicketRow, number_attachments, with_listed
from servers.zendesk.backends.files.text import read_text
from servers.zendesk.backends.interface import NO_BYTES, UnreadableAttachment
from servers.zendesk.field_update import FieldUpdate
from servers.zendesk.records import NamedRecord, RawAttachment, RawComment, RawTicket, TicketField, TicketRecord, User
from servers.zendesk.schema import FILE_TICKET_ID

LARGEST_TEXT_BYTES = 20 << 20

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_SAVE_AS = "Save it as .md, .txt, .eml or .json."
_ONE_A_FILE = "Save one ticket as .md, .txt, .eml or .json, or load a JSON export with `python -m servers import`."
_REFUSALS = {
    (".csv", ".tsv"): f"is a CSV file. {_ONE_A_FILE}",
    (".xls", ".xlsx", ".ods"): f"is a spreadsheet. {_ONE_A_FILE}",
    (".zip", ".tar", ".tgz", ".7z", ".mbox"): f"is an archive. {_ONE_A_FILE}",
    (".msg", ".pdf", ".doc", ".docx", ".odt", ".rtf", ".xml"): f"is not a kind of ticket file. {_SAVE_AS}",
}
_TICKET_JSON = re.compile(r'\s*+\[?\s*+\{(?=.*?"(?:tickets?|subject)"\s*:)', re.S)


class FileSource:
    def __init__(self, name: str, content: bytes) -> None:
        self._record = _parse("Standard input" if name == "-" else PurePath(name).name, content)

    async def fetch(self, ticket_id: int, host: str | None = None) -> TicketRecord:
        if ticket_id != FILE_TICKET_ID:
            raise SourceError("not_found", f"Only the file's ticket can be read here, as number {FILE_TICKET_ID}.")
        return self._record

    @asynccontextmanager
    async def open(self, ticket_id: int, attachment: RawAttachment) -> AsyncIterator[BinaryIO]:
        if attachment.data is None:
            raise UnreadableAttachment(NO_BYTES)
        yield io.BytesIO(attachment.data)

    async def preview(self, record: TicketRecord, wanted: WantedFields) -> FieldUpdate:
        raise SourceError("invalid", "No field can be set on a file's ticket. Leave preview out.")

    async def status(self) -> str:
        return "one ticket, from a file"


def _parse(name: str, content: bytes) -> TicketRecord:
    """A file of any other name is text, as logs are named in many ways: app.log.1, server.out."""
    suffix = PurePath(name.lower().removesuffix(".gz")).suffix
    for suffixes, refusal in _REFUSALS.items():
        if suffix in suffixes:
            raise SourceError("invalid", f"{name} {refusal}")
    if content.startswith(b"\x1f\x8b"):
        content = _unpacked(name, content)
    if suffix in _JSON_SUFFIXES:
        return _from_json(name, content)
    if suffix == ".eml" or is_mail(content):
        return read_mail(name, content)
    _check_size(name, content)
    text = decode(content.lstrip(b"\0") if content.startswith(b"\0" * 4) else content)  # left by logrotate
    if suffix in (".html", ".htm"):
        return _from_html(text)
    if suffix in ("", ".txt") and _TICKET_JSON.match(text):
        with suppress(SourceError):  # then it is a log in JSON
            return _from_json(name, content)
    return read_text(name, text)


def _check_size(name: str, content: bytes) -> None:
    if len(content) > LARGEST_TEXT_BYTES:
        advice = "Attach long logs to an .eml file instead."
        raise SourceError("invalid", f"{name} is over the limit of {LARGEST_TEXT_BYTES >> 20} MB for text. {advice}")


def _unpacked(name: str, content: bytes) -> bytes:
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(content)) as file:
            content = file.read(LARGEST_TEXT_BYTES + 1)
    except (OSError, EOFError, zlib.error):
        raise SourceError("invalid", f"{name} {DAMAGED_ARCHIVE}") from None
    _check_size(name, content)
    return content


def _from_html(text: str) -> TicketRecord:
    """Read as HTML and not as text, so that what it hides is dropped."""
    title = re.search(r"<title>([^<]*)", text, re.I)
    ticket = RawTicket(id=FILE_TICKET_ID, subject=html.unescape(title[1]) if title else "")
    return TicketRecord(ticket, [RawComment(id=1, html_body=text)])


def _from_json(name: str, content: bytes) -> TicketRecord:
    first, count, listed = None, 0, []
    for item in export_items(json_values(name, io.BytesIO(content))):
        if isinstance(item, TicketRow):
            first, count = first or item, count + 1
        elif isinstance(item, User | TicketField | NamedRecord):
            listed.append(item)
    if count > 1:
        advice = "Give one ticket, or load them with `python -m servers import`."
        raise SourceError("invalid", f"{name} holds {count:,} tickets. {advice}")
    record = None
    if first:
        first.values["id"] = first.values.get("id") or FILE_TICKET_ID
        record = first.read().record
    if not record or not (record.comments or record.ticket.subject):
        raise SourceError("invalid", f"{name} has no subject, description or comments. Give a Zendesk ticket's JSON.")
    number_attachments(record)
    return replace(with_listed(record, listed), ticket=record.ticket.model_copy(update={"id": FILE_TICKET_ID}))
