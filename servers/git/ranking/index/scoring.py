"""Arithmetic over matches: counting them by document, and scoring them."""

import numpy as np

from servers.git.ranking.index.keys import Bools, Floats, Ints, top_indices

_SATURATION = 1.2  # BM25's k1


class KeyCounts:
    """How often each wanted key occurs in each document, and the scores that follow from it."""

    def __init__(self, which: Ints, documents: Ints, keys: int, size: int) -> None:
        pairs, self.counts = np.unique(documents.astype(np.int64) * keys + which, return_counts=True)
        self.documents, self.which = np.divmod(pairs, max(keys, 1))
        self.size = size
        self.document_frequency = np.bincount(self.which, minlength=keys)  # how many documents hold each key
        self.rarity: Floats = np.log1p((size - self.document_frequency + 0.5) / (self.document_frequency + 0.5))

    def total(self, weights: Floats) -> Floats:
        """For each document, the sum of the weights of the keys that it holds."""
        return sums(self.documents, weights[self.which], self.size)

    def uses(self) -> Floats:
        """How often each key occurs in all."""
        return sums(self.which, self.counts, len(self.document_frequency))

    def bm25(self, weights: Floats, lengths: Ints | Floats, length_penalty: float = 0.75) -> Floats:
        if not weights.any():
            return np.zeros(self.size)
        mean = max(lengths.sum() / max(self.size, 1), 1)
        damping = _SATURATION * (1 - length_penalty + length_penalty / mean * lengths[self.documents])
        strength = self.counts * (_SATURATION + 1) / (self.counts + damping)
        return sums(self.documents, strength * (weights * self.rarity)[self.which], self.size)

    def likelihood(self, weights: Floats, lengths: Floats, smoothing: float) -> Floats:
        """How much likelier each document makes the keys than the whole does (Dirichlet smoothing), if at all."""
        weights = weights * (self.document_frequency > 0)
        expected = smoothing * (self.uses() + 1) / (lengths.sum() + 1)
        gain = sums(self.documents, weights[self.which] * np.log1p(self.counts / expected[self.which]), self.size)
        scores: Floats = np.maximum(gain + weights.sum() * np.log(smoothing / (smoothing + lengths)), 0)
        return scores


def sums(groups: Ints, values: Floats | Ints | Bools, size: int) -> Floats:
    return np.bincount(groups, values, size).astype(np.float64, copy=False)


def maxima(groups: Ints, values: Floats, size: int) -> Floats:
    """The greatest value in each group, and at least zero."""
    greatest = np.zeros(size)
    np.maximum.at(greatest, groups, values)
    return greatest


def share_of_best(scores: Floats, faint: float) -> Floats:
    """Scores as shares of the best. If even that is `faint`, it gets only a half."""
    shares: Floats = scores / (scores.max(initial=0) + faint)
    return shares


def top_shares(scores: Floats, count: int, sharpness: float) -> Floats:
    """Only the best few scores, as powers of their shares of the best."""
    kept, chosen = np.zeros(len(scores)), top_indices(scores, count)
    kept[chosen] = share_of_best(scores[chosen], 1e-9) ** sharpness
    return kept
