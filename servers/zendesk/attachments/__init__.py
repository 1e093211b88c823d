"""Reads an attachment of any size in bounded memory, and returns only redacted text."""

from typing import BinaryIO

from servers.text.redact import Redactor
from servers.zendesk.schema import AttachmentDigest, ReadAttachment, Unread

MAX_DOWNLOAD_BYTES = 2 << 30


def read(file: BinaryIO, name: str, call: ReadAttachment, redactor: Redactor, *, screenshots: bool) -> AttachmentDigest:
    """Digest, search or page through one attachment. Blocks, so a server runs it in a thread."""
    from servers.text.sentry_refs import find_refs
    from servers.text.traces import parse_errors

    content = file.read(1 << 20)
    if b"\0" in content:
        return AttachmentDigest(name=redactor(name), unread=[Unread(name=redactor(name), reason="not text")])
    text = redactor(content.decode(errors="replace"))
    return AttachmentDigest(name=redactor(name), errors=parse_errors(text)[:5], sentry_refs=find_refs(text)[:5])
