"""Turns one file into lines of text, or says why it cannot."""

import codecs
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from servers.zendesk.attachments import har
from servers.zendesk.attachments.limits import LARGEST_PDF, LARGEST_RECORD, MB, MOST_PAGES, Skipped
from servers.zendesk.attachments.unpack import DAMAGED, Stream, Walk

PIECE_CHARACTERS = 1 << 18

_IMAGES = {
    "image/png": rb"\x89PNG",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
}
_NOT_READ = {
    rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd": "a 7z, RAR or Zstandard archive; ask for a zip or a tar.gz",
    rb"Salted__|-----BEGIN PGP MESSAGE|age-encryption\.org": "encrypted",
    rb"\xd0\xcf\x11\xe0": "an Office document; ask for it as PDF or text",
    rb"....ftyp|\x1a\x45\xdf\xa3|ID3[\2-\4]|OggS\0|RIFF....(?:WAVE|AVI)|II\*\0|MM\0\*": "a recording or a picture",
}
_COLOUR = re.compile(r"\x1b\[[\d;]{0,32}m")
_HAR = r'\s*\{\s*"log"\s*:\s*\{\s*"(?:version|creator|entries|pages|browser|comment)"'
_JSON_ARRAY = r'\s*\[\s*\{\s*"'


def image_type(stream: Stream) -> str | None:
    return next((media_type for media_type, magic in _IMAGES.items() if re.match(magic, stream.head, re.S)), None)


def text_of(stream: Stream, walk: Walk, notice: Callable[[str], str]) -> Iterator[str]:
    """In pieces of any length. `notice` sees the text as it was sent, including what a HAR file's summary leaves out."""
    for magic, reason in _NOT_READ.items():
        if re.match(magic, stream.head, re.S):
            raise Skipped(reason)
    if stream.head.lstrip().startswith(b"%PDF-"):
        return map(notice, _pdf(stream, walk))

    encoding = "utf-16" if stream.head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    head = stream.head.decode(encoding, errors="replace").strip("\0")  # truncating a log in place leaves zeros
    if len(re.findall(r"[\0-\6\x0e-\x1a]", head)) * 50 > len(head):
        raise Skipped("not text in UTF-8, or in UTF-16 with a byte-order mark")
    pieces = map(notice, _decoded(stream, encoding))
    if re.match(_HAR, head):
        return (har.lines(entry) for entry in _records(pieces, "log.entries.item"))
    if re.match(_JSON_ARRAY, head):
        return (json.dumps(record, ensure_ascii=False) + "\n" for record in _records(pieces, "item"))
    return pieces


def _decoded(stream: Stream, encoding: str) -> Iterator[str]:
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)("replace"), translate=True)
    while data := stream.read(PIECE_CHARACTERS):
        yield _COLOUR.sub("", decoder.decode(data))  # or a coloured ERROR would not be a word
    yield decoder.decode(b"", final=True)


def _records(pieces: Iterable[str], path: str) -> Iterator[Any]:
    import ijson

    records = ijson.sendable_list()
    parser = ijson.items_coro(records, path, use_float=True, multiple_values=True)
    pending = 0
    try:
        for piece in filter(None, pieces):
            parser.send(piece.encode())
            pending = 0 if records else pending + len(piece)
            if pending > LARGEST_RECORD:
                raise Skipped(f"holds an entry larger than the limit of {LARGEST_RECORD // MB} MB")
            yield from records
            records.clear()
        parser.close()
    except (ijson.JSONError, UnicodeError):
        yield from records
        raise Skipped(f"JSON that is {DAMAGED}") from None


def _pdf(stream: Stream, walk: Walk) -> Iterator[str]:
    import pypdf

    blank = 0
    with walk.seekable(stream) as file:
        if stream.size > LARGEST_PDF:
            raise Skipped(f"a PDF larger than the limit of {LARGEST_PDF // MB} MB")
        try:
            pages = pypdf.PdfReader(file).pages
            count = len(pages)
        except pypdf.errors.FileNotDecryptedError:
            raise Skipped("encrypted") from None
        except Exception:  # pypdf raises whatever a malformed file leads it to
            raise Skipped(DAMAGED) from None
        if count > MOST_PAGES:
            raise Skipped(f"a PDF of more than the limit of {MOST_PAGES:,} pages")
        for number in range(count):
            try:
                text = pages[number].extract_text()
            except Exception:
                text = ""
            walk.meter.count(unpacked=len(text))
            blank += not text.strip()
            yield text + "\n"
    if blank:
        raise Skipped(f"{blank} of its {count} pages gave no text, and may be scans")
