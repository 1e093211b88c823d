"""A light index of a very large revision: which words each file has. It picks the files to index in full."""

from collections.abc import Sequence

import numpy as np

from servers.git.ranking.index.keys import (
    END_OF_ROW,
    Floats,
    Ints,
    distinct_keys,
    encode_terms,
    find_keys,
    join_to_array,
    split_words,
    term_row,
)
from servers.git.ranking.index.log import CommitLog
from servers.git.ranking.index.records import text_or_empty
from servers.git.ranking.index.scoring import KeyCounts, sums
from servers.git.repo.repository import TreeEntry

_WORD_BREAKS = bytes.maketrans(b"_(\n", b"   ")


def overview_record(content: bytes, path: str) -> bytes:
    """Two rows: the distinct terms of the content, and the terms of the path."""
    words = set(split_words(text_or_empty(content).translate(_WORD_BREAKS)))
    return distinct_keys(encode_terms(words)) + END_OF_ROW + term_row(path.rpartition(".")[0].replace("_", " "))


class Overview:
    def __init__(self, files: Sequence[TreeEntry], records: Sequence[bytes], log: CommitLog) -> None:
        self.files = files
        self.log = log
        # Not a KeyRows, which would take three times the memory.
        self._keys = join_to_array(records)
        self._row_ends = np.flatnonzero(self._keys == 0)
        self._content_lengths, self._path_lengths = (np.diff(self._row_ends, prepend=-1) - 1).reshape(-1, 2).T
        self._change_commit, self._change_file = log.changes([file.path for file in files])

    def content_and_path_scores(self, keys: Ints, weights: Floats) -> tuple[Floats, Floats]:
        at, which = find_keys(self._keys, keys)
        rows = self._row_ends.searchsorted(at)
        files, is_path = rows // 2, rows % 2 == 1
        in_content = KeyCounts(which[~is_path], files[~is_path], len(keys), len(self.files))
        in_path = KeyCounts(which[is_path], files[is_path], len(keys), len(self.files))
        return in_content.bm25(weights, self._content_lengths, 0.3), in_path.bm25(weights, self._path_lengths)

    def history_scores(self, keys: Ints, weights: Floats) -> Floats:
        """High for a file that was changed by small commits whose messages have the terms."""
        messages = self.log.messages
        commits = KeyCounts.by_row(messages, keys).bm25(weights, messages.lengths) ** 2 / np.maximum(self.log.sizes, 1)
        return np.sqrt(sums(self._change_file, commits[self._change_commit], len(self.files)))
