"""Joins the lines that a mail client, an editor or a terminal wrapped."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from itertools import pairwise

from servers.common.text.terms import STOP_WORDS
from servers.common.text.traces.headline import any_name, typed
from servers.common.text.traces.lines import LONGEST_LINE, TraceLine, next_lines

MOST_PIECES = 8
LONGEST_PIECE = 300
NARROWEST = 50
WIDEST_MAIL = 80
TERMINAL_WIDTHS = (72, 76, 80, 100, 120, 132)

_FRAME_START = re.compile(
    r"(?:File|at|bei|(?:\d+: )?from|#\d+)(?: |$)|(?:~?/|[A-Za-z]:[\\/]|<internal:)\S|\S+\.rb:\d+:in\b"
    r"|thread '|(?:PHP )?(?:Fatal|Parse) error:|Next [\w\\]+:"
)
# A line that begins like this is never the continuation of a wrapped line.
_OPENS = re.compile(
    r'File(?: ["~/]|$)|Traceback |During handling|The above exc|Cell In|E  |FAILED |[\^~]+$'  # Python
    r"|at(?:$| (?:async |new )?(?:[\w$<>]*+[./\\:(]|\S+ \())|Caused by|\.\.\. \d|\[cause|Node\.js v"  # JVM, JS, .NET
    r"|(?:\d+: )?from(?:$| \S*[/.]\w)"  # Ruby
    r"|#\d+(?: [/{\[]| \w:|$)|Stack trace:$|thrown in [/A-Z]|Next [A-Z]|\[stacktrace|\[previous"  # PHP
    r"|goroutine \d|created by |panic: |exit status|\[signal"  # Go
    r"|note: |stack backtrace|thread '|\d+[:.] "  # Rust
    r"|Calls: |Backtrace:|Execution halted|[!\u2139\u2716] "  # R
    r"|--[->]|===|___|\+-|[\u2500-\u257f]|make:|\S*[$%#] |\(\w+\) "  # rules, boxes and shell prompts
)
_RULES = ("===", "___", "---", "\u2500\u256e", "\u2500\u256f")  # drawn to the full width on purpose
_UNFINISHED = re.compile(r"(?:,| in| line|\):)$")
_FINISHES = re.compile(r"in \S|line \d|\(\S+\)$")


def rejoin(lines: list[TraceLine], is_frame: Callable[[str], bool]) -> list[TraceLine]:
    marks = [index for index, line in enumerate(lines) if _in_trace(line.text)]
    if not marks:
        return lines
    start, end = marks[0], marks[-1] + MOST_PIECES
    wrapping = _Wrapping(lines[start:end], lines[start : marks[-1] + 2], cache(is_frame))
    return [*lines[:start], *wrapping.joined(), *lines[end:]]


def _in_trace(text: str) -> bool:
    return len(text) <= LONGEST_LINE and bool(
        _OPENS.match(text) or _FRAME_START.match(text) or typed(text) or "panic" in text or text.startswith("Error")
    )


class _Wrapping:
    """Works out how the lines were wrapped, and joins them. Mail wraps between words, a terminal at its last column."""

    def __init__(self, lines: list[TraceLine], trace: list[TraceLine], is_frame: Callable[[str], bool]) -> None:
        width = max(line.width for line in trace)
        self._lines, self._width, self._is_frame = lines, width, is_frame
        self._by_column = False
        broken = [lines[at] for at in range(len(lines)) if self._whole_frame(at)]
        full = {
            line.text: _inside_word(line, rest) or line.padded or bool(rest.indent)
            for line, rest in pairwise(lines)
            if line.width == width >= NARROWEST and self._may_continue(line.text, rest, "")
        }
        fixed_width = len(full) > 1 or bool(broken) or width in TERMINAL_WIDTHS
        stops_short = any(line.width < width - 1 for line in broken)
        self._by_column = fixed_width and not stops_short and 2 * sum(full.values()) > len(full)
        self._surely_wrapped = bool(broken)
        if not self._by_column:  # mail lets a long path stick out, on a line of its own
            self._width = max(line.width if " " in line.text else 0 for line in trace)

    def joined(self) -> list[TraceLine]:
        lines, whole = self._lines, []
        at = 0
        while at < len(lines):
            text, end = self._whole_frame(at) or (lines[at].text, at + 1)
            while end < min(len(lines), at + MOST_PIECES) and text and self._was_cut(text, lines[end - 1], lines[end]):
                separator = self._separator(lines[end - 1], lines[end])
                if not self._may_continue(text, lines[end], separator):
                    break
                text, end = text + separator + _rest(lines[at], lines[end]), end + 1
            whole.append(lines[at] if end == at + 1 else replace(lines[at], text=text))
            at = end
        return whole

    def _whole_frame(self, at: int) -> tuple[str, int] | None:
        """Joins a wrapped frame, if the result parses as one. Returns it and the index of the line after it."""
        first = last = self._lines[at]
        if len(first.text) > LONGEST_PIECE or not _FRAME_START.match(first.text):
            return None
        guesses = [first.text]
        whole = None
        for index, line in next_lines(self._lines, at + 1, MOST_PIECES):
            text = guesses[0]
            if not _UNFINISHED.search(text) and (
                _OPENS.match(line.text) or (self._is_frame(text) and not _FINISHES.match(line.text))
            ):
                break
            if len(line.text) > LONGEST_PIECE or (line.text.startswith("File") and _OPENS.match(line.text)):
                break
            separator, rest = self._separator(last, line), _rest(first, line)
            may_be_cut = last.width >= self._width and not line.indent  # only a full line can end inside a word
            separators = dict.fromkeys((separator, "" if may_be_cut else " ", " "))
            guesses = [guess + each + rest for guess in guesses[:2] for each in separators]
            last = line
            if frames := [guess for guess in guesses if self._is_frame(guess)]:
                guesses, whole = frames, (frames[0], index + 1)
        return whole

    def _was_cut(self, text: str, line: TraceLine, rest: TraceLine) -> bool:
        """Whether `line` ended only because `rest` did not fit on it."""
        if self._by_column:
            return line.width == self._width
        if self._width < NARROWEST or line.width + 1 + len(rest.text.partition(" ")[0]) <= self._width:
            return False
        if self._surely_wrapped:
            return True
        # With no broken frame to go by, only words that run on in mid-sentence count.
        runs_on = not rest.text[:1].isupper() or not _inside_word(line, rest)
        return self._width <= WIDEST_MAIL and " " in text and runs_on and not text.endswith(".")

    def _may_continue(self, text: str, rest: TraceLine, separator: str) -> bool:
        if not rest.text or rest.indent > 1 or len(text) + len(rest.text) > LONGEST_LINE or _OPENS.match(rest.text):
            return False
        if re.search(r"\d:\d\d", rest.prefix) or text.endswith(_RULES):
            return False
        if self._is_frame(text):
            return self._is_frame(text + separator + rest.text) and not self._is_frame(rest.text)
        if self._is_frame(rest.text):
            return False
        named = any_name(rest.text)
        starts_error = named and (named.message or re.fullmatch(r"[\w.]*[a-z][A-Z]\w+", rest.text))
        return not starts_error or text.endswith((":", '"', "Uncaught", " is", " -", "--->"))

    def _separator(self, line: TraceLine, rest: TraceLine) -> str:
        if self._by_column:
            return " " if rest.indent or line.padded else ""
        word = line.text.rpartition(" ")[2] + rest.text.partition(" ")[0]
        too_long = line.width == self._width and len(word) > self._width - 8
        return "" if too_long or re.search(r"\w-$", line.text) else " "


def _inside_word(line: TraceLine, rest: TraceLine) -> bool:
    """Whether a break looks more like one inside a word than one between two."""
    left, right = line.text.rpartition(" ")[2], rest.text.partition(" ")[0]
    small_word = any(len(word) > 1 and word in STOP_WORDS for word in (left, right))
    return not (small_word or left.endswith((",", ":", ";")) or right.startswith(('"', "'", "{")))


def _rest(first: TraceLine, line: TraceLine) -> str:
    """The text of a continuation line. A prefix that the first line lacks, such as [Errno 13], is part of it."""
    return line.text if line.source == first.source else (line.prefix + line.text).strip()
