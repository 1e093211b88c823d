"""Collects the lines of a log that state a version or name a Sentry event."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from servers.common.text.redact import Redactor
from servers.common.text.redact.rules import re2_pattern
from servers.common.text.sentry_refs import find_refs
from servers.common.text.versions import mentions_version
from servers.zendesk.attachments.blocks import TextBlock
from servers.zendesk.attachments.entries import compiled, excerpt, time_of, without_time
from servers.zendesk.attachments.groups import MessageGroup

MOST_VERSIONS = 5
MOST_REFS = 5
_MOST_KEPT = 100
_MOST_MATCHES_PER_BLOCK = 100  # some logs state their version on every line
_LONGEST_LINE = 120

_VERSION = (
    r"(?i:(?:version|\brelease|\bver\b|\bbuild\b"
    r"|\b(?:starting|started|booting|running|upgraded|upgrading)(?: [\w.-]+){1,3})"
    r"[\"'\\:= >]{1,6}(?:[\w-]+[@/ ])?v?\d+\.\d+|[a-z] v\d+\.\d+\.\d+)[\w.+-]*"
)
_NOT_THE_PRODUCTS = (
    r"(?i)<\?xml|(?:http|tls|ssl|mime|protocol|schema|api)[_ -]?version|-(?:release|build):|deprecat|removed in"
)
_SENTRY = r"(?i:sentry(?:[^_-]|.[^t])|\b(?:event|error|crash)[ _-]?(?:id|ref))"
_ID = r"[0-9a-f]{32}|[0-9a-f]{8}-[0-9a-f]{4}-|/issues/\w|[A-Z]{2}-[0-9A-Z]"


class _VersionLine(NamedTuple):
    text: str
    day: str = ""  # the start of its time, as the log writes it


class MentionCollector:
    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._versions: dict[bytes, _VersionLine | None] = {}  # by the words that matched
        self._refs: dict[str, tuple[str, int]] = {}  # the member and the line

    def scan(self, member: str, block: TextBlock) -> None:
        if compiled(r"(?i)(?:^|/)(?:version|release)(?:\.txt)?$").search(member) and block.line == 1:
            stated = block.redacted_line(*block.line_around(0), self._redactor).strip()[:_LONGEST_LINE]
            if compiled(r"\d\.\d").search(stated) and len(self._versions) < _MOST_KEPT:
                self._versions[stated.encode()] = _VersionLine(f"version {stated}")
        for found in _first_matches(_VERSION, block):
            words = found.group()
            if words not in self._versions and len(self._versions) < _MOST_KEPT:
                self._versions[words] = self._version(block, found.start(), words.decode(errors="replace"))
        if len(self._refs) < _MOST_KEPT:
            self._scan_refs(member, block)

    def _version(self, block: TextBlock, at: int, words: str) -> _VersionLine | None:
        line = block.redacted_line(*block.line_around(at), self._redactor)
        message = without_time(line.strip())
        shown = excerpt(message, max(0, message.find(words) + len(words) - 10), _LONGEST_LINE)
        if words not in shown or compiled(_NOT_THE_PRODUCTS).search(shown) or not mentions_version(shown):
            return None
        return _VersionLine(shown, (time_of(line) or "")[:10])

    def _scan_refs(self, member: str, block: TextBlock) -> None:
        end = -1
        for found in _first_matches(_SENTRY, block):
            if found.start() > end and re2_pattern(_ID).search(block.data, found.start(), found.start() + 160):
                start, end = block.line_around(found.start())
                line = block.line + block.data.count(b"\n", block.start, start)
                text = block.redacted_line(start, end, self._redactor)
                label = max(0, text.find(found.group().decode(errors="ignore")))
                for ref in find_refs(text[max(0, text.rfind(" ", 0, label)) : label + 200])[:1]:
                    self._refs.setdefault(ref, (member, line))

    def versions(self) -> list[str]:
        """In the order met, except that of lines that differ only in their numbers the latest comes first."""
        alike: dict[str, list[_VersionLine]] = defaultdict(list)
        for words, stated in self._versions.items():
            if stated:
                alike[compiled(r"\d.*").sub("", words.decode(errors="replace"))].append(stated)
        latest_first = (sorted(lines, key=lambda stated: stated.day)[::-1][:2] for lines in alike.values())
        return list(dict.fromkeys(line.text for lines in latest_first for line in lines))[:MOST_VERSIONS]

    def sentry_refs(self, groups: list[MessageGroup]) -> list[str]:
        """The Sentry references, starting with those logged beside the highest-ranked groups."""

        def rank(ref: str) -> int:
            member, line = self._refs[ref]
            beside = (
                place for place, group in enumerate(groups) if group.member == member and -3 <= line - group.line <= 10
            )
            return next(beside, len(groups))

        # Very many ids are the log's own event numbers, so then only those beside an error are kept.
        refs = [ref for ref in self._refs if len(self._refs) < _MOST_KEPT or rank(ref) < len(groups)]
        return sorted(refs, key=rank)[:MOST_REFS]


def _first_matches(source: str, block: TextBlock) -> Iterator[Any]:
    return islice(re2_pattern(source).finditer(block.data, block.start, block.end), _MOST_MATCHES_PER_BLOCK)
