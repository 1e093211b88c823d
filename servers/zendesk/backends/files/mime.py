"""A mail's parts, headers and text, as a mail program shows them.

The standard library's modern header parser knows too few charsets, and takes quadratic time on some headers. So this
uses its older one, on headers of bounded length.
"""

import codecs
import re
from collections.abc import Iterator
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from email.parser import BytesParser
from email.policy import Compat32
from email.utils import getaddresses
from typing import Any, cast

from servers.common.text.decoding import decode

MOST_PARTS = 2000
DEEPEST_PART = 30  # each line is compared with the boundary of every part around it
MOST_HEADER_BYTES = 1 << 20  # in all its parts together
LONGEST_HEADER = 50_000  # room for a thousand recipients
LONGEST_CONTENT_HEADER = 2000  # their parameters are parsed in quadratic time
ENCLOSED_MAIL = "application/x-enclosed-mail"

_ENCODED_WORD = r"=\?[^?\s]+\?[bq]\?[^?]*\?="
_ENCODED_WORDS = re.compile(rf"{_ENCODED_WORD}(?:\s*{_ENCODED_WORD})*", re.I)
_META_CHARSET = re.compile(rb"<meta\s[^<>]{0,200}?charset\s*=\s*[\"']?([\w-]+)", re.I)
_META_BYTES = 8192


class MailTooComplexError(Exception):
    """A mail is past MOST_PARTS, DEEPEST_PART or MOST_HEADER_BYTES."""


class _TolerantPolicy(Compat32):
    def header_fetch_parse(self, name: str, value: str) -> str:
        """Unfolded, without the stray spaces that would make `base64 ` an unknown encoding."""
        name = name.lower()
        value = value[: LONGEST_CONTENT_HEADER if name.startswith("content-") else LONGEST_HEADER]
        if not value.isascii():
            value = decode(value.encode("ascii", "surrogateescape"))
        if name == "content-transfer-encoding" and (word := re.search(r"[\w-]+", value)):
            return word[0]
        return value.replace("\r", "").replace("\n", "").strip()


class MailPart(Message):
    def __init__(self, policy: Any, parser: "MailParser", depth: int) -> None:
        super().__init__(policy)
        self.depth = depth
        self._parser = parser

    def set_raw(self, name: str, value: str) -> None:
        self._parser.header_bytes += len(name) + len(value) + 1
        if self._parser.header_bytes > MOST_HEADER_BYTES:
            raise MailTooComplexError
        super().set_raw(name, value)

    def attach(self, payload: Any) -> None:
        if self.depth >= DEEPEST_PART:
            raise MailTooComplexError
        payload.depth = self.depth + 1
        super().attach(payload)

    def get_content_type(self) -> str:
        """Never `message/...`: the parser would read such a part as a mail without undoing its Base64."""
        declared = super().get_content_type()
        if declared in ("message/rfc822", "message/global"):
            return ENCLOSED_MAIL
        return "text/plain" if declared.startswith("message/") else declared

    @property
    def children(self) -> list["MailPart"]:
        return cast(list[MailPart], self.get_payload()) if self.is_multipart() else []

    @property
    def data(self) -> bytes:
        return cast(bytes, self.get_payload(decode=True) or b"")

    @property
    def file_name(self) -> str:
        return self._parameter("filename", "content-disposition") or self._parameter("name")

    @property
    def is_body(self) -> bool:
        is_text = self.get_content_type() in ("text/plain", "text/html")
        return is_text and self.get_content_disposition() != "attachment" and not self.file_name

    @property
    def is_html_body(self) -> bool:
        return self.is_body and self.get_content_type() == "text/html"

    def text(self) -> str:
        data, label = self.data, self._parameter("charset").lower()
        if self.get_content_type() == "text/html":
            if label in ("", "us-ascii") and (meta := _META_CHARSET.search(data, 0, _META_BYTES)):
                label = meta[1].decode().lower().replace("utf-16", "utf-8")  # a tag that could be read is not UTF-16
            return decode(data, label)
        if self._parameter("format").lower() == "flowed":
            return "\n".join(_unflowed(decode(data, label), drop_space=self._parameter("delsp").lower() == "yes"))
        return decode(data, label)

    def header(self, name: str) -> str:
        return _decoded_words(self.get(name, ""))

    def addresses(self, name: str) -> list[tuple[str, str]]:
        """Each name and address. Names are decoded after the split, as one may hold a comma."""
        listed = ", ".join(self.get_all(name, []))[:LONGEST_HEADER]
        return [(_decoded_words(person), address) for person, address in getaddresses([listed]) if person or address]

    def _parameter(self, name: str, header: str = "content-type") -> str:
        value = self.get_param(name, "", header)
        if isinstance(value, tuple):  # RFC 2231
            return decode(value[2].encode("raw-unicode-escape"), value[0]).strip()
        return _decoded_words(value).strip()


class MailParser:
    """Parses a mail and the mails inside it, counting all their parts against one limit. Raises MailTooComplexError."""

    def __init__(self) -> None:
        self.header_bytes = 0
        self._parts = 0

    def parse(self, content: bytes, depth: int = 0) -> MailPart:
        if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # saved by an editor
            content = decode(content).encode()
        content = content.removeprefix(codecs.BOM_UTF8)

        def new_part(policy: Any) -> MailPart:
            self._parts += 1
            if self._parts > MOST_PARTS or depth > DEEPEST_PART:
                raise MailTooComplexError
            return MailPart(policy, self, depth)

        policy: Any = _TolerantPolicy(message_factory=cast(Any, new_part))
        return cast(MailPart, BytesParser(policy=policy).parsebytes(content.lstrip()))


def _decoded_words(header: str) -> str:
    """Undoes RFC 2047. Adjacent words are decoded together, as a character may be split between two."""

    def decoded(words: re.Match[str]) -> str:
        try:
            pieces = decode_header(words[0])
        except HeaderParseError:
            return words[0]
        return "".join(
            decode(data, (label or "").partition("*")[0]) if isinstance(data, bytes) else data for data, label in pieces
        )

    return _ENCODED_WORDS.sub(decoded, header)


def _unflowed(text: str, *, drop_space: bool) -> Iterator[str]:
    """The lines as they were typed (RFC 3676). One that ends in a space was wrapped by the sender's program."""
    pieces: list[str] = []
    depth = 0
    for line in text.replace("\r\n", "\n").split("\n"):
        unquoted = line.lstrip(">")
        line_depth, content = len(line) - len(unquoted), unquoted.removeprefix(" ")
        if pieces and (line_depth != depth or content == "-- "):
            yield "".join(pieces)
            pieces = []
        if not pieces and line_depth:
            pieces.append(">" * line_depth + " ")
        depth = line_depth
        is_wrapped = content.endswith(" ") and content != "-- "
        pieces.append(content[:-1] if is_wrapped and drop_space else content)
        if not is_wrapped:
            yield "".join(pieces)
            pieces = []
    if pieces:
        yield "".join(pieces)
