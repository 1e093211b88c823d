"""Walks an attachment's files as streams. A member's name is only ever a label: nothing is written under it."""

import bz2
import gzip
import io
import lzma
import re
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field
from typing import IO, Any, Self

from servers.common.errors import SourceError
from servers.common.text.redact import Redactor
from servers.zendesk.attachments.limits import (
    LARGEST_INDEX,
    LARGEST_MAIL,
    MB,
    MOST_LAYERS,
    MOST_MEMBERS,
    AttachmentTooLarge,
    FileSkipped,
    UnpackBudget,
    check_expansion,
)
from servers.zendesk.backends.files.mail import is_mail, read_attached_mail

HEAD_BYTES = 4096
LONGEST_NAME = 160
DAMAGED = "damaged or cut short"
OFFICE_DOCUMENT = "an Office document; ask for it as PDF or text"

_DAMAGE_ERRORS = (
    OSError,
    EOFError,
    ValueError,
    OverflowError,
    RecursionError,  # a tar's chain of extended headers
    NotImplementedError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    tarfile.TarError,
)
_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ\0": lzma.open}
_SYSTEM_FILES = re.compile(r"(?:^|/)(?:__MACOSX/|\._|\.DS_Store$|Thumbs\.db$)")
_MAIL_HEADER = re.compile(rb"(?im)^\W{0,3}(?:from|subject|content-type):")
_ENCRYPTED_FLAG = 1


class MemberStream(io.RawIOBase):
    """A file whose first bytes are in `head`. If it is damaged it ends early, and what came before is still used."""

    def __init__(self, source: Any, name: str, unpacker: "Unpacker", *, inflates: bool) -> None:
        self.name = name
        self.size = 0
        self._source, self._unpacker, self._inflates = source, unpacker, inflates
        self.packed: MemberStream | None = None  # what this is decompressed from
        self.head = b""
        while len(self.head) < HEAD_BYTES and (more := self._read_source(HEAD_BYTES - len(self.head))):
            self.head += more
        self._unread_head = self.head

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        if size < 0:
            return b"".join(iter(lambda: self.read(MB), b""))
        if not self._unread_head:
            return self._read_source(size)
        served, self._unread_head = self._unread_head[:size], self._unread_head[size:]
        return served + self._read_source(size - len(served)) if size > len(served) else served

    def read_up_to(self, most: int, otherwise: str) -> bytes:
        """The whole file. Raises FileSkipped with the reason `otherwise` if it is larger than `most`."""
        content = bytearray()
        while more := self.read(MB):
            content += more
            if len(content) > most:
                raise FileSkipped(otherwise)
        return bytes(content)

    def _read_source(self, size: int) -> bytes:
        try:
            # read1 returns the data before any damage, where read would raise and lose it.
            data: bytes = getattr(self._source, "read1", self._source.read)(size)
        except _DAMAGE_ERRORS:
            self._unpacker.skip(self.name, DAMAGED)
            self._source, data = io.BytesIO(), b""
        self.size += len(data)
        if self.packed:
            check_expansion(self.size, self.packed.size, deflate=isinstance(self._source, gzip.GzipFile))
        self._unpacker.budget.count(unpacked=len(data) if self._inflates else 0)
        return data


class _TarHeader(tarfile.TarInfo):
    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(archive)
        except (tarfile.InvalidHeaderError, tarfile.TruncatedHeaderError):  # type: ignore[attr-defined]
            raise tarfile.ReadError from None  # tarfile would take it for the end

    def _proc_member(self, archive: tarfile.TarFile) -> tarfile.TarInfo:
        # tarfile reads a long name or an extended header into memory, whatever size it claims.
        if self.type in b"LKxgX" and self.size > HEAD_BYTES * 4:
            raise tarfile.ReadError
        return super()._proc_member(archive)  # type: ignore[misc, no-any-return]


@dataclass
class Unpacker:
    """Yields an attachment's files. Names are redacted, unique and repeatable. The attachment itself is named ""."""

    budget: UnpackBudget
    redactor: Redactor
    file_name: str  # of the attachment
    wanted: str = ""  # a member, or a folder or an inner archive with all that is in it
    unread: dict[str, str] = field(default_factory=dict)  # the reason, by name
    found_hidden: bool = False  # in the HTML of a mail
    _name_counts: Counter[str] = field(default_factory=Counter)

    def files(self, attachment: IO[bytes]) -> Generator[MemberStream, None, None]:
        return self._open(MemberStream(attachment, "", self, inflates=False), 0, attachment)

    def skip(self, name: str, reason: str) -> None:
        self.unread.setdefault(name, reason)

    def _open(
        self, stream: MemberStream, layers: int, seekable: IO[bytes] | None = None
    ) -> Generator[MemberStream, None, None]:
        decompress = next((opener for magic, opener in _DECOMPRESSORS.items() if stream.head.startswith(magic)), None)
        is_zip = stream.head.startswith((b"PK\3\4", b"PK\5\6"))
        is_tar = stream.head[257:263] in (b"ustar\0", b"ustar ")
        if not (decompress or is_zip or is_tar or self._is_mail(stream)):
            if _within(stream.name, self.wanted) and (stream.head or stream.name not in self.unread):
                yield stream
            return
        try:
            if layers >= MOST_LAYERS:
                raise FileSkipped(f"nested more than the limit of {MOST_LAYERS} layers deep")
            if decompress:
                with decompress(stream) as source:
                    inner = MemberStream(source, stream.name, self, inflates=True)
                    inner.packed = stream
                    yield from self._open(inner, layers + 1)
            elif is_zip and seekable:
                yield from self._zip(seekable, stream.name, layers + 1)
            elif is_zip:
                with tempfile.SpooledTemporaryFile(8 * MB) as copy:  # a zip is read from its end
                    shutil.copyfileobj(stream, copy, MB)
                    yield from self._zip(copy, stream.name, layers + 1)
            elif is_tar:
                yield from self._tar(stream, layers + 1)
            else:
                yield from self._mail(stream, layers + 1)
        except FileSkipped as reason:
            self.skip(stream.name, str(reason))
        except _DAMAGE_ERRORS:
            self.skip(stream.name, DAMAGED)

    def _zip(self, file: IO[bytes], parent: str, layers: int) -> Iterator[MemberStream]:
        if _zip_index_size(file) > LARGEST_INDEX:
            raise AttachmentTooLarge(f"holds more than the limit of {MOST_MEMBERS:,} files")
        with zipfile.ZipFile(file) as archive:
            if "[Content_Types].xml" in archive.NameToInfo:
                raise FileSkipped(OFFICE_DOCUMENT)
            entries = [entry for entry in archive.infolist() if not entry.filename.endswith(("/", "\\"))]
            self.budget.expect(
                unpacked=0 if self.wanted else sum(entry.file_size for entry in entries), members=len(entries)
            )
            for entry in entries:
                if not (name := self._name(parent, entry.filename)):
                    continue
                if entry.flag_bits & _ENCRYPTED_FLAG:
                    self.skip(name, "encrypted")
                elif entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    # zipfile inflates the other methods with no bound on memory.
                    self.skip(name, "compressed with a method other than Deflate; ask for an ordinary zip")
                else:
                    try:
                        check_expansion(entry.file_size, entry.compress_size, deflate=True)
                        with archive.open(entry) as member:
                            yield from self._open(MemberStream(member, name, self, inflates=True), layers)
                    except FileSkipped as reason:
                        self.skip(name, str(reason))
                    except _DAMAGE_ERRORS:
                        self.skip(name, DAMAGED)

    def _tar(self, stream: MemberStream, layers: int) -> Iterator[MemberStream]:
        stream.packed = None  # no ratio check: sizes are declared, and one file of zeros must not hide the rest
        with tarfile.open(fileobj=stream, mode="r|", bufsize=1 << 16, tarinfo=_TarHeader) as archive:
            for entry in archive:
                self.budget.expect(unpacked=entry.size)
                if entry.isdir():
                    self.budget.count(members=1)
                elif not (name := self._name(stream.name, entry.name)):
                    continue
                elif entry.isreg():
                    member = MemberStream(archive.extractfile(entry), name, self, inflates=entry.issparse())
                    yield from self._open(member, layers)
                else:
                    self.skip(name, "a link or a device, not a file")
        stream.read(MB)  # the padding, and then the checksum of the compression around it

    def _is_mail(self, stream: MemberStream) -> bool:
        is_named_so = (stream.name or self.file_name).lower().endswith(".eml")
        return is_mail(stream.head) or (is_named_so and bool(_MAIL_HEADER.search(stream.head.replace(b"\0", b""))))

    def _mail(self, stream: MemberStream, layers: int) -> Iterator[MemberStream]:
        """The mail's text under the mail's own name, then the files that are attached to it."""
        content = stream.read_up_to(LARGEST_MAIL, f"a mail larger than the limit of {LARGEST_MAIL // MB} MB")
        try:
            mail = read_attached_mail(content)
        except SourceError as error:
            raise FileSkipped(f"a mail that cannot be read. {error}") from None
        self.found_hidden |= mail.had_hidden
        if mail.limit_passed:
            self.skip(stream.name, f"its HTML is past a limit ({mail.limit_passed}), so it was read as plain text")
        if _within(stream.name, self.wanted):
            yield MemberStream(io.BytesIO(mail.text.encode(errors="ignore")), stream.name, self, inflates=False)
        for written, data in mail.files:
            if name := self._name(stream.name, written):
                yield from self._open(MemberStream(io.BytesIO(data), name, self, inflates=True), layers)

    def _name(self, parent: str, written: str) -> str | None:
        """None for a member that is not to be opened."""
        self.budget.count(members=1)
        path = re.sub(r"^(?:\.?/)+|\s+(?=\s)", "", written[:HEAD_BYTES].replace("\\", "/").replace("\n", " "))
        if _SYSTEM_FILES.search(path):
            return None
        path = self.redactor(f"/{path}")[1:]  # an archive drops the slash that marks home/NAME as a home folder
        if len(path) > LONGEST_NAME:
            path = "..." + path[-LONGEST_NAME:]
        name = self.redactor(f"{parent}/{path}" if parent else path).strip().rstrip("/") or "unnamed"
        self._name_counts[name] += 1
        if self._name_counts[name] > 1:
            name = f"{name} ({self._name_counts[name]})"
        return name if _within(name, self.wanted) or _within(self.wanted, name) else None


def _within(name: str, folder: str) -> bool:
    return not folder or f"{name}/".startswith(f"{folder}/")


def _zip_index_size(file: IO[bytes]) -> int:
    """The size of the zip's list of members, from its last record. Checked before zipfile loads that list."""
    file.seek(max(0, file.seek(0, io.SEEK_END) - (1 << 16) - 128))
    tail = file.read()
    if (large := tail.rfind(b"PK\6\6")) >= 0 and tail[large + 56 : large + 60] == b"PK\6\7":
        return int.from_bytes(tail[large + 40 : large + 48], "little")
    _, found, record = tail.rpartition(b"PK\5\6")
    return int.from_bytes(record[8:12], "little") if found else 0
