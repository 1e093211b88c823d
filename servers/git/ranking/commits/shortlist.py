"""Picks the commits worth reading, by their messages and files alone, and then reads their diffs."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import islice
from math import log

import numpy as np

from servers.git.ranking.commits.candidate import CandidateCommit, subject_of
from servers.git.ranking.commits.located_report import LocatedReport, TermRarity, words_of
from servers.git.ranking.index.keys import Floats, Ints, top_indices
from servers.git.ranking.index.log import CommitLog
from servers.git.ranking.index.scoring import sums
from servers.git.repo.diffs import Diff, read_diffs
from servers.git.repo.repository import GitRepository

OLDER_MATCHES = 5
PLAIN_SCORE = 5  # the BM25 score of a message that shares an ordinary word or two
LARGE_COMMIT_FILES = 25  # of a larger commit, only the located files are read


class Shortlist:
    """Commits are passed in and out as their positions in the log."""

    def __init__(self, history: CommitLog, report: LocatedReport, merges: Mapping[int, int]) -> None:
        """`merges` gives, for a commit made on a short branch, the merge that brought it."""
        self._history, self._fault, self._merges = history, report, merges
        self._paths = list(report.files)
        self._commits, self._which = history.changes(self._paths)
        self._by_title = self._relevance(report.title)
        # For each commit, the chance that the fault is in a file that it changed.
        self.located = sums(self._commits, np.array([*report.files.values()])[self._which], len(history))

    def _relevance(self, text: str) -> Floats:
        """Each message's BM25 score. A merged commit gets most of its merge's score, if that is higher."""
        relevance, merged = self._history.relevance(text), list(self._merges)
        relevance[merged] = np.maximum(relevance[merged], 0.8 * relevance[list(self._merges.values())])
        return relevance

    def promising(self, among: Ints, count: int, prior: Floats | float = 0) -> list[int]:
        """The `count` commits of `among` that best match by message and by located files. Small ones are favoured."""
        sizes = self._history.sizes[among]
        scores = prior + np.log(0.01 + self.located[among]) - 0.5 * np.log(np.maximum(sizes, 1)) - 100 * (sizes == 0)
        for relevance in (self._by_title[among], self._relevance(self._fault.text)[among]):
            scores += 2.5 * relevance / relevance.max(initial=1)
        chosen: list[int] = among[top_indices(scores, count)].tolist()
        return chosen

    @cached_property
    def _title_matches(self) -> list[tuple[int, float]]:
        """Each commit whose message shares a word with the title, and its score, best first."""
        matching = self._by_title.nonzero()[0]
        matching = matching[np.argsort(-self._by_title[matching])]
        return list(zip(matching.tolist(), self._by_title[matching].tolist(), strict=True))

    def _lead_over_older(self, position: int) -> float:
        """The log ratio of its title score to the best older commits'.

        Those cannot be the fix, so they show how well the topic alone matches.
        """
        older = (score for at, score in self._title_matches if at > position)
        older_mean = sum(islice(older, OLDER_MATCHES)) / OLDER_MATCHES
        return log((self._by_title[position] + PLAIN_SCORE) / (older_mean + PLAIN_SCORE))

    async def diffs(self, repo: GitRepository, positions: Iterable[int]) -> dict[str, Diff]:
        commits = [self._history[position] for position in positions]
        diffs = await read_diffs(repo, [each.sha for each in commits if len(each.files) <= LARGE_COMMIT_FILES])
        large = [each.sha for each in commits if len(each.files) > LARGE_COMMIT_FILES and self._fault.sources]
        return diffs | await read_diffs(repo, large, sorted(self._fault.sources))

    async def read(
        self, repo: GitRepository, positions: Iterable[int], entries: Mapping[int, str]
    ) -> list[CandidateCommit]:
        """Reads the commits, with their changelog entries. Merges and changes to tests or documents are left out."""
        history, report = self._history, self._fault
        commits = {position: history[position] for position in positions if history.sizes[position]}
        branches = Counter(self._merges.values())
        merges = {at: self._merges[at] for at in commits if at in self._merges}
        diffs = await self.diffs(repo, {*commits, *(merge for merge in merges.values() if branches[merge] > 1)})
        changes = defaultdict(list, {sha: diff.files for sha, diff in diffs.items()})
        files: defaultdict[int, set[str]] = defaultdict(set)
        for position, number in zip(self._commits.tolist(), self._which.tolist(), strict=True):
            if position in commits:
                files[position].add(self._paths[number])
        headlines = (f"{subject_of(commit)} {entries.get(at, '')}" for at, commit in commits.items())
        rarity = TermRarity(history, report.words.terms.union(*(words_of(each).terms for each in headlines)))
        candidates = (
            CandidateCommit(
                commit=commit,
                changes=changes[commit.sha],
                files=frozenset(files[position]),
                merge=history[merges[position]] if position in merges else None,
                merged=changes[history[merges[position]].sha] if position in merges else [],
                changelog_entry=entries.get(position, ""),
                lead_over_older=self._lead_over_older(position),
                report=report,
                rarity=rarity,
            )
            for position, commit in commits.items()
        )
        return [each for each in candidates if each.code or each.files]
