"""Takes one attachment through the steps: unpack, turn into text, and show each block to a view."""

import base64
import io
from contextlib import closing
from typing import BinaryIO

from servers.common.errors import SourceError
from servers.common.schema import Image
from servers.common.text.clean import has_hidden
from servers.common.text.redact import Redactor
from servers.zendesk.attachments import formats, secret_files
from servers.zendesk.attachments.blocks import blocks
from servers.zendesk.attachments.entries import excerpt
from servers.zendesk.attachments.limits import (
    LARGEST_IMAGE,
    MB,
    MOST_PIXELS,
    AttachmentTooLarge,
    FileSkipped,
    UnpackBudget,
)
from servers.zendesk.attachments.unpack import LONGEST_NAME, MemberStream, Unpacker
from servers.zendesk.attachments.views import AttachmentView, LinesView, SummaryView
from servers.zendesk.schema import AttachmentDigest, ReadAttachment, Unread

MOST_LISTED = 20
MOST_LISTED_ON_REQUEST = 100
# Text that is not shown is still scanned, so that a leaked credential is flagged. After the first
# SCANNED_IN_FULL characters of an attachment, only the start of each file is.
SCANNED_OF_EACH_FILE = 1 << 16
SCANNED_IN_FULL = 4 * MB


class AttachmentReader:
    def __init__(self, file: BinaryIO, name: str, call: ReadAttachment, redactor: Redactor, screenshots: bool) -> None:
        self._file, self._call, self._screenshots = file, call, screenshots
        self._redactor = redactor.frozen()
        self._name = name
        self._digest = AttachmentDigest(name=excerpt(self._redactor(name), 0, LONGEST_NAME))
        wanted = (call.member or "").strip().strip("/")
        # Names have a redactor of their own, so that they do not depend on what the files before them held.
        self._unpacker = Unpacker(
            UnpackBudget(file.seek(0, 2)), redactor.frozen(), name, "" if wanted == self._digest.name else wanted
        )
        file.seek(0)
        self._members: list[str] = []
        self._scanned = 0
        self._scanned_before_member = 0
        self._hidden = False

    def result(self) -> AttachmentDigest:
        by_line = self._call.search is not None or self._call.line is not None
        view: AttachmentView = LinesView(self._redactor, self._call) if by_line else SummaryView(self._redactor)
        try:
            with closing(self._unpacker.files(self._file)) as files:
                for stream in files:
                    if not self._read_member(stream, view):
                        break
        except AttachmentTooLarge as reason:
            self._unpacker.unread = {"": str(reason)} | {
                name: why for name, why in self._unpacker.unread.items() if name
            }
        if self._unpacker.wanted and not self._members and not self._unpacker.unread:
            raise SourceError("not_found", "No such member. Ask without member for the list, or search for its name.")

        digest = self._digest
        digest.unread = [Unread(name=name or digest.name, reason=why) for name, why in self._unpacker.unread.items()]
        view.fill(digest)
        self._list_members(by_line)
        hidden = self._hidden or self._unpacker.found_hidden
        flags = {"leaked_credential": self._redactor.found_credential, "hidden_text": hidden}
        digest.flags = [flag for flag, raised in flags.items() if raised]
        return digest

    def _read_member(self, stream: MemberStream, view: AttachmentView) -> bool:
        """Gives the file's blocks to the view. False when the view wants no more files."""
        self._members.append(stream.name)
        self._scanned_before_member = self._scanned
        try:
            if media_type := formats.image_type(stream):
                self._image(stream, media_type)
                return True
            text = formats.text_of(stream, self._unpacker.budget, self._scan_for_flags)
            text = secret_files.without_secrets(stream.name or self._name, text)
            return all(view.add(stream.name, block) for block in blocks(text))
        except FileSkipped as reason:
            self._unpacker.skip(stream.name, str(reason))
            return True

    def _scan_for_flags(self, text: str) -> str:
        if self._scanned < SCANNED_IN_FULL or self._scanned == self._scanned_before_member:
            part = text if self._scanned < SCANNED_IN_FULL else text[:SCANNED_OF_EACH_FILE]
            self._scanned += len(part)
            self._redactor.record_credentials(part)
            self._hidden = self._hidden or has_hidden(part)
        return text

    def _image(self, stream: MemberStream, media_type: str) -> None:
        if not self._screenshots:
            raise FileSkipped("an image, which cannot be redacted; --screenshots shows images to a model")
        if stream.name != self._unpacker.wanted:
            raise FileSkipped("an image in an archive; give it as member to see it")
        content = stream.read_up_to(LARGEST_IMAGE, f"an image larger than the limit of {LARGEST_IMAGE / 1e6} MB")
        import imagesize  # type: ignore[import-untyped]

        width, height = imagesize.get(io.BytesIO(content), exif_rotation=False)
        if max(width, height) > MOST_PIXELS:
            raise FileSkipped(f"an image of {width:,} by {height:,} pixels, over the limit of {MOST_PIXELS:,} a side")
        self._digest.image = Image(media_type=media_type, base64=base64.b64encode(content).decode())

    def _list_members(self, by_line: bool) -> None:
        digest, search = self._digest, (self._call.search or "").strip().lower()
        members = [name for name in self._members if name and (not by_line or (search and search in name.lower()))]
        most = MOST_LISTED_ON_REQUEST if self._unpacker.wanted or by_line else MOST_LISTED
        with_errors = {group.member for group in digest.groups}
        digest.members = sorted(members, key=lambda name: name not in with_errors)[:most]
        unread, digest.unread = digest.unread, digest.unread[:most]
        left_out = [
            f"{len(names) - most:,} more {what}."
            for what, names in (("members", members), ("files were not read", unread))
            if len(names) > most
        ]
        if left_out:
            advice = "Give a folder as member, or part of a name as search."
            digest.more = " ".join(filter(None, (*left_out, advice, digest.more)))
