"""A commit's message and changes, in the views that the signals use. No report affects them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from posixpath import basename

from servers.common.text.strings import shortened
from servers.git.ranking.commits.presence import statements
from servers.git.ranking.commits.term_sets import TermSet, joined, terms_of, token_runs
from servers.git.ranking.index.log import LoggedCommit
from servers.git.ranking.index.roles import FileRole, role_of
from servers.git.repo.blame import only_formats
from servers.git.repo.diffs import FileChange

READ_LINES = 400
READ_MESSAGE = 1000
READ_MERGE_MESSAGE = 300

_TRAILER = re.compile(r"^[\w-]+-(?:by|id):.*", re.IGNORECASE | re.MULTILINE)
_SAYS_FIX = re.compile(
    r"\b(?:(?:bug|hot)?fix\w*|bug|resolve[sd]?|close[sd]?|correct\w*|prevent\w*|avoid\w*|handle[sd]?|guard\w*|"
    r"restore[sd]?|stop\w*|no longer|don't|do not|regression)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True, eq=False)
class CommitText:
    commit: LoggedCommit
    changes: tuple[FileChange, ...]
    merge: LoggedCommit | None  # the merge that brought it in, whose message often has the pull request's title
    merged: tuple[FileChange, ...]  # all changes of that merge, since the tests may be in another commit
    changelog_entry: str  # on the issue that it cites; often empty

    @cached_property
    def message(self) -> str:
        """Its message without trailers such as Signed-off-by, the start of its merge's, and its changelog entry."""
        own = _TRAILER.sub("", shortened(self.commit.message, READ_MESSAGE, mark=""))
        of_merge = shortened(self.merge.message, READ_MERGE_MESSAGE, mark="") if self.merge else ""
        return f"{own}\n{of_merge}\n{self.changelog_entry}"

    @cached_property
    def headline_terms(self) -> frozenset[int]:
        """Those of its subject and its changelog entry."""
        return terms_of(f"{self.commit.subject} {self.changelog_entry}").singles

    @cached_property
    def says_fix(self) -> bool:
        return _SAYS_FIX.search(self.message) is not None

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
    def created_names(self) -> set[str]:
        """The names of the files that it created, without their folders."""
        return {basename(change.path) for change in self.changes if change.is_created}

    @cached_property
    def is_cosmetic(self) -> bool:
        """True if it only reformats, edits comments or moves files, and so is neither a cause nor a fix."""
        return bool(self.code) and all(_is_cosmetic(self.commit.subject, change) for change in self.code)

    @cached_property
    def changed_statements(self) -> tuple[str, ...]:
        """Equal for two commits that make the same change."""
        added = statements(line for change in self.code for line in change.added)
        removed = statements(line for change in self.code for line in change.removed)
        return (*added, "", *removed)

    @cached_property
    def new_terms(self) -> TermSet:
        """Those that it added to code, tests or documents."""
        return joined([*map(_new_terms, self.code), self._new_in_tests, self.new_in_prose])

    @cached_property
    def _new_in_tests(self) -> TermSet:
        return joined(map(_new_terms, self.tests))

    @cached_property
    def new_in_prose(self) -> TermSet:
        return joined(map(_new_terms, self.prose))

    @cached_property
    def all_terms(self) -> TermSet:
        return joined([terms_of(self.message), *map(_hunk_terms, self.code), self._new_in_tests, self.new_in_prose])

    @cached_property
    def runs_removed_from_code(self) -> frozenset[int]:
        return _runs_only_on("-", self.code)

    @cached_property
    def runs_added_to_tests(self) -> frozenset[int]:
        return _runs_only_on("+", self.tests)


# A batch of tickets is compared with the same few commits.
commit_text = lru_cache(maxsize=512)(CommitText)


def _is_cosmetic(subject: str, change: FileChange) -> bool:
    only_comments = bool(change.hunks) and not statements(change.added + change.removed)
    return change.old_oid == change.oid or only_comments or only_formats(subject, change)


def _new_terms(change: FileChange) -> TermSet:
    added, removed = (terms_of("\n".join(lines[:READ_LINES])) for lines in (change.added, change.removed))
    return TermSet(added.singles - removed.singles, added.pairs - removed.pairs)


def _hunk_terms(change: FileChange) -> TermSet:
    lines = [line for hunk in change.hunks for line in (hunk.heading, *hunk.lines)]
    return terms_of("\n".join([change.path, *lines[:READ_LINES]]))


def _runs_only_on(sign: str, changes: Iterable[FileChange]) -> frozenset[int]:
    """The token runs that a change only adds, for "+", or only removes, for "-"."""
    runs: frozenset[int] = frozenset()
    for change in changes:
        own, other = (change.added, "-") if sign == "+" else (change.removed, "+")
        rest = [line for hunk in change.hunks for line in hunk.side(other)]
        runs |= token_runs("\n".join(own[:READ_LINES])) - token_runs("\n".join(rest[:READ_LINES]))
    return runs
