"""Reads errors and stack traces out of free text, in time linear in its length.

Only the passages around a match of `_SIGNS` are read. `repair` undoes wrapping, quoting and log prefixes, so that
each reader in `languages` sees plain lines.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any

import re2

from servers.common.text.schema import ParsedError
from servers.common.text.strings import encodable

REACH = 5000  # bytes either side of a sign: pytest prints a whole function between two frames

_SIGNS = r"""
    (?:Error|Exception)\b[^\s\w]{0,6}:
    [\w.\\$](?:Error|Exception)\b
    \.(?:java|kt|scala|[cm]?[jt]sx?|go|rb|rs|py|cs|php|R)(?::\d|:line|\(\d|\#\d|\son\sline|\\?",)
    most\srecent\scall
    :\d+:(?:in\s|\d+\))
    \bat\s[\w$]+(?:\.[\w$<>`]+)+\(
    panic(?::|ked\s|\sserving)
    goroutine\s\d
    Error\sin\s.{1,200}:
    (?:Fatal|Parse)\serror
"""


def parse_errors(text: str) -> list[ParsedError]:
    """Each distinct error, in the order met, with its frames innermost first."""
    passages = list(_passages(encodable(text).encode()))
    if not passages:
        return []

    from servers.common.text.traces.reader import read_errors  # most tickets never need its patterns compiled

    return read_errors(passages)


def _passages(data: bytes) -> Iterator[str]:
    """The whole lines within REACH of each sign of an error. Passages that would overlap are joined."""
    search = _signs().search
    end = 0
    while sign := search(data, end):
        start = max(end, data.rfind(b"\n", end, max(end, sign.start() - REACH)) + 1)
        while sign:
            checked = sign.end() + REACH
            end = data.find(b"\n", checked + REACH) + 1 or len(data)
            sign = search(data, checked, end) if checked < end else None
        yield data[start:end].decode()


@cache
def _signs() -> Any:
    return re2.compile("|".join(_SIGNS.split()).encode())
