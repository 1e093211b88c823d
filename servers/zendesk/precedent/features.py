"""A ticket's redacted words as numbers, which is all that routing learns from or keeps."""

import zlib
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Features = NDArray[np.int32]

VERSION = 2  # raise it when a text's features change, so that cached ones are not used
FEATURES = 1 << 17
TERMS_READ = 150  # of a text. A ticket says what it is about before its logs and its signature

_BIAS = np.zeros(1, np.int64)  # every ticket has this feature, which learns how common each group is
_MULTIPLIER = 1_000_003


class SolvedTicket(NamedTuple):
    id: int
    group_id: int
    features: Features


def features_of(subject: Sequence[str], text: Sequence[str]) -> Features:
    """From terms: each of them, each neighbouring pair, and those of the subject once more."""
    hashes = np.array([_hash(term) for term in (*subject, "", *text[:TERMS_READ])], np.int64)
    in_subject = hashes[: len(subject)]
    words = np.delete(hashes, len(subject))
    pairs = hashes[:-1] * _MULTIPLIER + hashes[1:] + 1
    found = np.concatenate([_BIAS, words, pairs, in_subject * _MULTIPLIER]) % FEATURES
    return np.array(list(set(found.tolist())), np.int32)


def feature_of(term: str) -> int:
    return _hash(term) % FEATURES


@lru_cache(maxsize=1 << 16)
def _hash(term: str) -> int:
    return zlib.crc32(term.encode(errors="replace"))
