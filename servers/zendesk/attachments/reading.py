"""Takes one attachment through the steps: unpack, turn into text, and show each block to a view."""

import base64
from contextlib import closing
from typing import BinaryIO

from servers.common.errors import SourceError
from servers.common.schema import Image
from servers.common.text.clean import has_hidden
from servers.common.text.redact import Redactor
from servers.zendesk.attachments import formats
from servers.zendesk.attachments.blocks import blocks
from servers.zendesk.attachments.entries import excerpt
from servers.zendesk.attachments.limits import LARGEST_IMAGE, MB, Meter, PastLimit, Skipped
from servers.zendesk.attachments.unpack import LONGEST_NAME, Stream, Walk
from servers.zendesk.attachments.views import Lines, Summary, View
from servers.zendesk.schema import AttachmentDigest, ReadAttachment, Unread

MOST_LISTED = 20
MOST_LISTED_ON_REQUEST = 100
# Text that is never shown is still searched for credentials, to warn their owner: each file's start, and this much.
NOTICED_OF_EACH = 1 << 16
NOTICED_IN_ALL = 4 * MB


class Reading:
    def __init__(self, file: BinaryIO, name: str, call: ReadAttachment, redactor: Redactor, screenshots: bool) -> None:
        self._file, self._call, self._screenshots = file, call, screenshots
        self._redactor = redactor.frozen()
        self._digest = AttachmentDigest(name=excerpt(self._redactor(name), 0, LONGEST_NAME))
        wanted = (call.member or "").strip().strip("/")
        # Names have a redactor of their own, so that they do not depend on what the files before them held.
        self._walk = Walk(Meter(file.seek(0, 2)), redactor.frozen(), "" if wanted == self._digest.name else wanted)
        file.seek(0)
        self._members: list[str] = []
        self._noticed = 0
        self._noticed_before = 0
        self._hidden = False

    def result(self) -> AttachmentDigest:
        by_line = self._call.search is not None or self._call.line is not None
        view: View = Lines(self._redactor, self._call) if by_line else Summary(self._redactor)
        try:
            with closing(self._walk.files(self._file)) as files:
                for stream in files:
                    if not self._show(stream, view):
                        break
        except PastLimit as reason:
            self._walk.unread = {"": str(reason)} | {name: why for name, why in self._walk.unread.items() if name}
        if self._walk.wanted and not self._members and not self._walk.unread:
            raise SourceError("not_found", "No such member. Ask without member for the list, or search for its name.")

        digest = self._digest
        view.fill(digest)
        self._list(by_line)
        flags = {"leaked_credential": self._redactor.found_credential, "hidden_text": self._hidden}
        digest.flags = [flag for flag, raised in flags.items() if raised]
        return digest

    def _show(self, stream: Stream, view: View) -> bool:
        self._members.append(stream.name)
        self._noticed_before = self._noticed
        try:
            if media_type := formats.image_type(stream):
                self._image(stream, media_type)
                return True
            return all(
                view.add(stream.name, block) for block in blocks(formats.text_of(stream, self._walk, self._notice))
            )
        except Skipped as reason:
            self._walk.skip(stream.name, str(reason))
            return True

    def _notice(self, text: str) -> str:
        if self._noticed < NOTICED_IN_ALL or self._noticed == self._noticed_before:
            part = text if self._noticed < NOTICED_IN_ALL else text[:NOTICED_OF_EACH]
            self._noticed += len(part)
            self._redactor.notice(part)
            self._hidden = self._hidden or has_hidden(part)
        return text

    def _image(self, stream: Stream, media_type: str) -> None:
        if not self._screenshots:
            raise Skipped("an image, which cannot be redacted; --screenshots shows images to a model")
        if stream.name != self._walk.wanted:
            raise Skipped("an image in an archive; give it as member to see it")
        content = b""
        while len(content) <= LARGEST_IMAGE and (more := stream.read(MB)):
            content += more
        if len(content) > LARGEST_IMAGE:
            raise Skipped(f"an image larger than the limit of {LARGEST_IMAGE / 1e6} MB")
        self._digest.image = Image(media_type=media_type, base64=base64.b64encode(content).decode())

    def _list(self, by_line: bool) -> None:
        digest, search = self._digest, (self._call.search or "").strip().lower()
        members = [name for name in self._members if name and (not by_line or (search and search in name.lower()))]
        most = MOST_LISTED_ON_REQUEST if self._walk.wanted or by_line else MOST_LISTED
        with_errors = {group.member for group in digest.groups}
        digest.members = sorted(members, key=lambda name: name not in with_errors)[:most]
        unread = list(self._walk.unread.items())
        digest.unread = [Unread(name=name or digest.name, reason=reason) for name, reason in unread[:most]]
        left_out = [
            f"{len(names) - most:,} more {what}."
            for what, names in (("members", members), ("files were not read", unread))
            if len(names) > most
        ]
        if left_out:
            advice = "Give a folder as member, or part of a name as search."
            digest.more = " ".join(filter(None, (*left_out, advice, digest.more)))
