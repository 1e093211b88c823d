"""Groups a log's errors and warnings by message, and keeps the text around some of each for its stack trace.

RE2 picks out the lines that may report a problem. A line's shape is its text without digits and hex letters. A line
of a known shape costs one dictionary look-up, and only what is finally shown is redacted and parsed.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from servers.common.text.redact import Redactor
from servers.common.text.redact.rules import re2_pattern
from servers.zendesk.attachments.blocks import MARGIN_BYTES, TextBlock
from servers.zendesk.attachments.entries import (
    EXCEPTION,
    FRAME,
    SERVER_FAULT,
    TIME_OF_DAY,
    TROUBLE,
    compiled,
    excerpt,
    read_entry,
    template,
    time_of,
)
from servers.zendesk.attachments.levels import TROUBLE_LEVEL, LogLevel

MOST_GROUPS = 2_000  # of each level
MOST_SHAPES = 50_000
MOST_CONTEXTS = 300
TRACES_PER_GROUP = 3
LONGEST_ENTRY = 1 << 17
NEAR_COPIES_MERGED = 4  # once this many messages differ in only one word, they form one group
_NEAR = 600  # bytes between an error's line and a frame of its trace

_MARKERS = (
    rf"{TROUBLE}|{EXCEPTION}|{SERVER_FAULT}|Warning\b|\b(?i:warn|warning|crit|critical|severe|emerg|emergency|alert|panic)\b"
    r"|\b(?:ERRO?|WRN|FTL)\b|\bfail: |[\dZ] [FEW](?:/| +)[\w-]|(?m:^)[FEW](?:\d{4} |/\w)"
    rf"|Traceback \(most recent call last\):|{TROUBLE_LEVEL}"
)
_NO_ERROR = (b'":null', b'": null', b'":""', b'": ""', b"=nil", b"=null", b"=<nil>", b'=""')  # after the word "error"
_PYTHON_FRAMES = r"(?:\n .*)+\n[A-Za-z_]"
_VARYING = b"0123456789abcdef"


class LineContext(NamedTuple):
    before: bytes
    line: bytes
    after: bytes


@dataclass(eq=False)
class MessageGroup:
    """The lines of a log that have the same message, apart from ids and numbers."""

    level: LogLevel
    message: str  # of the first instance, redacted
    member: str
    line: int
    first: str | None = None
    last: str | None = None
    count: int = 0
    latest: int = 0  # higher for a group that was seen later
    traces: dict[bytes, LineContext] = field(default_factory=dict)  # by the frame nearest to the error's line

    def seen_at(self, time: str | None) -> None:
        """Updates `first` and `last`. Times that start with a year are compared, as rotated files come in any order."""
        times = [each for each in (self.first, self.last, time) if each]
        if times and all(compiled(r"\d{4}[-/.]").match(each) for each in times):
            self.first, self.last = min(times), max(times)
        elif time:
            self.first, self.last = self.first or time, time

    def absorb(self, other: "MessageGroup") -> None:
        """Moves another group's lines into this one."""
        self.count += other.count
        self.latest = max(self.latest, other.latest)
        self.traces |= other.traces
        self.seen_at(other.first)
        self.seen_at(other.last)
        other.count = 0


class LogGrouper:
    def __init__(self, redactor: Redactor) -> None:
        self.overflowed = False
        self.stray_trace: LineContext | None = None  # around the log's first frame, in case no group has a trace
        self._redactor = redactor
        self._by_shape: dict[bytes, MessageGroup | None] = {}
        self._by_template: dict[tuple[LogLevel, tuple[str, ...]], MessageGroup] = {}
        self._near_copies: dict[int, list[MessageGroup]] = defaultdict(list)  # by a template with one word left out
        self._group_counts: Counter[LogLevel] = Counter()
        self._contexts_kept = 0
        self._offset = 0

    @property
    def has_groups(self) -> bool:
        return bool(self._by_template)

    def ranked(self) -> list[MessageGroup]:
        """By level, then those with a trace or a named error, then by count. Call it once, after the last scan."""
        for first, *others in self._near_copies.values():
            if len(others) + 1 >= NEAR_COPIES_MERGED and first.count:
                for other in others:
                    first.absorb(other)
        groups = (group for group in self._by_template.values() if group.count)
        return sorted(groups, key=lambda group: (-group.level, not group.traces, -group.count, -group.latest))

    def scan(self, member: str, block: TextBlock) -> None:
        first_seen: dict[MessageGroup, int] = {}
        last_seen: dict[MessageGroup, int] = {}
        for group, start, end in self._problem_lines(member, block):
            group.count += 1
            first_seen.setdefault(group, start)
            last_seen[group] = start
            # Sample the later lines at a prime interval, which a repeating log is unlikely to share.
            if group.count <= 16 or group.count % 61 == 0:
                self._keep_trace(group, block, start, end)

        for group, start in last_seen.items():
            group.latest = self._offset + start
            for place in sorted({first_seen[group], start}):
                group.seen_at(_time_near(block, place))
        self._offset += len(block.data)
        if not self.stray_trace and (frame := re2_pattern(FRAME).search(block.data, block.start, block.end)):
            self.stray_trace = _context(block, *block.line_around(frame.start()))

    def _problem_lines(self, member: str, block: TextBlock) -> Iterator[tuple[MessageGroup, int, int]]:
        """Each line of error or warning, with where it starts and ends."""
        data, by_shape = block.data, self._by_shape
        counted_to, line, end = block.start, block.line, -1
        markers = re2_pattern(_MARKERS).finditer(data, block.start, block.end)
        while marker := next(markers, None):
            begun, at = marker.span()
            if begun < end or data.startswith(_NO_ERROR, at):
                continue
            word = data[begun:at]
            frames = word.startswith(b"Traceback") and re2_pattern(_PYTHON_FRAMES).match(data, at, at + MARGIN_BYTES)
            if frames:
                at = frames.end()  # past Python's frames, to an error whose name may be any word
                if at > block.end and re2_pattern(_MARKERS).search(data, *block.line_around(at)):
                    return  # the next block will count it
            start, end = block.line_around(at - 1)
            # An HTTP status or a numeric level stays in the shape, unlike other numbers.
            shape = data[start:end].translate(None, _VARYING) + (word if word.rstrip(b">")[-1:].isdigit() else b"")
            if shape not in by_shape or (frames and not by_shape[shape]):
                counted_to, line = start, line + data.count(b"\n", counted_to, start)
                group = self._group_for(member, block, start, end, line, LogLevel.ERROR if frames else LogLevel.ROUTINE)
                if len(by_shape) >= MOST_SHAPES:
                    by_shape.clear()
                if len(shape) < 1000:
                    by_shape[shape] = group
            else:
                group = by_shape[shape]
            # Errors come in runs, and a look-up of the next line is several times cheaper than a search.
            searched_to = end
            while group:
                yield group, start, end
                following = data.find(b"\n", end + 1, block.end)
                group = by_shape.get(data[end + 1 : following].translate(None, _VARYING)) if following > 0 else None
                if group:
                    start, end = end + 1, following
            if end > searched_to:
                markers = re2_pattern(_MARKERS).finditer(data, end, block.end)

    def _group_for(
        self, member: str, block: TextBlock, start: int, end: int, line: int, at_least: LogLevel
    ) -> MessageGroup | None:
        """Finds or starts the line's group. None if the line is routine, or if there are too many groups."""
        entry = read_entry(block.data[start : min(end, start + LONGEST_ENTRY)].decode(errors="replace"))
        if not (level := max(entry.level, at_least)):
            return None
        words = template(entry.message)
        if known := self._by_template.get((level, words)):
            return known
        # Messages may differ in one word, such as a user's name, but not the first word, an error's name or a status.
        patterns = [
            hash((level, words[:gap], words[gap + 1 :]))
            for gap in range(1, len(words) if len(words) > 2 else 0)
            if not words[gap].isdigit() and "Error" not in words[gap] and "Exception" not in words[gap]
        ]
        for pattern in patterns:
            if len(self._near_copies.get(pattern, ())) >= NEAR_COPIES_MERGED:
                return self._near_copies[pattern][-1]
        if self._group_counts[level] >= MOST_GROUPS:
            self.overflowed = True
            return None
        self._group_counts[level] += 1
        message = read_entry(block.redacted_line(start, end, self._redactor)[:LONGEST_ENTRY]).message
        trouble = compiled(f"{TROUBLE}|{EXCEPTION}").search(message) if len(message) > 2000 else None
        group = MessageGroup(level, excerpt(message, trouble.start() if trouble else 0, 1000), member, line)
        self._by_template[level, words] = group
        for pattern in patterns:
            self._near_copies[pattern].append(group)
        return group

    def _keep_trace(self, group: MessageGroup, block: TextBlock, start: int, end: int) -> None:
        # Warnings get a smaller limit, so that they cannot crowd out the errors' traces.
        room = MOST_CONTEXTS if group.level >= LogLevel.ERROR else MOST_CONTEXTS // 6
        if len(group.traces) >= TRACES_PER_GROUP or self._contexts_kept >= room or end - start > LONGEST_ENTRY:
            return
        frames = re2_pattern(FRAME)
        nearest = frames.search(block.data, start, block.line_around(min(end + 1, len(block.data)))[1])
        if not nearest:  # Python puts its frames before the error; others may put a few lines of message between
            python = [
                *re2_pattern(r"File \\?\"[^\"\n]+\", line \d+").finditer(block.data, max(0, start - _NEAR), start)
            ]
            nearest = python[-1] if python else frames.search(block.data, end, end + _NEAR // 2)
        # FRAME misses some forms of frame, so keep the context of a named error even when no frame is near.
        named = not group.traces and compiled(rf"{EXCEPTION}|^Error\b|: Error in ").search(group.message)
        if (nearest or named) and (key := nearest.group() if nearest else b"") not in group.traces:
            self._contexts_kept += 1
            group.traces[key] = _context(block, start, end)


def _context(block: TextBlock, start: int, end: int) -> LineContext:
    before, after = block.window(start, end, MARGIN_BYTES)
    return LineContext(before, block.data[start:end], after)


def _time_near(block: TextBlock, start: int) -> str | None:
    """The line's own time or, for the end of a trace, that of the entry it belongs to."""
    end = block.line_around(start)[1]
    for reach in (0, _NEAR, MARGIN_BYTES):
        if clocks := [*islice(re2_pattern(TIME_OF_DAY).finditer(block.data, max(0, start - reach), end), 1 + reach)]:
            start, end = block.line_around(clocks[-1].start())
            return time_of(block.data[start : min(end, start + 4096)].decode(errors="replace"))
    return None
