"""Splits text into blocks of whole lines. Neighbouring blocks overlap, so that a trace or a key is seen whole."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from servers.common.text.redact import Redactor
from servers.common.text.strings import encodable
from servers.zendesk.attachments.limits import LARGEST_RECORD, LONGEST_LINE, MB, FileSkipped

BLOCK_BYTES = 1 << 19
MARGIN_BYTES = 1 << 15
_LONGEST_WHOLE_LINE = 2 * MB  # a longer one, such as minified JSON, comes in several blocks


class TextBlock(NamedTuple):
    data: bytes  # UTF-8. The block proper is data[start:end], and the rest is margin.
    start: int
    end: int
    line: int  # the number of the line at `start`

    def line_around(self, offset: int) -> tuple[int, int]:
        """The start and end of the line that holds `offset`."""
        end = self.data.find(b"\n", offset)
        return self.data.rfind(b"\n", 0, offset) + 1, end if end >= 0 else len(self.data)

    def window(self, start: int, end: int, reach: int) -> tuple[bytes, bytes]:
        """The whole lines within reach before and after a line."""
        before = self.data[max(0, start - reach - 1) : start]
        after = self.data[end : end + reach + 1]
        return _last_lines(before, reach), _first_lines(after, reach)

    def redacted_line(self, start: int, end: int, redactor: Redactor) -> str:
        """Redacts one line together with the text just before it, which may hold a secret's label."""
        before, _ = self.window(start, end, 200)
        return redactor((before + self.data[start:end]).decode(errors="replace")).rpartition("\n")[2]


def blocks(pieces: Iterable[str]) -> Iterator[TextBlock]:
    before, body, line = b"", b"", 1
    try:
        for following in _bodies(pieces):
            if body:
                yield _block(before, body, following, line)
                before, line = _last_lines(body, MARGIN_BYTES), line + body.count(b"\n")
            body = following
    except FileSkipped:
        if body:
            yield _block(before, body, b"", line)
        raise
    if body:
        yield _block(before, body, b"", line)


def lines_in(pieces: Iterable[str]) -> Iterator[str]:
    pending = ""
    for piece in pieces:
        *whole, pending = (pending + piece).split("\n")
        if len(pending) > LARGEST_RECORD:
            raise FileSkipped(f"has a line longer than the limit of {LARGEST_RECORD // MB} MB")
        yield from whole
    if pending:
        yield pending


def _block(before: bytes, body: bytes, following: bytes, line: int) -> TextBlock:
    return TextBlock(
        b"".join((before, body, _first_lines(following, MARGIN_BYTES))), len(before), len(before) + len(body), line
    )


def _bodies(pieces: Iterable[str]) -> Iterator[bytes]:
    """Regroups text of any lengths into about BLOCK_BYTES at a time, cut at line ends where there are any."""
    pending = bytearray()
    unbroken = 0
    try:
        for piece in pieces:
            pending += encodable(piece).encode()
            if len(pending) < BLOCK_BYTES:
                continue
            if cut := pending.rfind(b"\n") + 1:
                unbroken = 0
            elif len(pending) > _LONGEST_WHOLE_LINE:
                cut = pending.rfind(b"},") + 1 or pending.rfind(b",") + 1 or len(pending)
                unbroken += cut
                if unbroken > LONGEST_LINE:
                    raise FileSkipped(f"has a line longer than the limit of {LONGEST_LINE // MB} MB")
            if cut:
                yield bytes(pending[:cut])
                del pending[:cut]
    except FileSkipped:
        yield bytes(pending)
        raise
    if pending:
        yield bytes(pending)


def _first_lines(data: bytes, most: int) -> bytes:
    return data if len(data) <= most else data[: data.rfind(b"\n", 0, most) + 1]


def _last_lines(data: bytes, most: int) -> bytes:
    return data if len(data) <= most else data[-most:].partition(b"\n")[2]
