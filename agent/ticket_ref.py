"""The ways that a user can name a ticket: a number, a URL, a file or standard input."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO
from urllib.parse import urlsplit

from servers.common.errors import ConfigError, SourceError

LARGEST_FILE_BYTES = 256 << 20  # several times the largest email that Zendesk accepts

_NUMBER = re.compile(r"#?(\d{1,18})", re.ASCII)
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


def parse_ticket(argument: str, stdin: BinaryIO) -> TicketRef:
    text = argument.strip()
    if text == "-":
        return TicketFile("-", stdin)
    if number := _NUMBER.fullmatch(text):
        return TicketNumber(int(number[1]))
    if re.match(r"(?i)https?://|[\w-]+\.zendesk\.com/", text):
        return _from_url(text if "://" in text else f"https://{text}")
    if re.search(r"[./\\]", argument) or Path(argument).is_file():
        return TicketFile(argument)
    raise ConfigError(f"{argument!r} is not a ticket. Give a number, a Zendesk URL, a file, or - for standard input.")


def _from_url(text: str) -> TicketNumber:
    try:
        url = urlsplit(text)
    except ValueError as error:
        raise ConfigError(f"That URL is malformed ({error}). Give the ticket's number.") from None
    number = _NUMBER_IN_URL.search(url.path) or _NUMBER_IN_URL.search(url.fragment)
    if not number:
        raise ConfigError("That URL names no ticket. Give one like https://acme.zendesk.com/agent/tickets/1042.")
    return TicketNumber(int(number[1]), url.netloc.rpartition("@")[2].lower())
