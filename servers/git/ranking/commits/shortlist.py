"""Picks the commits worth reading, by their messages and files alone, and then reads their diffs."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import islice
from math import log

import numpy as np

from servers.git.ranking.commits.commit_text import CommitText, commit_text
from servers.git.ranking.commits.located_report import LocatedReport
from servers.git.ranking.commits.term_sets import TermRarity
from servers.git.ranking.index.keys import Floats, Ints, top_indices
from servers.git.ranking.index.log import CommitLog
from servers.git.ranking.index.scoring import KeyCounts, sums
from servers.git.repo.diffs import Diff, read_diffs
from servers.git.repo.repository import GitRepository

OLDER_MATCHES = 5
PLAIN_SCORE = 5  # the BM25 score of a message that shares an ordinary word or two
LARGE_COMMIT_FILES = 25  # of a larger commit, only the located files are read


class Shortlist:
    """Commits are passed in and out as their positions in the log."""

    def __init__(self, history: CommitLog, report: LocatedReport, merges: Mapping[int, int]) -> None:
        """`merges` gives, for a commit made on a short branch, the merge that brought it."""
        self._history, self._report, self._merges = history, report, merges
        self._in_messages = KeyCounts.by_row(history.messages, report.keys)
        self._by_title = self._relevance(report.is_title_key * 1.0)
        self.rarity = TermRarity(history, report.keys, self._in_messages)

        paths = list(report.files)
        commits, which = history.changes(paths)
        # For each commit, the located files that it changed, and the chance that the fault is in one of them.
        self.files: defaultdict[int, set[str]] = defaultdict(set)
        for position, number in zip(commits.tolist(), which.tolist(), strict=True):
            self.files[position].add(paths[number])
        self.located = sums(commits, np.array([*report.files.values()])[which], len(history))

    def _relevance(self, weights: Floats) -> Floats:
        """Each message's BM25 score. A merged commit gets most of its merge's score, if that is higher."""
        relevance = self._in_messages.bm25(weights, self._history.messages.lengths)
        if merged := list(self._merges):
            relevance[merged] = np.maximum(relevance[merged], 0.8 * relevance[list(self._merges.values())])
        return relevance

    def promising(self, among: Ints, count: int, prior: Floats) -> list[int]:
        """The `count` commits of `among` that best match by message and by located files. Small ones are favoured."""
        sizes = self._history.sizes[among]
        scores = prior + np.log(0.01 + self.located[among]) - 0.5 * np.log(np.maximum(sizes, 1)) - 100 * (sizes == 0)
        by_report = self._relevance(np.ones(len(self._report.keys)))
        for relevance in (self._by_title[among], by_report[among]):
            scores += 2.5 * relevance / relevance.max(initial=1)
        chosen: list[int] = among[top_indices(scores, count)].tolist()
        return chosen

    @cached_property
    def _title_matches(self) -> list[tuple[int, float]]:
        """Each commit whose message shares a word with the title, and its score, best first."""
        matching = self._by_title.nonzero()[0]
        matching = matching[np.argsort(-self._by_title[matching])]
        return list(zip(matching.tolist(), self._by_title[matching].tolist(), strict=True))

    def lead_over_older(self, position: int) -> float:
        """The log ratio of its title score to the best older commits'.

        Those cannot be the fix, so they show how well the topic alone matches.
        """
        older = (score for at, score in self._title_matches if at > position)
        older_mean = sum(islice(older, OLDER_MATCHES)) / OLDER_MATCHES
        return log((self._by_title[position] + PLAIN_SCORE) / (older_mean + PLAIN_SCORE))

    async def diffs(self, repo: GitRepository, positions: Iterable[int]) -> dict[str, Diff]:
        commits = [self._history[position] for position in positions]
        diffs = await read_diffs(repo, [each.sha for each in commits if len(each.files) <= LARGE_COMMIT_FILES])
        large = [each.sha for each in commits if len(each.files) > LARGE_COMMIT_FILES]
        if large and self._report.sources:
            diffs |= await read_diffs(repo, large, sorted(self._report.sources))
        return diffs

    async def read(
        self, repo: GitRepository, positions: Iterable[int], changelog_entries: Mapping[int, str]
    ) -> dict[int, CommitText]:
        """Merges and changes to tests or documents are left out. `rarity` learns the terms of the others' subjects."""
        history = self._history
        commits = {at: history[at] for at in positions if history[at].files}
        branch_lengths = Counter(self._merges.values())
        merges = {at: self._merges[at] for at in commits if at in self._merges}
        diffs = await self.diffs(repo, {*commits, *(at for at in merges.values() if branch_lengths[at] > 1)})
        changes = {sha: tuple(diff.files) for sha, diff in diffs.items()}
        texts = {}
        for at, commit in commits.items():
            merge = history[merges[at]] if at in merges else None
            merged = changes.get(merge.sha, ()) if merge else ()
            text = commit_text(commit, changes.get(commit.sha, ()), merge, merged, changelog_entries.get(at, ""))
            if text.code or self.files[at]:
                texts[at] = text
        self.rarity.add(frozenset().union(*(text.headline_terms for text in texts.values())))
        return texts
