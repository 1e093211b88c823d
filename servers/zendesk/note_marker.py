"""The last two lines of a note. They record what the triage read and found, and so decide whether another is due."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from servers.common.errors import SourceError

MOST_FINDINGS = 20
LONGEST_MARKER = 1000
UNSTATED = "00000000"  # the digest of a finding that a note leaves as it was

_NAME = "[a-z]{1,20}"
# Plain words, since Zendesk drops HTML comments and escapes punctuation when it derives a comment's other bodies.
# Only the very end of a note is read, and we always write both lines, so text quoted in a note cannot pass for them.
_MARKER = re.compile(
    rf"(?:Findings(?P<digests>(?: {_NAME} [0-9a-f]{{8}})*)\W+)?"
    r"triage-agent v1 (?P<status>complete|partial) note, read to comment (?P<read_to>-?\d{1,19})\W*$"
)


@dataclass(frozen=True)
class NoteMarker:
    read_to: int  # the id of the last comment that the triage read
    partial: bool
    digests: Mapping[str, str] | None = None  # by finding. Notes of version 0.1 have none, and callers may give none

    def __str__(self) -> str:
        pairs = "".join(f" {name} {digest}" for name, digest in (self.digests or {}).items())
        findings = "Findings not given" if self.digests is None else f"Findings{pairs}"
        status = "partial" if self.partial else "complete"
        return f"{findings}\ntriage-agent v1 {status} note, read to comment {self.read_to}"


def marker_in(text: str) -> NoteMarker | None:
    """The marker that ends `text`. Anyone can type one, so the caller must check who wrote it."""
    if not (found := _MARKER.search(text[-LONGEST_MARKER:])):
        return None
    digests = None
    if found["digests"] is not None:
        words = found["digests"].split()
        digests = dict(zip(words[::2], words[1::2], strict=True))
    return NoteMarker(int(found["read_to"]), found["status"] == "partial", digests)


def digests_of(findings: Mapping[str, str | None]) -> dict[str, str]:
    """One for each finding, so that two notes can be compared on the findings that both have."""
    if len(findings) > MOST_FINDINGS or not all(re.fullmatch(_NAME, name) for name in findings):
        raise SourceError("invalid", f"Give at most {MOST_FINDINGS} findings, each named by 1 to 20 letters a to z.")
    return {
        name: UNSTATED if value is None else hashlib.sha256(value.encode()).hexdigest()[:8]
        for name, value in findings.items()
    }


def is_due(new: NoteMarker, earlier: Sequence[NoteMarker], comment_ids: Sequence[int]) -> bool:
    """Whether `new` says something that the `earlier` notes do not. Both lists are oldest first."""
    if not earlier:
        return True
    position = {comment_id: index for index, comment_id in enumerate(comment_ids)}
    newer_comments = position[new.read_to] - max(position.get(each.read_to, -1) for each in earlier)
    if newer_comments < 0:  # a slow run must not overrule one that read more
        return False
    if earlier[-1].partial and not new.partial:
        return True
    if new.digests is None or all(each.digests is None for each in earlier):
        return newer_comments > 0
    if new.partial and not earlier[-1].partial and not newer_comments:
        return False
    told: dict[str, str] = {}
    for name, digest in (pair for each in earlier for pair in (each.digests or {}).items()):
        if digest != UNSTATED or name not in told:
            told[name] = digest
    changed = {name for name, digest in new.digests.items() if digest not in (UNSTATED, told.get(name))}
    if all(each.partial for each in earlier):
        return bool(changed)
    # A finding that even a complete note lacks was introduced by a later release, which is no news about the ticket.
    return bool(changed & told.keys())
