"""The ways that a user can name a ticket: a number, a URL, a file or standard input."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO
from urllib.parse import urlsplit

from servers.common.errors import ConfigError, SourceError
from servers.common.text.clean import visible

LARGEST_FILE_BYTES = 256 << 20  # several times the largest email that Zendesk accepts

_NUMBER = re.compile(r"(?:(?:zd|zendesk|ticket|request)[-_: ]*)*(?:id:? *|no\. *)?(?:# ?)?(\d{1,18})", re.ASCII | re.I)
_THOUSANDS = re.compile(r"#?\d{1,3},\d{3}", re.ASCII)
# A link as Markdown or Slack writes it.
_LINK = re.compile(r"\[[^\]]*\]\((https?://[^)]+)\)|<(https?://[^|>]+)\|[^>]*>", re.I)
_OPENING = "<([\"'`*\u201c\u2018 ,"
_CLOSING = ">)]\"'`*\u201d\u2019 ,.;:!?"
_NUMBER_IN_URL = re.compile(r"/(?:tickets|requests)/(\d{1,18})(?:\.json|/|$)", re.ASCII)


@dataclass(frozen=True)
class TicketNumber:
    id: int
    host: str | None = None  # of a pasted URL: the same number in another account is another ticket

    @property
    def label(self) -> str:
        return str(self.id)


@dataclass(frozen=True)
class TicketFile:
    label: str
    stdin: BinaryIO | None = None

    def read(self) -> bytes:
        try:
            if self.stdin:
                content = self.stdin.read(LARGEST_FILE_BYTES + 1)
            else:
                with Path(self.label).open("rb") as file:
                    content = file.read(LARGEST_FILE_BYTES + 1)
        except OSError as error:
            raise SourceError("not_found", f"Cannot read {self.label}: {error.strerror}. Check the path.") from None
        if len(content) > LARGEST_FILE_BYTES:
            raise SourceError("invalid", f"{self.label} is over {LARGEST_FILE_BYTES >> 20} MB. Pass one ticket a file.")
        return content


TicketRef = TicketNumber | TicketFile


def parse_tickets(argument: str, stdin: BinaryIO) -> list[TicketRef]:
    """One ticket, or a pasted list of numbers and URLs. Raises ConfigError."""
    text = visible(argument).strip()
    if text == "-":
        return [TicketFile("-", stdin)]
    # os.path, unlike pathlib, takes a name that is too long for one that does not exist.
    if not text.removeprefix("#").isdecimal() and os.path.isfile(argument):  # noqa: PTH113
        return [TicketFile(argument)]
    if number := _number(text):
        return [number]
    if _THOUSANDS.fullmatch(text):
        raise ConfigError(f"{text} may be one ticket or two. Give it without the comma, or with a space after it.")
    listed = [_number(each) for each in re.split(r"[,;\n]", text) if each.strip()]
    if listed and all(listed):
        return [each for each in listed if each]
    if re.search(r"[./\\]", text):
        return [TicketFile(os.path.expanduser(argument.strip().strip("\"'")))]  # noqa: PTH111
    raise ConfigError(f"{argument!r} is not a ticket. Give a number, a Zendesk URL, a file, or - for standard input.")


def _number(pasted: str) -> TicketNumber | None:
    """Reads a number or URL without the brackets and punctuation that were copied with it."""
    link = _LINK.fullmatch(pasted.strip(" ,."))
    text = (link[1] or link[2]) if link else pasted.lstrip(_OPENING).rstrip(_CLOSING)
    if number := _NUMBER.fullmatch(text):
        return TicketNumber(int(number[1]))
    if re.match(r"(?i)https?://|[\w-]+\.zendesk\.com/", text) and not re.search(r"[,;\s]", text):
        return _from_url(text if "://" in text else f"https://{text}")
    return None


def _from_url(text: str) -> TicketNumber:
    try:
        url = urlsplit(text)
    except ValueError as error:
        raise ConfigError(f"That URL is malformed ({error}). Give the ticket's number.") from None
    number = _NUMBER_IN_URL.search(url.path) or _NUMBER_IN_URL.search(url.fragment)
    if not number:
        raise ConfigError("That URL names no ticket. Give one like https://acme.zendesk.com/agent/tickets/1042.")
    return TicketNumber(int(number[1]), url.netloc.rpartition("@")[2].lower())
