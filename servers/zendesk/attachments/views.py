"""The two views of an attachment: its digest, and its lines, either all of them or those that hold some text."""

from collections.abc import Iterator
from typing import Protocol

from servers.common.errors import SourceError
from servers.common.text.clean import visible
from servers.common.text.redact import Redactor
from servers.common.text.redact.rules import re2_pattern
from servers.zendesk.attachments.blocks import TextBlock
from servers.zendesk.attachments.crashes import CrashCollector
from servers.zendesk.attachments.entries import excerpt
from servers.zendesk.attachments.groups import LogGrouper, MessageGroup
from servers.zendesk.attachments.levels import ANY_LEVEL, LogLevel
from servers.zendesk.attachments.mentions import MentionCollector
from servers.zendesk.attachments.stacks import errors_of
from servers.zendesk.schema import AttachmentDigest, LogGroup, ReadAttachment

MOST_GROUPS = 6
MOST_WARNINGS = 2  # when there are errors too
LONGEST_GROUP = 180
MOST_LINES = 60
MOST_CHARACTERS = 5_000
LONGEST_LINE = 300
LONGEST_FIRST_LINE = 3_000  # so that a long line can be read by asking for it
SHORT_TEXT = 1_200  # a file this short, with no errors, is returned whole

# Each line states a level, or goes on from the one before.
_ALL_HAVE_LEVELS = rf"(?:(?:[^\n]*(?:{ANY_LEVEL})[^\n]*|[ \t][^\n]*|)(?:\n|\z))*"


class AttachmentView(Protocol):
    def add(self, member: str, block: TextBlock) -> bool:
        """Take in the next block. False when no more is wanted."""

    def fill(self, digest: AttachmentDigest) -> None: ...


class SummaryView:
    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._grouper = LogGrouper(redactor)
        self._mentions = MentionCollector(redactor)
        self._crashes = CrashCollector(redactor)
        self._levels_understood = True
        self._only_block: TextBlock | None = None
        self._blocks = 0

    def add(self, member: str, block: TextBlock) -> bool:
        if not self._crashes.scan(block):
            self._grouper.scan(member, block)
        if self._levels_understood and not self._grouper.has_groups:
            self._levels_understood = _states_levels(block.data[block.start : block.end])
        self._mentions.scan(member, block)
        self._blocks += 1
        self._only_block = block if self._blocks == 1 else None
        return True

    def fill(self, digest: AttachmentDigest) -> None:
        groups = self._grouper.ranked()
        shown = _groups_to_show(groups)
        digest.groups = [self._as_result(group) for group in shown]
        digest.errors = errors_of(self._crashes.errors, groups, self._grouper.stray_trace, self._redactor)
        digest.versions = [self._redactor(line) for line in self._mentions.versions()]
        digest.sentry_refs = self._mentions.sentry_refs(shown)
        if len(groups) > len(shown):
            count = f"{'Over ' if self._grouper.overflowed else ''}{len(groups) - len(shown):,}"
            digest.more = f"{count} more kinds of error or warning. Give search or line to see lines."
        elif not groups and not digest.errors and self._blocks:
            if self._only_block and len(self._only_block.data) <= SHORT_TEXT:
                digest.lines = [
                    f"{number}: {line}" for number, line in _lines(self._only_block, self._redactor) if line
                ]
            else:
                digest.more = f"{self._no_errors_message(digest)} Give search or line to see lines."

    def _no_errors_message(self, digest: AttachmentDigest) -> str:
        if not self._levels_understood:
            return "No line matched a known sign of an error, but not every line has a level that is understood."
        if digest.unread:
            return "No line matched a known sign of an error, but not all was read."
        return "No errors found."

    def _as_result(self, group: MessageGroup) -> LogGroup:
        return LogGroup(
            message=excerpt(self._redactor(group.message), 0, LONGEST_GROUP),
            count=group.count,
            member=group.member or None,
            line=group.line,
            first=group.first,
            last=group.last if group.last != group.first else None,
        )


def _states_levels(lines: bytes) -> bool:
    return bool(re2_pattern(ANY_LEVEL).search(lines) and re2_pattern(_ALL_HAVE_LEVELS).fullmatch(lines))


def _groups_to_show(groups: list[MessageGroup]) -> list[MessageGroup]:
    errors = [group for group in groups if group.level >= LogLevel.ERROR]
    if len(errors) > MOST_GROUPS:
        # People save a log just after the fault, so its last error is shown, however rare.
        last = max(errors, key=lambda group: group.latest)
        return errors[:MOST_GROUPS] if last in errors[:MOST_GROUPS] else [*errors[: MOST_GROUPS - 1], last]
    return groups[: min(MOST_GROUPS, len(errors) + MOST_WARNINGS) if errors else MOST_GROUPS]


class LinesView:
    """Shows the lines from `call.line` on: all of them, or those that contain `call.search`."""

    def __init__(self, redactor: Redactor, call: ReadAttachment) -> None:
        self._redactor = redactor
        self._search = None if call.search is None else visible(call.search).strip().lower()
        if self._search == "":
            raise SourceError("invalid", "search is empty. Give the text to look for, or leave it out.")
        self._start = call.line or 1
        self._named = call.member
        self._member: str | None = None
        self._shown: list[str] = []
        self._last_line = 0
        self._more: str | None = None

    def add(self, member: str, block: TextBlock) -> bool:
        if self._search is None and self._member not in (None, member):
            self._more = f"The next file is {member}. Give it as member."
            return False
        self._member = member
        self._last_line = block.line + block.data.count(b"\n", block.start, block.end - 1)
        if self._last_line < self._start:
            return True
        # The search runs on redacted text, so neither its result nor its timing reveals a secret.
        for number, line in _lines(block, self._redactor):
            at = 0 if self._search is None else line.lower().find(self._search)
            if at < 0 or number < self._start:
                continue
            if len(self._shown) >= MOST_LINES or sum(map(len, self._shown)) >= MOST_CHARACTERS:
                self._more = f"There is more. Ask again with line={number}" + (
                    f" and member={member}" if member else ""
                )
                return False
            longest = LONGEST_LINE if self._shown or self._search else LONGEST_FIRST_LINE
            place = f"{member}:{number}" if member and member != self._named else number
            self._shown.append(f"{place}: {excerpt(line, at, longest)}")
        return True

    def fill(self, digest: AttachmentDigest) -> None:
        digest.lines = self._shown
        digest.more = self._more
        if not self._shown and self._member is not None:
            ended = f"The last line is {self._last_line}. {self._more or ''}".strip()
            digest.more = "No line holds that text." if self._search else ended


def _lines(block: TextBlock, redactor: Redactor) -> Iterator[tuple[int, str]]:
    lines = redactor(block.data.decode(errors="replace")).split("\n")
    first = block.data.count(b"\n", 0, block.start)
    count = block.data.count(b"\n", block.start, block.end - 1) + 1
    return enumerate(lines[first : first + count], block.line)
