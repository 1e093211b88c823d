"""Everything that the servers have shown in one run: what a model may cite, and what a customer may be told."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import BaseModel

from agent.guards.filters import strings_in
from agent.investigate.evidence import LONGEST_EXCERPT, Evidence
from agent.report.schema import Citation
from servers.common.schema import R, Result
from servers.common.text.schema import Frame
from servers.git.schema import (
    Blamed,
    Commit,
    CommitDetail,
    Excerpt,
    FileLines,
    Located,
    Location,
    Match,
    PossibleFix,
    RepoFile,
    Revision,
)
from servers.sentry.schema import Issue
from servers.zendesk.schema import AttachmentDigest, Ticket, TicketHit

_DIFF_PLACE = re.compile(r"^(?:\+\+\+ (?:b/)?(?P<path>.+)|@@ -\S+ \+(?P<start>\d+)(?:,(?P<count>\d+))? @@)", re.M)


class SeenEvidence:
    def __init__(self) -> None:
        self.citations: list[Citation] = []
        self.files: dict[tuple[str, str], set[int]] = defaultdict(set)  # by repository and path, the lines shown
        self.frames: list[Frame] = []
        self.commits: dict[str, Commit] = {}
        self.possible_fixes: dict[str, PossibleFix] = {}
        self.read_at: set[str] = set()  # the SHAs that files were read at
        self.revisions: dict[str, Revision] = {}
        self.tickets: dict[int, Ticket | TicketHit] = {}
        self.issues: dict[str, Issue] = {}
        self.owners: set[str] = set()
        self.digests: list[tuple[int, AttachmentDigest]] = []  # each with its ticket's id
        self.pages: list[Ticket] = []
        self.texts: list[str] = []
        self.results: list[Result | str] = []  # a string is an extra server's output
        self._sources: dict[str, str] = {}  # by citation id, the text that it stands for

    @classmethod
    def of(cls, evidence: Evidence) -> "SeenEvidence":
        seen = cls()
        seen.citations = list(evidence.citations)
        seen._sources = {citation.id: citation.excerpt for citation in evidence.citations}
        seen.digests = [(evidence.ticket.id, digest) for digest in evidence.attachments]
        # Listed, so that what the evidence gains, such as another customer's thread, is not taken as shown.
        shown: list[Result] = [evidence.ticket, *evidence.attachments, *evidence.errors, *(evidence.issues or [])]
        shown += [*map(_without_text, evidence.similar or []), *filter(None, [evidence.located, evidence.culprits])]
        for result in shown:
            seen._add(result)
        return seen

    def record(self, server: str, tool: str, result: Result | str) -> None:
        """Note a tool's answer, and make it citable."""
        text = self._add(result)
        excerpt = " ".join(text[: 2 * LONGEST_EXCERPT].split())
        name = f"E{len(self.citations) + 1}"
        self.citations.append(Citation(id=name, server=server, tool=tool, excerpt=excerpt[:LONGEST_EXCERPT]))
        self._sources[name] = text

    @property
    def links(self) -> set[str]:
        """The addresses that servers built, as opposed to those that someone wrote in a text."""
        return {url for url in (*(page.url for page in self.pages), *(one.url for one in self.issues.values())) if url}

    @property
    def ticket_ids(self) -> set[int]:
        """Also of the tickets that were only linked to."""
        return {*self.tickets, *(link.ticket_id for page in self.pages for link in page.links)}

    def mentions(self, text: str) -> bool:
        pattern = re.compile(rf"(?<!\w){re.escape(text)}(?!\w)")
        return any(text in each and pattern.search(each) for each in self.texts)

    def lines_of(self, path: str) -> set[int] | None:
        """The lines shown of the files that this path, or this end of a path, may mean. None if there are none."""
        tail = "/" + path.removeprefix("./").lstrip("/")
        shown = [lines for (repo, known), lines in self.files.items() if f"/{repo}/{known}".endswith(tail)]
        frames = [frame for frame in self.frames if ("/" + frame.file.replace("\\", "/")).endswith(tail)]
        return {frame.line for frame in frames if frame.line}.union(*shown) if shown or frames else None

    def citations_with(self, text: str) -> list[str]:
        return [name for name, source in self._sources.items() if text in source]

    def commit(self, sha: str) -> Commit | None:
        return _by_prefix(self.commits, sha)

    def possible_fix(self, sha: str) -> PossibleFix | None:
        return _by_prefix(self.possible_fixes, sha)

    def issue(self, ref: str) -> Issue | None:
        return next((issue for issue in self.issues.values() if ref.upper() in (issue.id, issue.short_id)), None)

    def _add(self, result: Result | str) -> str:
        self.results.append(result)
        if isinstance(result, str):
            self.texts.append(result)
            return result
        numbers = []
        for part in _parts(result):
            self._index(part)
            if isinstance(part, Ticket | TicketHit):
                numbers.append(f"#{part.id}")
        text = "\n".join([*numbers, *texts_of(result)])
        self.texts.append(text)
        return text

    def _index(self, part: BaseModel) -> None:
        match part:
            case Location():
                self.files[part.repo, part.path] |= lines_in(part.code) | ({part.line} if part.line else set())
            case Match():
                self.files[part.repo, part.path] |= {part.line, *lines_in(part.code)}
            case RepoFile():
                self.files.setdefault((part.repo, part.path), set())
            case FileLines():
                self.read_at.add(part.sha)
                self.files[part.repo, part.path] |= lines_in(part.code)
            case Blamed(commits=[first, *_]):
                self.files[first.repo, part.path].update(*(lines_in(each.code) for each in part.lines))
            case Commit():
                self.commits.setdefault(part.sha, part)
                if isinstance(part, CommitDetail):
                    self._index_diff(part)
            case PossibleFix():
                self.possible_fixes.setdefault(part.sha, part)
            case Revision():
                self.revisions.setdefault(part.repo, part)
            case Located():
                self.owners.update(part.owners)
            case Frame():
                self.frames.append(part)
            case Issue():
                self.issues.setdefault(part.id, part)
            case Ticket() | TicketHit():
                self.tickets.setdefault(part.id, part)
                if isinstance(part, Ticket):
                    self.pages.append(part)

    def _index_diff(self, commit: CommitDetail) -> None:
        shown = {path: self.files[commit.repo, path] for path in commit.files}
        lines: set[int] = set()
        for place in _DIFF_PLACE.finditer(commit.diff):
            if place["path"]:
                lines = shown.get(place["path"], set())
            else:
                start, count = int(place["start"]), min(int(place["count"] or 1), commit.diff.count("\n"))
                lines.update(range(start, start + count))


def _without_text(hit: TicketHit) -> TicketHit:
    return TicketHit(id=hit.id, subject=hit.subject, status=hit.status, score=hit.score, strong=hit.strong)


def _by_prefix(by_sha: Mapping[str, R], sha: str) -> R | None:
    matches = [each for full, each in by_sha.items() if len(sha) >= 7 and full.startswith(sha.lower())]
    return matches[0] if len(matches) == 1 else None


def texts_of(result: Result) -> list[str]:
    """Its strings, except in fields that may quote the call. A model must not create evidence by asking for it."""
    return strings_in(result.model_dump(mode="json", exclude={"more", "unread"}))


def lines_in(code: Excerpt | None) -> set[int]:
    return set(range(code.start, code.start + code.text.count("\n") + 1)) if code else set()


def _parts(value: Any) -> Iterator[BaseModel]:
    if isinstance(value, BaseModel):
        yield value
        value = list(vars(value).values())
    if isinstance(value, list):
        for item in value:
            yield from _parts(item)
