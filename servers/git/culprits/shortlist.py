"""Picks the commits worth reading, by their messages and files alone, and then reads their diffs."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np

from servers.git.culprits.candidate import Candidate, subject_of
from servers.git.culprits.fault import Fault, Rarity, words_of
from servers.git.diffs import Diff, read_diffs
from servers.git.locate.log import Log
from servers.git.locate.streams import Floats, Ints, best
from servers.git.repository import Repository

SWEEPING_FILES = 25  # a larger commit is read only where the report points


class Shortlist:
    def __init__(self, history: Log, fault: Fault, merges: Mapping[int, int]) -> None:
        """`merges` gives, for a commit made on a branch, the merge that brought it. Both are positions."""
        self._history, self._fault, self._merges = history, fault, merges
        self._paths = list(fault.files)
        self._commits, self._which = history.changes(self._paths)

    def promising(self, among: Ints, count: int, prior: Floats | float = 0) -> list[int]:
        history, fault = self._history, self._fault
        located = np.bincount(self._commits, np.array([*fault.files.values()])[self._which], len(history))
        sizes = history.sizes[among]
        promise = prior + np.log(0.01 + located[among]) - 0.5 * np.log(np.maximum(sizes, 1)) - 100 * (sizes == 0)
        for text in (fault.title, fault.text):
            relevance = history.relevance(text)
            relevance[list(self._merges)] = np.maximum(
                relevance[list(self._merges)], 0.8 * relevance[list(self._merges.values())]
            )
            promise += 2.5 * relevance[among] / relevance[among].max(initial=1)
        chosen: list[int] = among[best(promise, count)].tolist()
        return chosen

    async def diffs(self, repo: Repository, positions: Iterable[int]) -> dict[str, Diff]:
        commits = [self._history[position] for position in positions]
        diffs = await read_diffs(repo, [each.sha for each in commits if 0 < len(each.files) <= SWEEPING_FILES])
        sweeping = [each.sha for each in commits if len(each.files) > SWEEPING_FILES and self._fault.sources]
        return diffs | await read_diffs(repo, sweeping, sorted(self._fault.sources))

    async def read(self, repo: Repository, positions: Iterable[int]) -> list[Candidate]:
        """Those that changed something other than tests and documents. A merge changes nothing itself."""
        history, fault = self._history, self._fault
        commits = {position: history[position] for position in positions if history.sizes[position]}
        diffs = await self.diffs(repo, commits)
        files: defaultdict[int, set[str]] = defaultdict(set)
        for position, number in zip(self._commits.tolist(), self._which.tolist(), strict=True):
            if position in commits:
                files[position].add(self._paths[number])
        rarity = Rarity(history, fault.words.terms.union(*(words_of(subject_of(c)).terms for c in commits.values())))
        candidates = (
            Candidate(
                commit=commit,
                changes=diffs[commit.sha].files if commit.sha in diffs else [],
                files=frozenset(files[position]),
                merged_as=history[self._merges[position]].message if position in self._merges else "",
                fault=fault,
                rarity=rarity,
            )
            for position, commit in commits.items()
        )
        return [each for each in candidates if each.code or each.files]
