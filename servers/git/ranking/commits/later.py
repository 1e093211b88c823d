"""The commits that a customer lacks: HEAD's, and those that only a later release or a release branch has."""

from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from servers.git.ranking.commits.changelog import changelog_entries, issue_numbers
from servers.git.ranking.commits.presence import bare_subject
from servers.git.ranking.index.keys import END_OF_ROW, Bools, Ints, KeyRows, keys_of_word_list, term_row
from servers.git.ranking.index.log import INDEXED_MESSAGE, CommitLog, LoggedCommit
from servers.git.repo.cache import cached_per_repository
from servers.git.repo.commits import read_commit
from servers.git.repo.releases import Tip
from servers.git.repo.repository import GitRepository
from servers.git.repo.revisions import Deployment

MOST_TIPS = 200
LONGEST_BRANCH = 15  # in commits; the merge of a longer branch says little about any one of them

ReadLog = Callable[[GitRepository, str], Awaitable[CommitLog]]


@dataclass(frozen=True)
class LaterCommits:
    """Commits are given as their positions in `history`."""

    history: CommitLog
    positions: list[int]  # without merges; HEAD's, oldest first, and then those that HEAD lacks
    merges: Mapping[int, int]  # for a commit made on a short branch, the merge that brought it
    tips: Mapping[int, Tip]  # for a commit that HEAD lacks, a tag or branch that has it
    changelog: Mapping[str, str]

    @cached_property
    def _issues(self) -> dict[int, list[str]]:
        """The issues that each commit or its merge cites."""
        cited = {
            at: issue_numbers(self.history[at].message[:INDEXED_MESSAGE])
            for at in {*self.positions, *self.merges.values()}
        }
        return {at: cited[at] + cited.get(self.merges.get(at, -1), []) for at in self.positions}

    @cached_property
    def cites_issue(self) -> Bools:
        return np.array([bool(self._issues[at]) for at in self.positions], np.bool_)

    @cached_property
    def entries(self) -> dict[int, str]:
        """For a commit, the changelog's entry on the first of its issues that has one."""
        found = {at: next(filter(None, map(self.changelog.get, cited)), "") for at, cited in self._issues.items()}
        return {at: entry for at, entry in found.items() if entry}

    @cached_property
    def descriptions(self) -> KeyRows:
        """A row for each of `positions`: the terms of its message, its merge's and its changelog entry."""
        parts: list[bytes] = []
        for at in self.positions:
            parts.append(self.history.packed_terms(at))
            if at in self.merges:
                parts.append(self.history.packed_terms(self.merges[at]))
            parts.append(term_row(self.entries[at]) if at in self.entries else END_OF_ROW)
        return KeyRows.of(parts)

    @cached_property
    def says_fix(self) -> Bools:
        """For each of `positions`, whether its description has the word."""
        flags = np.zeros(len(self.positions), np.bool_)
        flags[self.descriptions.find(keys_of_word_list("fix bugfix hotfix")).rows] = True
        return flags

    @cached_property
    def distances(self) -> Ints:
        """For each of `positions`, how many of the others are older."""
        return self.history.times[self.positions].argsort(kind="stable").argsort()

    def on_same_files(self, commit: LoggedCommit) -> list[LoggedCommit]:
        touching = set(self.history.changes(commit.files)[0].tolist())
        return [self.history[at] for at in self.positions if at in touching]


async def later_commits(deployment: Deployment, read_log: ReadLog) -> LaterCommits:
    repo, releases = deployment.repo, deployment.releases
    history = await read_log(repo, deployment.head)
    since = (await read_commit(repo, deployment.sha)).time
    tips = [tip for tip in releases.tips_after(deployment.release, since) if history.position(tip.sha) is None]
    # Every release that HEAD lacks is indexed, so that customers on all versions share the one log.
    beside_head = [tip.sha for tip in releases.tips() if history.position(tip.sha) is None] if tips else []
    indexed = tuple(dict.fromkeys(beside_head))[:MOST_TIPS]
    return await _later_commits(repo, read_log, deployment.sha, deployment.head, tuple(tips), indexed)


@cached_per_repository(8)
async def _later_commits(
    repo: GitRepository, read_log: ReadLog, sha: str, head: str, tips: tuple[Tip, ...], indexed: tuple[str, ...]
) -> LaterCommits:
    history, theirs = await read_log(repo, head), await read_log(repo, sha)
    if indexed:
        history = (await read_log(repo, " ".join([*indexed, f"^{head}"]))).followed_by(history)
    return await collect_later(repo, history, sha, head, lambda each: theirs.position(each) is None, tips)


async def collect_later(
    repo: GitRepository, history: CommitLog, sha: str, head: str, lacks: Callable[[str], bool], tips: Sequence[Tip] = ()
) -> LaterCommits:
    """`history` holds `head` and `tips`. `lacks` says whether the customer, who runs `sha`, lacks a commit."""
    seen: set[int] = set()

    def walk(start: str, *, first_parents: bool = False) -> Iterator[int]:
        waiting = [start]
        while waiting:
            each = waiting.pop()
            if (at := history.position(each)) is not None and at not in seen and lacks(each):
                seen.add(at)
                yield at
                waiting += history[at].parents[:1] if first_parents else history[at].parents

    merges: dict[int, int] = {}
    for merge in reversed(list(walk(head, first_parents=True))):  # a commit belongs to the oldest merge that has it
        merges |= {at: merge for parent in history[merge].parents[1:] for at in walk(parent)}
    lengths = Counter(merges.values())
    in_head = sorted(seen, reverse=True)

    beside_head = {at: tip for tip in tips for at in walk(tip.sha)}
    if beside_head:  # a backport has its original's subject, and is left out
        since = (await read_commit(repo, sha)).time
        subjects = {bare_subject(history[at].message) for at in in_head}
        beside_head = {
            at: tip
            for at, tip in beside_head.items()
            if history[at].time >= since and bare_subject(history[at].message) not in subjects
        }
    positions = [at for at in (*in_head, *sorted(beside_head, reverse=True)) if history[at].files]
    return LaterCommits(
        history,
        positions,
        {at: merge for at, merge in merges.items() if lengths[merge] <= LONGEST_BRANCH},
        beside_head,
        await changelog_entries(repo, sha, head) if in_head else {},
    )
