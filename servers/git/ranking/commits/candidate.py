"""One commit beside one report."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from typing import Any, TypeVar

from servers.common.text.redact import redact
from servers.git.ranking.commits.fault import (
    SHORTEST_TELLING_LINE,
    Fault,
    Place,
    Rarity,
    Words,
    words_of,
)
from servers.git.ranking.commits.holding import statements
from servers.git.ranking.index.log import LoggedCommit
from servers.git.ranking.index.roles import Role, role_of
from servers.git.repo.blame import only_formats
from servers.git.repo.diffs import FileChange

READ_LINES = 400
READ_MESSAGE = 1000

_TRAILER = re.compile(r"^[\w-]+-(?:by|id):.*", re.IGNORECASE | re.MULTILINE)

C = TypeVar("C", bound="Candidate")


@dataclass(frozen=True)
class Candidate:
    commit: LoggedCommit
    changes: Sequence[FileChange]
    files: frozenset[str]  # the located files that it changed, under their present names
    merge: LoggedCommit | None  # that brought it; its message often holds the pull request's title
    merged: Sequence[FileChange]  # by that merge, whose tests may be in another of its commits
    standing: float  # how far its message outmatches those of older commits
    fault: Fault
    rarity: Rarity

    @property
    def subject(self) -> str:
        return subject_of(self.commit)

    @cached_property
    def message(self) -> str:
        return (
            f"{_TRAILER.sub('', self.commit.message[:READ_MESSAGE])}\n{self.merge.message[:300] if self.merge else ''}"
        )

    @cached_property
    def code(self) -> list[FileChange]:
        return [change for change in self.changes if role_of(change.path) not in (Role.TEST, Role.PROSE)]

    @cached_property
    def tests(self) -> list[FileChange]:
        return [change for change in self.merged or self.changes if role_of(change.path) is Role.TEST]

    @cached_property
    def prose(self) -> list[FileChange]:
        return [change for change in self.merged or self.changes if role_of(change.path) is Role.PROSE]

    @cached_property
    def places(self) -> list[Place]:
        return self.fault.places_changed(self.changes)

    @cached_property
    def new_code(self) -> Words:
        return merged_words(map(_new_words, self.code))

    @cached_property
    def new_tests(self) -> Words:
        return merged_words(map(_new_words, self.tests))

    @cached_property
    def new_prose(self) -> Words:
        return merged_words(map(_new_words, self.prose))

    @cached_property
    def all_words(self) -> Words:
        return merged_words([words_of(self.message), *map(_hunk_words, self.code), self.new_tests, self.new_prose])

    @cached_property
    def shared_words(self) -> list[str]:
        """The subject's rarest words that the report has too. Redacted first, so that they give nothing away."""
        telling = {term for term in words_of(self.subject).terms & self.fault.words.terms if self.rarity.tells(term)}
        words = dict.fromkeys(re.findall(r"\w+", redact(self.subject))) if telling else {}
        weights = {word: self.rarity.total(words_of(word).terms) for word in words if words_of(word).terms <= telling}
        return [word for word in sorted(weights, key=lambda word: -weights[word]) if weights[word]][:4]

    def wrote(self, lines: Iterable[str]) -> bool:
        wanted = {line.strip() for line in lines if len(line.strip()) >= SHORTEST_TELLING_LINE}
        return any(line.strip() in wanted for change in self.code for line in change.added)

    def reasons(self, closer: Sequence[str] = ()) -> list[str]:
        """`closer` says more exactly where the commit meets the code at fault."""
        places = [*map(self.fault.describe, self.places), *(path for path in self.fault.files if path in self.files)]
        where = closer or [f"changed {place}" for place in places[:1]]
        words = [f"its subject shares the report's words: {', '.join(self.shared_words)}"] if self.shared_words else []
        return [*where, *words]

    def extended(self, kind: type[C], **more: Any) -> C:
        return kind(**{field.name: getattr(self, field.name) for field in fields(self)}, **more)


def subject_of(commit: LoggedCommit) -> str:
    return commit.message.partition("\n")[0]


def is_cosmetic(c: Candidate) -> bool:
    """Formatting, comments, or a file that only moved: neither a cause nor a fix."""
    return bool(c.code) and all(_is_cosmetic(c.subject, change) for change in c.code)


@lru_cache(maxsize=2048)
def _is_cosmetic(subject: str, change: FileChange) -> bool:
    only_comments = bool(change.hunks) and not statements(change.added + change.removed)
    return change.old_oid == change.oid or only_comments or only_formats(subject, change)


@lru_cache(maxsize=2048)
def _new_words(change: FileChange) -> Words:
    added, removed = (words_of("\n".join(lines[:READ_LINES])) for lines in (change.added, change.removed))
    return Words(added.terms - removed.terms, added.pairs - removed.pairs)


@lru_cache(maxsize=2048)
def _hunk_words(change: FileChange) -> Words:
    lines = [line for hunk in change.hunks for line in (hunk.heading, *hunk.lines)]
    return words_of("\n".join([change.path, *lines[:READ_LINES]]))


def merged_words(parts: Iterable[Words]) -> Words:
    return _merged(tuple(parts))


@lru_cache(maxsize=512)
def _merged(parts: tuple[Words, ...]) -> Words:
    """A batch weighs the same few commits against ticket after ticket."""
    return Words(frozenset().union(*(part.terms for part in parts)), frozenset().union(*(part.pairs for part in parts)))
