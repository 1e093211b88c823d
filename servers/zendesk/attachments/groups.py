"""Counts a log's errors by kind, and keeps the text around the first of each for its stack trace.

RE2 picks out the lines that may be trouble. A line that differs from an earlier one only in its numbers costs one
look-up, and only what is finally shown is redacted and parsed.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from servers.common.text.redact import Redactor
from servers.common.text.redact.rules import linear
from servers.zendesk.attachments.blocks import MARGIN_BYTES, Block
from servers.zendesk.attachments.entries import (
    CLOCK,
    EXCEPTION,
    FRAME,
    SERVER_FAULT,
    TROUBLE,
    Level,
    compiled,
    excerpt,
    read_entry,
    template,
    time_of,
)

MOST_KINDS = 2_000  # of each level
MOST_SHAPES = 50_000
MOST_WINDOWS = 300
TRACES_OF_A_KIND = 3
LONGEST_ENTRY = 1 << 17
SIBLINGS = 4  # this many messages that differ in one word are one message
_NEAR = 600  # bytes between an error's line and a frame of its trace

_MARKERS = (
    rf"{TROUBLE}|{EXCEPTION}|{SERVER_FAULT}|Warning\b|\b(?i:warn|warning|crit|critical|severe|emerg|alert|panic)\b"
    r"|\b(?:ERRO?|WRN|FTL)\b|\"level\": ?[456]0|\bfail: |\d [FEW][/ ]\w|(?m:^)[FEW](?:\d{4} |/\w)"
    r"|Traceback \(most recent call last\):"
)
_NO_ERROR = (b'":null', b'": null', b'":""', b'": ""', b"=nil", b"=null", b"=<nil>", b'=""')  # after the word "error"
_PYTHON_FRAMES = r"(?:\n .*)+\n[A-Za-z_]"
_VARYING = b"0123456789abcdef"


class Window(NamedTuple):
    before: bytes
    line: bytes
    after: bytes


@dataclass(eq=False)
class Kind:
    level: Level
    message: str  # of the first instance, redacted
    member: str
    line: int
    first: str | None = None
    last: str | None = None
    count: int = 0
    latest: int = 0  # higher for a kind that was seen later
    traces: dict[bytes, Window] = field(default_factory=dict)  # by the frame nearest to the error's line

    def seen_at(self, time: str | None) -> None:
        """Rotated files come in any order, so times that can be compared are."""
        times = [each for each in (self.first, self.last, time) if each]
        if times and all(compiled(r"\d{4}[-/.]").match(each) for each in times):
            self.first, self.last = min(times), max(times)
        elif time:
            self.first, self.last = self.first or time, time

    def absorb(self, other: "Kind") -> None:
        self.count += other.count
        self.latest = max(self.latest, other.latest)
        self.traces |= other.traces
        self.seen_at(other.first)
        self.seen_at(other.last)
        other.count = 0


class Groups:
    def __init__(self, redactor: Redactor) -> None:
        self.overflowed = False
        self.stray_trace: Window | None = None  # around the first frame of all, in case no error's line is known
        self._redactor = redactor
        self._by_shape: dict[bytes, Kind | None] = {}
        self._by_template: dict[tuple[Level, tuple[str, ...]], Kind] = {}
        self._siblings: dict[int, list[Kind]] = defaultdict(list)  # by a template with one word left out
        self._kinds: Counter[Level] = Counter()
        self._windows = 0
        self._offset = 0

    def ranked(self) -> list[Kind]:
        """The gravest first, then those with a trace or a named error, then the most frequent. Ends the scanning."""
        for first, *others in self._siblings.values():
            if len(others) + 1 >= SIBLINGS and first.count:
                for other in others:
                    first.absorb(other)
        kinds = (kind for kind in self._by_template.values() if kind.count)
        return sorted(kinds, key=lambda kind: (-kind.level, not kind.traces, -kind.count, -kind.latest))

    def scan(self, member: str, block: Block) -> None:
        first_seen: dict[Kind, int] = {}
        last_seen: dict[Kind, int] = {}
        for kind, start, end in self._troubles(member, block):
            kind.count += 1
            first_seen.setdefault(kind, start)
            last_seen[kind] = start
            if kind.count <= 16 or not kind.count % 61:  # a prime, so as not to fall in step with a repeating log
                self._keep_trace(kind, block, start, end)

        for kind, start in last_seen.items():
            kind.latest = self._offset + start
            for place in sorted({first_seen[kind], start}):
                kind.seen_at(_time_near(block, place))
        self._offset += len(block.data)
        if not self.stray_trace and (frame := linear(FRAME).search(block.data, block.start, block.end)):
            self.stray_trace = _window(block, *block.line_around(frame.start()))

    def _troubles(self, member: str, block: Block) -> Iterator[tuple[Kind, int, int]]:
        """Each line of error or warning, with where it starts and ends."""
        data, by_shape = block.data, self._by_shape
        counted_to, line, end = block.start, block.line, -1
        markers = linear(_MARKERS).finditer(data, block.start, block.end)
        while marker := next(markers, None):
            begun, at = marker.span()
            if begun < end or data.startswith(_NO_ERROR, at):
                continue
            word = data[begun:at]
            frames = word.startswith(b"Traceback") and linear(_PYTHON_FRAMES).match(data, at, at + MARGIN_BYTES)
            if frames:
                at = frames.end()  # past Python's frames, to an error whose name may be any word
                if at > block.end and linear(_MARKERS).search(data, *block.line_around(at)):
                    return  # the next block will count it
            start, end = block.line_around(at - 1)
            # A status or a numeric level is the one number that matters.
            shape = data[start:end].translate(None, _VARYING) + (word if word[-1:].isdigit() else b"")
            if shape not in by_shape or (frames and not by_shape[shape]):
                counted_to, line = start, line + data.count(b"\n", counted_to, start)
                kind = self._kind(member, block, start, end, line, Level.ERROR if frames else Level.ROUTINE)
                if len(by_shape) >= MOST_SHAPES:
                    by_shape.clear()
                if len(shape) < 1000:
                    by_shape[shape] = kind
            else:
                kind = by_shape[shape]
            # Errors come in runs, and a look-up of the next line is several times cheaper than a search.
            searched_to = end
            while kind:
                yield kind, start, end
                following = data.find(b"\n", end + 1, block.end)
                kind = by_shape.get(data[end + 1 : following].translate(None, _VARYING)) if following > 0 else None
                if kind:
                    start, end = end + 1, following
            if end > searched_to:
                markers = linear(_MARKERS).finditer(data, end, block.end)

    def _kind(self, member: str, block: Block, start: int, end: int, line: int, at_least: Level) -> Kind | None:
        entry = read_entry(block.data[start : min(end, start + LONGEST_ENTRY)].decode(errors="replace"))
        if not (level := max(entry.level, at_least)):
            return None
        words = template(entry.message)
        if known := self._by_template.get((level, words)):
            return known
        # The first word, an error's name and a status say what happened. Any other may only say to whom.
        families = [
            hash((level, words[:gap], words[gap + 1 :]))
            for gap in range(1, len(words) if len(words) > 2 else 0)
            if not words[gap].isdigit() and "Error" not in words[gap] and "Exception" not in words[gap]
        ]
        for family in families:
            if len(self._siblings.get(family, ())) >= SIBLINGS:
                return self._siblings[family][-1]
        if self._kinds[level] >= MOST_KINDS:
            self.overflowed = True
            return None
        self._kinds[level] += 1
        message = read_entry(block.redacted_line(start, end, self._redactor)[:LONGEST_ENTRY]).message
        trouble = compiled(f"{TROUBLE}|{EXCEPTION}").search(message) if len(message) > 2000 else None
        kind = Kind(level, excerpt(message, trouble.start() if trouble else 0, 1000), member, line)
        self._by_template[level, words] = kind
        for family in families:
            self._siblings[family].append(kind)
        return kind

    def _keep_trace(self, kind: Kind, block: Block, start: int, end: int) -> None:
        # Errors have a reserve of their own, so that noisy warnings cannot use up the room.
        room = MOST_WINDOWS if kind.level >= Level.ERROR else MOST_WINDOWS // 6
        if len(kind.traces) >= TRACES_OF_A_KIND or self._windows >= room or end - start > LONGEST_ENTRY:
            return
        frames = linear(FRAME)
        nearest = frames.search(block.data, start, block.line_around(min(end + 1, len(block.data)))[1])
        if not nearest:  # Python puts its frames before the error; others may put a few lines of message between
            python = [*linear(r"File \\?\"[^\"\n]+\", line \d+").finditer(block.data, max(0, start - _NEAR), start)]
            nearest = python[-1] if python else frames.search(block.data, end, end + _NEAR // 2)
        # Frames come in more forms than FRAME knows, so a named error is worth a look without one.
        named = not kind.traces and compiled(rf"{EXCEPTION}|^Error\b|: Error in ").search(kind.message)
        if (nearest or named) and (key := nearest.group() if nearest else b"") not in kind.traces:
            self._windows += 1
            kind.traces[key] = _window(block, start, end)


def _window(block: Block, start: int, end: int) -> Window:
    before, after = block.window(start, end, MARGIN_BYTES)
    return Window(before, block.data[start:end], after)


def _time_near(block: Block, start: int) -> str | None:
    """The line's own time or, for the end of a trace, that of the entry it belongs to."""
    end = block.line_around(start)[1]
    for reach in (0, _NEAR, MARGIN_BYTES):
        if clocks := [*islice(linear(CLOCK).finditer(block.data, max(0, start - reach), end), 1 + reach)]:
            start, end = block.line_around(clocks[-1].start())
            return time_of(block.data[start : min(end, start + 4096)].decode(errors="replace"))
    return None
