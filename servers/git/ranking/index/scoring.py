"""Counts matches by document and scores them. A document is a file, a part, a line or a commit message."""

from typing import Self

import numpy as np

from servers.git.ranking.index.keys import Bools, Floats, Ints, KeyRows, top_indices

_SATURATION = 1.2  # BM25's k1


class KeyCounts:
    """How often each wanted key occurs in each document.

    `documents`, `which` and `counts` run in parallel, with an entry for each document and key that occur together.
    `which` indexes the wanted keys, and `pairs` has the document and the key as one number.
    """

    def __init__(self, which: Ints, documents: Ints, keys: int, size: int) -> None:
        self.pairs, self.counts = np.unique(documents.astype(np.int64) * keys + which, return_counts=True)
        self.documents, self.which = np.divmod(self.pairs, max(keys, 1))
        self.size = size
        self.document_frequency = np.bincount(self.which, minlength=keys)  # how many documents hold each key
        # BM25's inverse document frequency.
        self.rarity: Floats = np.log1p((size - self.document_frequency + 0.5) / (self.document_frequency + 0.5))

    @classmethod
    def by_row(cls, text: KeyRows, wanted: Ints) -> Self:
        """Each row of the text is a document."""
        hits = text.find(wanted)
        return cls(hits.which, hits.rows, len(wanted), len(text.lengths))

    def total(self, weights: Floats) -> Floats:
        """For each document, the sum of the weights of the keys that it holds."""
        return sums(self.documents, weights[self.which], self.size)

    def uses(self) -> Floats:
        """How often each key occurs in all documents together."""
        return sums(self.which, self.counts, len(self.document_frequency))

    def bm25(self, weights: Floats, lengths: Ints | Floats, length_penalty: float = 0.75) -> Floats:
        if not weights.any():
            return np.zeros(self.size)
        mean = max(lengths.sum() / max(self.size, 1), 1)
        damping = _SATURATION * (1 - length_penalty + length_penalty / mean * lengths[self.documents])
        strength = self.counts * (_SATURATION + 1) / (self.counts + damping)
        return sums(self.documents, strength * (weights * self.rarity)[self.which], self.size)

    def likelihood(self, weights: Floats, lengths: Floats, smoothing: float) -> Floats:
        """Each document's query likelihood with Dirichlet smoothing, relative to the whole collection; at least 0."""
        weights = weights * (self.document_frequency > 0)
        expected = smoothing * (self.uses() + 1) / (lengths.sum() + 1)
        gain = sums(self.documents, weights[self.which] * np.log1p(self.counts / expected[self.which]), self.size)
        scores: Floats = np.maximum(gain + weights.sum() * np.log(smoothing / (smoothing + lengths)), 0)
        return scores


def sums(groups: Ints, values: Floats | Ints | Bools, size: int) -> Floats:
    """The sum of the values in each of `size` groups."""
    return np.bincount(groups, values, size).astype(np.float64, copy=False)


def maxima(groups: Ints, values: Floats, size: int) -> Floats:
    """The greatest value in each group, and at least zero."""
    greatest = np.zeros(size)
    np.maximum.at(greatest, groups, values)
    return greatest


def share_of_best(scores: Floats, damping: float) -> Floats:
    """Each score divided by the best plus `damping`, so that a weak best score stays well below 1."""
    shares: Floats = scores / (scores.max(initial=0) + damping)
    return shares


def top_shares(scores: Floats, count: int, sharpness: float) -> Floats:
    """Each of the best `count` scores as its share of the best, to the power `sharpness`. The others are 0."""
    kept, chosen = np.zeros(len(scores)), top_indices(scores, count)
    kept[chosen] = share_of_best(scores[chosen], 1e-9) ** sharpness
    return kept
