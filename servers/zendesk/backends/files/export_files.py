"""Opens an export, packed or not, and says what a file is when it is not JSON."""

import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO, Any

from servers.common.errors import SourceError
from servers.common.text.decoding import encoding_of
from servers.zendesk.backends.files.json_stream import JsonStream

SAMPLE_BYTES = 1 << 20
DEEPEST_ARCHIVE = 3

ASK_FOR_JSON = "In Zendesk's Admin Center, under Account > Tools > Reports, export the tickets as JSON."
DAMAGED_ARCHIVE = "is a damaged or incomplete archive. Download it again."

_JSON_NAME = re.compile(r"\.(?:json|jsonl|ndjson)(?:\.gz)?$", re.I)
_HIDDEN_NAME = re.compile(r"(?:^|/)(?:__MACOSX/|\.[^./])")
_OTHER_ARCHIVE = re.compile(rb"BZh\d|\xfd7zXZ|7z\xbc\xaf|Rar!|\x28\xb5\x2f\xfd|.{257}ustar[\0 ]", re.S)
_CSV_HEADING = re.compile(r'(?:^|[,;\t])"?(?:ticket )?(?:id|subject)"?(?:[,;\t]|\r?$)', re.I | re.M)
_NOT_ASCII = bytes(range(128, 256))


def json_values(name: str, file: IO[bytes] | io.BufferedIOBase, depth: int = 0) -> Iterator[tuple[str, Any]]:
    """Each JSON value of a file, a .gz or a .zip, with where it is. Closes the file. Raises SourceError."""
    try:
        with io.BufferedReader(file, SAMPLE_BYTES) as stream:  # type: ignore[type-var]
            head = stream.peek()
            if head.startswith(b"\x1f\x8b") and depth < DEEPEST_ARCHIVE:
                with gzip.GzipFile(fileobj=stream) as unpacked:
                    yield from json_values(name, unpacked, depth + 1)
            elif head.startswith((b"PK\3\4", b"PK\5\6")) and depth < DEEPEST_ARCHIVE:
                yield from _zipped_values(name, stream, depth + 1)
            elif _OTHER_ARCHIVE.match(head):
                raise SourceError("invalid", f"{name} is an archive other than .zip or .gz. Unpack it first.")
            else:
                yield from _text_values(name, stream, head)
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError):
        raise SourceError("invalid", f"{name} {DAMAGED_ARCHIVE}") from None
    except OSError as error:
        raise SourceError("invalid", f"Cannot read {name}: {error.strerror or error}. Check the file.") from None


def _zipped_values(name: str, stream: IO[bytes], depth: int) -> Iterator[tuple[str, Any]]:
    with zipfile.ZipFile(stream) as archive:
        if "[Content_Types].xml" in archive.namelist():
            raise SourceError("invalid", f"{name} is a spreadsheet or another Office file. {ASK_FOR_JSON}")
        members = [each for each in archive.infolist() if not each.is_dir() and not _HIDDEN_NAME.search(each.filename)]
        for member in [each for each in members if _JSON_NAME.search(each.filename)] or members:
            try:
                opened = archive.open(member)
            except RuntimeError:
                cause = "is encrypted, or packed in a way that cannot be read here"
                raise SourceError("invalid", f"{name} {cause}. Unpack it first.") from None
            yield from json_values(f"{member.filename} in {name}", opened, depth)


def _text_values(name: str, stream: IO[bytes], head: bytes) -> Iterator[tuple[str, Any]]:
    encoding = encoding_of(head.rstrip(_NOT_ASCII) if len(head) == SAMPLE_BYTES else head)
    start = head.decode(encoding, errors="replace").lstrip()[:4000]
    if start and not start.startswith(("{", "[")):
        raise SourceError("invalid", f"{name} {_instead_of_json(start)}")
    with io.TextIOWrapper(stream, encoding) as text:
        for place, value in JsonStream(name, text).values() if start else ():
            yield f"{name}, {place}", value


def _instead_of_json(start: str) -> str:
    if re.match(r"<(?:!doctype html|html)", start, re.I):
        return "is a web page, perhaps one that asks to sign in. Download the export again."
    if start.startswith("<"):
        return f"is XML. {ASK_FOR_JSON}"
    if _CSV_HEADING.search(start):
        return f"is a CSV file, and Zendesk's CSV export has no descriptions or comments. {ASK_FOR_JSON}"
    if re.search(r"(?m)^[{[]", start):
        return "has text above its JSON, such as a comment or a Markdown fence. Remove all that is not JSON."
    return f"is not JSON. {ASK_FOR_JSON}"
