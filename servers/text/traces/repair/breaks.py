"""Joins lines that were wrapped, and splits those whose line breaks were lost."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache

from servers.text.traces.headline import any_name, typed
from servers.text.traces.lines import LONGEST_LINE, Line, ahead

IsFrame = Callable[[str], bool]

MOST_PIECES = 8
NARROWEST = 40
WIDEST_MAIL = 80
TERMINAL_WIDTHS = (72, 76, 80, 100, 120, 132)

_FRAME_START = re.compile(
    r"""(?:File|at|bei|(?:\d+:\ )?from|\#\d+)(?:\ |$) | thread\ ' | (?:/|[A-Za-z]:[\\/])\S | .*\.rb:\d+:in\b
      | (?:PHP\ )?(?:Fatal|Parse)\ error: | Next\ [\w\\]+: """,
    re.X,
)
_OPENS = re.compile(
    r"""File(?:\ ["~/]|$) | at(?:$|\ (?:async\ |new\ )?(?:[\w$<>]*+[./\\:(]|\S+\ \()) | (?:\d+:\ )?from(?:$|\ \S*[/.]\w) | \#\d+(?:\ |$)
      | Traceback\ | Caused\ by | During\ handling | The\ above\ exc | goroutine\ \d | created\ by\ | \[(?:signal|cause|stacktrace|previous)
      | \.\.\.\ \d | --- | === | ___ | \+- | note:\ | stack\ backtrace | Stack\ trace:$ | Calls:\ | Backtrace: | Execution\ halted | exit\ status
      | \d+[:.]\ | [\^~]+$ | [!\u2139\u2716]\ | thrown\ in\ [/A-Z] | Next\ [A-Z] | thread\ ' | panic:\ | Node\.js\ v | E\ \ | make:""",
    re.X,
)
_RULES = ("===", "___", "---", "\u2500\u256e", "\u2500\u256f")  # drawn to the full width on purpose
_UNFINISHED = re.compile(r"(?:,| in| line|\):)$")
_FINISHES = re.compile(r"in \S|line \d|\(\S+\)$")

# For each family: what shows that a line holds more than one, and the spaces that were line breaks.
_AT = r"at (?:async |new )?(?:[\w$.<>/`+@\[\],-]++(?: \[as \w+\])? ?\("
_RUN_TOGETHER = (
    (
        r'.File "[^"]{1,500}", line \d|\(most recent call last\):?[^:]',
        r'\s(?=File "|During handling of|The above exception|(?<!Group )Traceback \()|(?<=call last\):)|(?<=call last\))(?!:)',
    ),
    (
        rf"\s{_AT}[^()]{{0,300}}(?::\d+|Native Method|Unknown Source)\)|[A-Z][\w`]*+\.[\w.`<>+\[\],]++\()| ---> ",
        rf"\s(?={_AT}|\S+:\d+:\d+)|Caused by: |Suppressed: |\[cause\]: |---> |--- End |\.\.\. \d+ (?:more|common|lines))",
    ),
    (
        r"\s#\d+ (?:\{main|\[internal|[^#]{1,300}?\(\d+\): )",
        r"\s(?=#\d+ |Stack trace:|thrown in |Next [\w\\]+:|\[stacktrace\]|\[previous exception\])",
    ),
    (
        r"\w\W*\sfrom \S{1,300}:\d+:in |:in [`'][^']*' +\S+:\d+:in ",
        r"(?<!\d:)(?<!from)\s(?=(?:\d+: )?(?:from )?\S+:\d+:in )",
    ),
    (
        r"goroutine \d+ \[[^\]]*\]:\s+\S",
        r"\s(?=goroutine \d|\[signal |created by |\S+\.go:\d)|(?<=\]:)\s|(?<=[\da-f])\s(?=[\w./-]++(?:\.\(\*|\())",
    ),
    (
        r"\s(?:stack backtrace:|note: run with `RUST)",
        r"\s(?=stack backtrace:|note: |\d+: +[\w<]|(?<!panicked )at \S+:\d+:\d+)",
    ),
    (r"^Error\b.*\s(?:Calls: |Execution halted)", r"\s(?=Calls: |Execution halted|In addition: )"),
)
_MAY_RUN_TOGETHER = re.compile(r'File "|call last|\sat |---> |\s#\d|:in |goroutine |backtrace|Calls: |halted')


def rejoin(lines: list[Line], is_frame: IsFrame) -> list[Line]:
    """A mail client wraps between words and a terminal at its last column, so first find out which it was."""
    marks = [index for index, line in enumerate(lines) if _in_trace(line.text)]
    if not marks:
        return lines
    width = max(line.width if " " in line.text else 0 for line in lines[marks[0] : marks[-1] + 1])
    wrapping = _Wrapping(lines, width, cache(is_frame))
    joined = []
    at = 0
    while at < len(lines):
        line, at = wrapping.whole_line(at)
        joined.append(line)
    return joined


def _in_trace(text: str) -> bool:
    return len(text) <= LONGEST_LINE and bool(_OPENS.match(text) or _FRAME_START.match(text) or typed(text))


class _Wrapping:
    def __init__(self, lines: list[Line], width: int, is_frame: IsFrame) -> None:
        self._lines, self._width, self._is_frame = lines, width, is_frame
        self._by_column = False
        broken = [lines[at] for at in range(len(lines)) if self._whole_frame(at)]
        full = {
            line.text: lines[at + 1].text
            for at, line in enumerate(lines[:-1])
            if line.width == width >= NARROWEST and self._may_continue(line.text, lines[at + 1], "")
        }
        usual = width in TERMINAL_WIDTHS and not any(rest[0].isupper() for rest in full.values())
        between_words = any(line.width < width - 1 for line in broken)
        self._by_column = bool(full) and not between_words and (len(full) > 1 or bool(broken) or usual)
        self._by_word = bool(broken) and not self._by_column and width >= NARROWEST

    def whole_line(self, at: int) -> tuple[Line, int]:
        lines = self._lines
        text, end = self._whole_frame(at) or (lines[at].text, at + 1)
        while end < min(len(lines), at + MOST_PIECES) and text and self._was_cut(text, lines[end - 1], lines[end]):
            glue = self._glue(lines[end - 1], lines[end])
            if not self._may_continue(text, lines[end], glue):
                break
            text, end = text + glue + _rest(lines[at], lines[end]), end + 1
        return (lines[at] if end == at + 1 else replace(lines[at], text=text)), end

    def _whole_frame(self, at: int) -> tuple[str, int] | None:
        """A frame in pieces is joined whatever the width, since the result shows whether that was right."""
        first = last = self._lines[at]
        if len(first.text) > LONGEST_LINE // 4 or not _FRAME_START.match(first.text):
            return None
        guesses = [first.text]
        whole = None
        for index, line in ahead(self._lines, at + 1, MOST_PIECES):
            finished = self._is_frame(guesses[0]) and not (_UNFINISHED.search(guesses[0]) or _FINISHES.match(line.text))
            starts_anew = _OPENS.match(line.text) and not _UNFINISHED.search(guesses[0])
            if finished or starts_anew or len(line.text) > LONGEST_LINE // 4:
                break
            glue, rest = self._glue(last, line), _rest(first, line)
            cut_word = last.width >= self._width and not line.indent  # only a full line can end inside a word
            guesses = [
                guess + each + rest for guess in guesses[:2] for each in (glue, "" if cut_word and glue else " ")
            ]
            last = line
            if frames := [guess for guess in guesses if self._is_frame(guess)]:
                guesses, whole = frames, (frames[0], index + 1)
        return whole

    def _was_cut(self, text: str, line: Line, following: Line) -> bool:
        if self._by_column:
            return line.width == self._width
        if not self._by_word:
            # With no broken frame to go by, only a message that runs on in mid-sentence counts.
            likely = NARROWEST < self._width <= WIDEST_MAIL and not following.text[:1].isupper()
            if not (likely and " " in text and _in_trace(text) and not self._is_frame(text) and text[-1] not in ".:"):
                return False
        return line.width + 1 + len(following.text.partition(" ")[0]) > self._width

    def _may_continue(self, text: str, line: Line, glue: str) -> bool:
        if not line.text or line.indent > 1 or len(text) + len(line.text) > LONGEST_LINE or _OPENS.match(line.text):
            return False
        if re.search(r"\d:\d\d", line.prefix) or text.endswith(_RULES):
            return False
        if self._is_frame(text):
            return self._is_frame(text + glue + line.text) and not self._is_frame(line.text)
        named = any_name(line.text)
        starts_error = named and (named.message or typed(line.text)) and not text.endswith((":", '"', "Uncaught", ">"))
        return not starts_error and not (self._is_frame(line.text) and text.endswith(")"))

    def _glue(self, line: Line, following: Line) -> str:
        if self._by_column:
            return " " if following.indent or line.padded else ""
        word = line.text.rpartition(" ")[2] + following.text.partition(" ")[0]
        too_long = line.width >= self._width and len(word) > self._width - 8
        return "" if too_long or re.search(r"\w-$", line.text) else " "


def _rest(first: Line, line: Line) -> str:
    """What only looked like a prefix, such as [Errno 13], belongs to the text."""
    return line.text if line.source == first.source else (line.prefix + line.text).strip()


def restore_breaks(lines: list[Line]) -> list[Line]:
    restored = []
    for line in lines:
        texts = _split(line.text) if _MAY_RUN_TOGETHER.search(line.text) else [line.text]
        if len(texts) == 1 and len(line.text) <= LONGEST_LINE:
            restored.append(line)
        else:
            restored += [replace(line, text=_cut(text.strip())) for text in texts]
    return restored


def _split(text: str) -> list[str]:
    for sign, breaks in _RUN_TOGETHER:
        if re.search(sign, text):
            return [part for part in re.split(breaks, text) if part.strip()]
    return [text]


def _cut(text: str) -> str:
    """At a space, so that no secret is left as a half that redaction would not know."""
    return text if len(text) <= LONGEST_LINE else text[:LONGEST_LINE].rpartition(" ")[0]
