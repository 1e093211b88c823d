"""Reads an attachment of any size in bounded memory, and returns only redacted text."""

from typing import BinaryIO

from servers.common.text.redact import Redactor
from servers.zendesk.attachments.limits import MAX_DOWNLOAD_BYTES
from servers.zendesk.schema import AttachmentDigest, ReadAttachment

__all__ = ["MAX_DOWNLOAD_BYTES", "read"]


def read(file: BinaryIO, name: str, call: ReadAttachment, redactor: Redactor, *, screenshots: bool) -> AttachmentDigest:
    """Digest, search or page through one attachment. Blocks, so a server runs it in a thread.

    The redactor is only copied. Whatever cannot be read is listed in `unread`; only a wrong argument or the end of
    the call raises SourceError.
    """
    from servers.zendesk.attachments.reading import AttachmentReader  # most tickets have no attachment

    return AttachmentReader(file, name, call, redactor, screenshots).result()
