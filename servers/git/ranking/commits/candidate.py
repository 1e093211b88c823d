"""A commit that may be a report's cause or fix, with the views of its text that the signals use."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from typing import Any, TypeVar

from servers.common.text.redact import redact
from servers.common.text.strings import shortened
from servers.git.ranking.commits.located_report import (
    SHORTEST_DISTINCTIVE_LINE,
    LikelyFunction,
    LocatedReport,
    TermRarity,
    TermSet,
    words_of,
)
from servers.git.ranking.commits.presence import statements
from servers.git.ranking.index.log import LoggedCommit
from servers.git.ranking.index.roles import FileRole, role_of
from servers.git.repo.blame import only_formats
from servers.git.repo.diffs import FileChange

READ_LINES = 400
READ_MESSAGE = 1000
READ_MERGE_MESSAGE = 300

_TRAILER = re.compile(r"^[\w-]+-(?:by|id):.*", re.IGNORECASE | re.MULTILINE)

C = TypeVar("C", bound="CandidateCommit")


@dataclass(frozen=True, eq=False)
class CandidateCommit:
    commit: LoggedCommit
    changes: Sequence[FileChange]
    files: frozenset[str]  # the located files that it changed, under their present names
    merge: LoggedCommit | None  # the merge that brought it in, whose message often has the pull request's title
    merged: Sequence[FileChange]  # all changes of that merge, since the tests may be in another commit
    changelog_entry: str  # on the issue that it cites; often empty
    lead_over_older: float  # how much better its message matches the title than older ones do
    report: LocatedReport
    rarity: TermRarity

    @property
    def subject(self) -> str:
        return subject_of(self.commit)

    @cached_property
    def message(self) -> str:
        """Its message without trailers such as Signed-off-by, the start of its merge's, and its changelog entry."""
        own = _TRAILER.sub("", shortened(self.commit.message, READ_MESSAGE, mark=""))
        of_merge = shortened(self.merge.message, READ_MERGE_MESSAGE, mark="") if self.merge else ""
        return f"{own}\n{of_merge}\n{self.changelog_entry}"

    @cached_property
    def code(self) -> list[FileChange]:
        return [change for change in self.changes if role_of(change.path) not in (FileRole.TEST, FileRole.PROSE)]

    @cached_property
    def tests(self) -> list[FileChange]:
        return [change for change in self.merged or self.changes if role_of(change.path) is FileRole.TEST]

    @cached_property
    def prose(self) -> list[FileChange]:
        return [change for change in self.merged or self.changes if role_of(change.path) is FileRole.PROSE]

    @cached_property
    def functions(self) -> list[LikelyFunction]:
        return self.report.functions_changed(self.changes)

    @cached_property
    def new_code(self) -> TermSet:
        return merged_words(map(_new_words, self.code))

    @cached_property
    def new_tests(self) -> TermSet:
        return merged_words(map(_new_words, self.tests))

    @cached_property
    def new_prose(self) -> TermSet:
        return merged_words(map(_new_words, self.prose))

    @cached_property
    def all_words(self) -> TermSet:
        return merged_words([words_of(self.message), *map(_hunk_words, self.code), self.new_tests, self.new_prose])

    @cached_property
    def shared_words(self) -> list[str]:
        """The subject's rarest words that the report also has. The subject is redacted first, as these are shown."""
        distinctive = {
            term for term in words_of(self.subject).terms & self.report.words.terms if self.rarity.is_distinctive(term)
        }
        words = dict.fromkeys(re.findall(r"\w+", redact(self.subject))) if distinctive else {}
        weights = {
            word: self.rarity.total(words_of(word).terms) for word in words if words_of(word).terms <= distinctive
        }
        return [word for word in sorted(weights, key=lambda word: -weights[word]) if weights[word]][:4]

    def wrote(self, lines: Iterable[str]) -> bool:
        """Whether it added one of these lines. Short lines are ignored."""
        wanted = {line.strip() for line in lines if len(line.strip()) >= SHORTEST_DISTINCTIVE_LINE}
        return any(line.strip() in wanted for change in self.code for line in change.added)

    def reasons(self, line_reasons: Sequence[str] = ()) -> list[str]:
        """Why it is listed. Any `line_reasons` replace the vaguer "changed FUNCTION"."""
        functions = [
            *map(self.report.describe, self.functions),
            *(path for path in self.report.files if path in self.files),
        ]
        where = line_reasons or [f"changed {function}" for function in functions[:1]]
        words = [f"its subject shares the report's words: {', '.join(self.shared_words)}"] if self.shared_words else []
        return [*where, *words]

    def extended(self, kind: type[C], **more: Any) -> C:
        """A copy as the subclass `kind`, whose further fields are in `more`."""
        return kind(**{field.name: getattr(self, field.name) for field in fields(self)}, **more)


def subject_of(commit: LoggedCommit) -> str:
    return commit.message.partition("\n")[0]


def is_cosmetic(candidate: CandidateCommit) -> bool:
    """True if it only reformats, edits comments or moves files, and so is neither a cause nor a fix."""
    return bool(candidate.code) and all(_is_cosmetic(candidate.subject, change) for change in candidate.code)


@lru_cache(maxsize=2048)
def _is_cosmetic(subject: str, change: FileChange) -> bool:
    only_comments = bool(change.hunks) and not statements(change.added + change.removed)
    return change.old_oid == change.oid or only_comments or only_formats(subject, change)


@lru_cache(maxsize=2048)
def _new_words(change: FileChange) -> TermSet:
    added, removed = (words_of("\n".join(lines[:READ_LINES])) for lines in (change.added, change.removed))
    return TermSet(added.terms - removed.terms, added.pairs - removed.pairs)


@lru_cache(maxsize=2048)
def _hunk_words(change: FileChange) -> TermSet:
    lines = [line for hunk in change.hunks for line in (hunk.heading, *hunk.lines)]
    return words_of("\n".join([change.path, *lines[:READ_LINES]]))


def merged_words(parts: Iterable[TermSet]) -> TermSet:
    return _merged(tuple(parts))


@lru_cache(maxsize=512)
def _merged(parts: tuple[TermSet, ...]) -> TermSet:
    """Cached, since a batch of tickets is compared with the same few commits."""
    return TermSet(
        frozenset().union(*(part.terms for part in parts)), frozenset().union(*(part.pairs for part in parts))
    )
