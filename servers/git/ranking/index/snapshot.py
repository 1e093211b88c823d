"""The index of one revision: its code, tests and history, and the statistics that no report affects."""

from functools import cached_property

import numpy as np

from servers.git.ranking.index.corpus import CodeIndex, PassageIndex
from servers.git.ranking.index.deployed import PathMap
from servers.git.ranking.index.keys import Bools, Floats, Ints
from servers.git.ranking.index.log import CommitLog
from servers.git.ranking.index.records import PartKind
from servers.git.ranking.index.roles import BROWSER_SUFFIXES, FileRole, suffix_of
from servers.git.ranking.index.scoring import sums

FOCUSED_COMMIT = 6  # in files; the message of a larger commit says little about any one of them


class Snapshot:
    def __init__(self, code: CodeIndex, tests: PassageIndex, log: CommitLog, paths: PathMap) -> None:
        self.code = code
        self.tests = tests
        self.log = log
        self.paths = paths
        self.size = len(code.terms.keys) + len(tests.terms.keys) + len(log.messages.keys)
        files = len(code.files)

        # The `change_` arrays have an entry for each commit and file that it changed, in the order of the log.
        commits, changed = log.changes([file.path for file in (*code.files, *tests.files)])
        is_code = changed < files
        self.change_commit, self.change_file = commits[is_code], changed[is_code]
        self.test_change_commit, self.test_change_file = commits[~is_code], changed[~is_code] - files
        self.commit_width = np.bincount(self.change_commit, minlength=len(log))  # ranked files changed
        self.commit_years = (log.times.max() - log.times) / (365 * 86400)  # its age
        self.churn = self.to_files(np.ones(len(log)))
        is_focused = self.commit_width <= FOCUSED_COMMIT
        # For each file, the number of terms in the messages of its focused commits.
        self.history_length = sums(self.change_file, (log.messages.lengths * is_focused)[self.change_commit], files)

        self._symbols, self._part_symbol, self._parts_per_symbol = np.unique(
            code.symbol, return_inverse=True, return_counts=True
        )
        self.name_frequency = np.where(code.part_kind == PartKind.MODULE, 1, self._parts_per_symbol[self._part_symbol])
        self.folder = _numbered([file.path.rpartition("/")[0] for file in code.files])
        self.language = _numbered([suffix_of(file.path) for file in code.files])

    @cached_property
    def is_front_end(self) -> Bools:
        is_script = np.array([suffix_of(file.path) in BROWSER_SUFFIXES for file in self.code.files])
        flags: Bools = is_script | (self.code.roles == FileRole.TEMPLATE)
        return flags

    def to_files(self, commit_weights: Floats) -> Floats:
        """Divides each commit's weight equally among the files that it changed."""
        shares = commit_weights[self.change_commit] / self.commit_width[self.change_commit]
        return sums(self.change_file, shares, len(self.code.files))

    def to_definitions(self, names: Ints, weights: Floats) -> Floats:
        """Divides each name's weight equally among the parts with that name."""
        if not len(names):
            return np.zeros(len(self._part_symbol))
        symbols = self._symbols.searchsorted(names)
        known = self._symbols.take(symbols, mode="clip") == names
        shares: Floats = (sums(symbols[known], weights[known], len(self._symbols)) / self._parts_per_symbol)[
            self._part_symbol
        ]
        return shares


def _numbered(labels: list[str]) -> Ints:
    """A number for each label, the same for equal labels."""
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(label, len(numbers)) for label in labels], np.intp)
