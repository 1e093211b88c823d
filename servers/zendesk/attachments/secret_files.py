"""Files whose name or header says that they hold secrets, however their values look."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from servers.common.text.redact.tables import secret_columns
from servers.common.text.strings import encodable
from servers.common.withheld import is_withheld
from servers.zendesk.attachments.blocks import lines_in
from servers.zendesk.attachments.limits import FileSkipped

# What is added to a name when a file is copied or compressed.
_COPY_SUFFIX = re.compile(r" ?\(\d+\)|(?: -)? copy(?: \d+)?|(?:\.(?:gz|bz2|xz|bak|old|orig))+\Z", re.IGNORECASE)
_DOTENV = re.compile(
    r"(?:^|/)(?:\.env(?:[._-][^/]*|rc)?|(?:[^/]*\.|_|dot)?env(?:\.(?:local|prod\w*|staging))?)\Z", re.IGNORECASE
)
_ASSIGNMENT = re.compile(r"\s*(?:export )?[A-Za-z_][\w.]{0,100} ?= ?")


def without_secrets(name: str, pieces: Iterator[str]) -> Iterator[str]:
    """The file's text without the values of a .env or of a password column. Raises FileSkipped for a withheld file."""
    name = _COPY_SUFFIX.sub("", name.replace("\\", "/").strip()[-300:])
    names = (name, name.removesuffix(".txt"))  # some mail programs accept a file only under such a name
    if any(map(_DOTENV.search, names)):
        yield from _without_values(lines_in(pieces))
        return
    first = next(pieces, "")  # reading it raises the flag, if it holds a credential
    if any(map(is_withheld, names)):
        raise FileSkipped("withheld, as files with such a name hold secrets")
    yield from _without_secret_columns(first, pieces)


def _without_values(lines: Iterable[str]) -> Iterator[str]:
    """The names stay, as a missing or empty setting is often the fault. Comments go, as they hold old values."""
    open_quote = ""
    for line in lines:
        assignment = None if open_quote else _ASSIGNMENT.match(line)
        value = line[assignment.end() if assignment else 0 :].strip()
        if open_quote:
            open_quote = "" if value.endswith(open_quote) else open_quote
        elif assignment and value[:1] in ("'", '"') and value.count(value[0]) == 1:
            open_quote = value[0]
        if not assignment:
            yield "\n"
        else:
            yield assignment[0] + ("" if value in ("", '""', "''") else "[secret]") + "\n"


def _without_secret_columns(first: str, rest: Iterator[str]) -> Iterator[str]:
    """The redactor finds such a column too, but sees a long file in blocks, and only the first has the header."""
    header, newline, rows = first.partition("\n")
    table = secret_columns(encodable(header).encode())
    if not table:
        yield from chain([first], rest)
        return
    yield header + newline
    for line in lines_in(chain([rows], rest)):
        row = encodable(line).encode()
        for span in reversed(table.secrets_in(row) or ()):
            row = row[: span.start] + b"[secret]" + row[span.end :]
        yield row.decode() + "\n"
