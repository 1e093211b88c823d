"""Turns one file into lines of text, or says why it cannot."""

import codecs
import io
import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from servers.zendesk.attachments import har, pdf
from servers.zendesk.attachments.limits import LARGEST_RECORD, MB, MOST_CONTAINERS, FileSkipped
from servers.zendesk.attachments.unpack import DAMAGED, MemberStream, Unpacker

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
_NEXT_ITEM = re.compile(r"[\s,]*+(.)")


def image_type(stream: MemberStream) -> str | None:
    return next((media_type for media_type, magic in _IMAGES.items() if re.match(magic, stream.head, re.S)), None)


def text_of(stream: MemberStream, unpacker: Unpacker, notice: Callable[[str], str]) -> Iterator[str]:
    """The file's text, in pieces of any length. `notice` gets the original text, before a HAR file is summarised."""
    for magic, reason in _NOT_READ.items():
        if re.match(magic, stream.head, re.S):
            raise FileSkipped(reason)
    if stream.head.lstrip().startswith(b"%PDF-"):
        return map(notice, pdf.pages_of(stream, unpacker.budget))

    encoding = "utf-16" if stream.head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    head = stream.head.decode(encoding, errors="replace").strip("\0")  # truncating a log in place leaves zeros
    if len(re.findall(r"[\0-\6\x0e-\x1a]", head)) * 50 > len(head):
        raise FileSkipped("not text in UTF-8, or in UTF-16 with a byte-order mark")
    pieces = map(notice, _decoded(stream, encoding))
    if re.match(_HAR, head):
        return (har.lines(entry) for entry in _json_items(pieces, r'"entries"\s*:\s*\['))
    if re.match(_JSON_ARRAY, head) and not re.search(r"(?m)^\[.*\]\n.", head):  # and not a line of a log
        return (json.dumps(record, ensure_ascii=False) + "\n" for record in _json_items(pieces, r"\["))
    return pieces


def _decoded(stream: MemberStream, encoding: str) -> Iterator[str]:
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)("replace"), translate=True)
    while data := stream.read(PIECE_CHARACTERS):
        yield _COLOUR.sub("", decoder.decode(data))  # a colour code would hide the start of "ERROR"
    yield decoder.decode(b"", final=True)


def _json_items(pieces: Iterator[str], opening: str) -> Iterator[Any]:
    """The items of the JSON array that `opening` begins, one at a time, so that memory holds only one."""
    decoder = json.JSONDecoder(strict=False)
    text, at, opened = "", 0, False
    while more := _read_at_least(pieces, len(text) - at):  # doubling, so that a large item is not parsed over and over
        text, at = text[at:] + more, 0
        if len(text) > 2 * LARGEST_RECORD or text.count("[") + text.count("{") > MOST_CONTAINERS:
            raise FileSkipped(
                f"JSON that is damaged, or has an entry larger than the limit of {LARGEST_RECORD // MB} MB"
            )
        if not opened and (found := re.search(opening, text)):
            at, opened = found.end(), True
        while opened and (item := _NEXT_ITEM.match(text, at)):
            if item[1] == "]":
                return
            try:
                record, at = decoder.raw_decode(text, item.start(1))
            except (ValueError, RecursionError):
                break
            yield record
    raise FileSkipped(f"JSON that is {DAMAGED}")


def _read_at_least(pieces: Iterator[str], characters: int) -> str:
    taken = []
    for piece in pieces:
        taken.append(piece)
        characters -= len(piece)
        if characters < 0:
            break
    return "".join(taken)
