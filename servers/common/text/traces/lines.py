"""The repaired lines that each language's reader takes, and the trace that it returns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from servers.common.text.schema import ParsedError

LONGEST_LINE = 2000  # which bounds the work of every pattern
MOST_NOISE = 4  # lines from elsewhere that may fall between two frames
LONGEST_MESSAGE_LINES = 15


@dataclass(slots=True)
class TraceLine:
    text: str  # with no prefix, and no space at either end
    indent: int = 0
    prefix: str = ""  # what a logger or container put before it
    source: str = ""  # the process that the prefix names
    width: int = 0  # as it was written, to tell whether it was wrapped
    padded: bool = False  # it ended in a space


Lines = Sequence[TraceLine]


@dataclass(slots=True)
class ParsedTrace:
    chain: list[ParsedError]  # the error finally raised, then each cause
    end: int  # the first line that is not part of it


def next_lines(lines: Lines, start: int, count: int) -> Iterator[tuple[int, TraceLine]]:
    """The next `count` lines that are not blank."""
    for index in range(start, min(len(lines), start + 3 * count + 2)):
        if lines[index].text:
            yield index, lines[index]
            count -= 1
            if not count:
                return


def next_own_line(lines: Lines, at: int) -> tuple[int, str]:
    """The index and text of the next line of the same output. Amid unprefixed lines, log records are skipped."""
    own = ((i, line.text) for i, line in next_lines(lines, at + 1, MOST_NOISE) if lines[at].prefix or not line.prefix)
    return next(own, (at, ""))
