"""Turns one file into lines of text, or says why it cannot."""

import codecs
import io
import json
import re
from collections.abc import Callable, Iterator

from servers.common.text.decoding import encoding_of
from servers.zendesk.attachments import exported_logs, har, pdf
from servers.zendesk.attachments.limits import FileSkipped, UnpackBudget
from servers.zendesk.attachments.unpack import HEAD_BYTES, OFFICE_DOCUMENT, MemberStream

PIECE_BYTES = 1 << 18

_IMAGES = {
    "image/png": rb"\x89PNG",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
}
_NOT_READ = {
    rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd": "a 7z, RAR or Zstandard archive; ask for a zip or a tar.gz",
    rb"Salted__|-----BEGIN PGP MESSAGE|age-encryption\.org": "encrypted",
    rb"\xd0\xcf\x11\xe0": OFFICE_DOCUMENT,
    rb"....ftyp|\x1a\x45\xdf\xa3|ID3[\2-\4]|OggS\0|RIFF....(?:WAVE|AVI)|II\*\0|MM\0\*": "a recording or a picture",
}
_COLOUR = re.compile(r"\x1b\[[\d;]{0,32}m")
_HAR = r'\s*\{\s*"log"\s*:\s*\{\s*"(?:version|creator|entries|pages|browser|comment)"'
_MAY_CONTINUE_A_CHARACTER = bytes(range(0x30, 0x100))  # in some encoding of several bytes
SAMPLE_LINES = 200


def image_type(stream: MemberStream) -> str | None:
    return next((media_type for media_type, magic in _IMAGES.items() if re.match(magic, stream.head, re.S)), None)


def text_of(stream: MemberStream, budget: UnpackBudget, scan: Callable[[str], str]) -> Iterator[str]:
    """The file's text, in pieces of any length. `scan` gets the original text, before a HAR file is summarised."""
    for magic, reason in _NOT_READ.items():
        if re.match(magic, stream.head, re.S):
            raise FileSkipped(reason)
    if stream.head.lstrip().startswith(b"%PDF-"):
        return map(scan, pdf.pages_of(stream, budget))

    # Truncating a log in place leaves zeros at its start, which would pass for UTF-32.
    encoding = "utf-8" if stream.head.startswith(bytes(4)) else json.detect_encoding(stream.head)
    head = stream.head.decode(encoding, errors="replace").strip("\0").replace("\r\n", "\n")
    is_guess = encoding.endswith(("-le", "-be"))  # from its zeros, which a binary file has too
    is_binary = len(re.findall(r"[\0-\6\x0e-\x1a]", head)) * 50 > len(head)
    if is_binary or (is_guess and len(head.encode("ascii", "ignore")) * 2 < len(head)):
        raise FileSkipped("not text")
    pieces = map(scan, _decoded(stream, None if encoding == "utf-8" else encoding))
    if re.match(_HAR, head):
        return (har.as_log_entry(entry) for entry in exported_logs.json_items(pieces, r'"entries"\s*:\s*\['))
    return exported_logs.as_json_lines(head, pieces) or pieces


def _decoded(stream: MemberStream, encoding: str | None) -> Iterator[str]:
    """With no encoding given, it is chosen at the first piece that is not ASCII, which may come far into a log."""
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    decoder = codecs.getincrementaldecoder(encoding or "ascii")("replace")
    while data := stream.read(PIECE_BYTES):
        if not encoding and not data.isascii():
            data += stream.read(HEAD_BYTES)
            encoding = _encoding_of_lines(data)
            decoder = codecs.getincrementaldecoder(encoding)("replace")
        yield _COLOUR.sub("", newlines.decode(decoder.decode(data)))  # a colour code would hide the start of "ERROR"
    yield newlines.decode(decoder.decode(b"", final=True), final=True)


def _encoding_of_lines(data: bytes) -> str:
    """Loggers cut lines in the middle of a character, so a few lines that are not UTF-8 do not decide it."""
    whole = data.rstrip(_MAY_CONTINUE_A_CHARACTER).replace(b"\0", b"")
    lines = [line for line in (data if whole.isascii() else whole).split(b"\n") if not line.isascii()][:SAMPLE_LINES]
    valid = sum(line.decode(errors="ignore").encode() == line for line in lines)
    return "utf-8" if 2 * valid >= len(lines) else encoding_of(b"\n".join([b"  ", *lines]))
