"""A light index of a very large revision: which words each file has. It picks the files to index in full."""

from collections.abc import Sequence

import numpy as np

from servers.git.ranking.index.keys import (
    Floats,
    Ints,
    KeyRows,
    distinct_keys,
    encode_terms,
    find_keys,
    join_columns,
    join_to_array,
    split_columns,
    split_words,
    term_row,
)
from servers.git.ranking.index.log import CommitLog
from servers.git.ranking.index.records import text_or_empty
from servers.git.ranking.index.scoring import KeyCounts, sums
from servers.git.repo.repository import TreeEntry

_WORD_BREAKS = bytes.maketrans(b"_(\n", b"   ")


def overview_record(content: bytes, path: str) -> bytes:
    words = set(split_words(text_or_empty(content).translate(_WORD_BREAKS)))
    return join_columns(distinct_keys(encode_terms(words)), term_row(path.rpartition(".")[0].replace("_", " ")))


class Overview:
    def __init__(self, files: Sequence[TreeEntry], records: Sequence[bytes], log: CommitLog) -> None:
        terms, paths = split_columns(records, 2)
        self.files = files
        self.log = log
        self._terms = join_to_array(terms)
        self._lengths = np.array([len(column) // 4 for column in terms])
        self._ends = self._lengths.cumsum()
        self._paths = KeyRows.of(paths)
        self._change_commit, self._change_file = log.changes([file.path for file in files])

    def word_scores(self, keys: Ints, weights: Floats) -> Floats:
        at, which = find_keys(self._terms, keys)
        files = self._ends.searchsorted(at, "right")
        return KeyCounts(which, files, len(keys), len(self.files)).bm25(weights, self._lengths, 0.3)

    def path_scores(self, keys: Ints, weights: Floats) -> Floats:
        hits = self._paths.find(keys)
        return KeyCounts(hits.which, hits.rows, len(keys), len(self.files)).bm25(weights, self._paths.lengths)

    def history_scores(self, keys: Ints, weights: Floats) -> Floats:
        """High for a file that was changed by small commits whose messages have the terms."""
        commits = self.log.tally(keys).bm25(weights, self.log.messages.lengths) ** 2 / np.maximum(self.log.sizes, 1)
        return np.sqrt(sums(self._change_file, commits[self._change_commit], len(self.files)))
