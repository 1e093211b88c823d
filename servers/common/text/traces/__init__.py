"""Reads errors and stack traces out of free text, in time linear in its length.

Only the passages around a match of `_SIGNS` are read. `repair` undoes wrapping, quoting and log prefixes, so that
each reader in `languages` sees plain lines.
"""

from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from typing import Any

import re2

from servers.common.text.schema import ParsedError
from servers.common.text.strings import encodable

MOST_CHARACTERS = 1_000_000  # near signs of errors: over a hundred long traces
CHARACTERS_PER_LINE = 10  # a line costs about as much again, however short
REACH = 5000  # bytes either side of a sign: pytest prints a whole function between two frames

_SIGNS = r"""
    (?:Error|Exception)\b[^\s\w]{0,6}:
    [\w.\\$](?:Error|Exception)\b
    \.(?:java|kt|scala|[cm]?[jt]sx?|go|rb|rs|py|cs|php|phtml|inc|module|R)(?::\d|:line|\(\d|\#\d|\son\sline|\\?",)
    most\srecent\scall
    :\d+:(?:in\s|\d+\))
    \bat\s[\w$]+(?:\.[\w$<>`]+)+\(
    panic(?::|ked\s|\sserving)
    goroutine\s\d
    Error\sin\s.{1,200}:
    (?:Fatal|Parse)\serror
    \.(?:php|phtml|inc|module)\S{0,10}\s+(?:on\s+|at\s+)?line\b
    (?:<|&lt;)class\s
    Exception\sType:
"""


def parse_errors(text: str) -> list[ParsedError]:
    """Each distinct error, in the order met but with warnings last, and with its frames innermost first."""
    return ErrorFinder().errors_in(text)


class ErrorFinder:
    """Reads the errors of several texts, such as a thread's comments, up to one limit for them all."""

    def __init__(self) -> None:
        self.stopped_short = False
        self._characters_left = MOST_CHARACTERS

    def errors_in(self, text: str) -> list[ParsedError]:
        return [*_apple_crashes(text), *self._traces_in(text)]

    def _traces_in(self, text: str) -> list[ParsedError]:
        passages = []
        for passage in _passages(encodable(text).encode()):
            passages.append(self._within_limit(passage))
            if not self._characters_left:
                break
        if not any(passages):
            return []

        from servers.common.text.traces.reader import read_errors  # most tickets never need its patterns compiled

        return read_errors(passages)

    def _within_limit(self, passage: str) -> str:
        cost = len(passage) + CHARACTERS_PER_LINE * passage.count("\n")
        if cost < self._characters_left:
            self._characters_left -= cost
            return passage
        left, self._characters_left, self.stopped_short = self._characters_left, 0, True
        lines = passage[:left].split("\n")
        totals = accumulate(len(line) + CHARACTERS_PER_LINE for line in lines)
        kept = "\n".join(line for line, total in zip(lines, totals, strict=True) if total <= left)
        return kept or passage[:left].rpartition(" ")[0][: left // CHARACTERS_PER_LINE]


def _apple_crashes(text: str) -> list[ParsedError]:
    if "EXC_" not in text and " Crashed:" not in text:
        return []

    from servers.common.text.traces.languages.apple import crashes_in

    return crashes_in(encodable(text))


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
