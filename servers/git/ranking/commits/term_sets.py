"""Texts as sets of terms, and how much a term that two of them share is worth."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from servers.common.text.strings import shortened
from servers.git.ranking.index.keys import Ints, term_keys
from servers.git.ranking.index.log import CommitLog
from servers.git.ranking.index.scoring import KeyCounts

LONGEST_TEXT = 20_000
SMOOTHING_COMMITS = 1000  # added to every history, so that a word used twice in ten commits still counts as rare
ORDINARY_USES = 15  # of a word in that many commits. A shorter history cannot show that a word is any rarer
COMMON_WORDS = """add allow bad break broken bug case change code correct crash error expect fail failure fix get handle
    incorrect issue make new now problem raise remove result return set show support test try update use value work
    wrong"""
COMMON_WORD_RARITY = 0.3

_TOKEN = re.compile(r"\w+|[*/+\[<>]+")


class TermSet(NamedTuple):
    singles: frozenset[int]
    pairs: frozenset[tuple[int, int]]  # of neighbouring terms


@lru_cache(maxsize=1024)
def terms_of(text: str) -> TermSet:
    keys = term_keys(text).tolist()
    return TermSet(frozenset(keys), frozenset(pairwise(keys)))


def joined(parts: Iterable[TermSet]) -> TermSet:
    parts = list(parts)
    return TermSet(
        frozenset().union(*(part.singles for part in parts)), frozenset().union(*(part.pairs for part in parts))
    )


def sorted_keys(terms: Iterable[int]) -> Ints:
    return np.array(sorted(terms), np.uint32)


def token_runs(text: str) -> frozenset[int]:
    """A hash of every four tokens in a row. Unlike search terms, tokens include numbers and operators."""
    tokens = _TOKEN.findall(shortened(text, LONGEST_TEXT, mark=""))
    return frozenset(map(hash, zip(tokens, tokens[1:], tokens[2:], tokens[3:], strict=False)))


class TermRarity:
    """A weight from 0 to 1 for each term that it is given: the fewer commit messages use it, the higher."""

    def __init__(self, log: CommitLog, keys: Ints, in_messages: KeyCounts) -> None:
        """`in_messages` counts `keys` in the log."""
        self._log = log
        self._weights: dict[int, float] = {}
        self._weigh(keys, in_messages)

    def add(self, terms: frozenset[int]) -> None:
        keys = sorted_keys(terms.difference(self._weights))
        self._weigh(keys, KeyCounts.by_row(self._log.messages, keys))

    def _weigh(self, keys: Ints, in_messages: KeyCounts) -> None:
        commits = len(self._log)
        unseen = ORDINARY_USES * max(0, 1 - commits / SMOOTHING_COMMITS)
        weights = 1 - np.log1p(in_messages.document_frequency + unseen) / np.log(commits + SMOOTHING_COMMITS)
        self._weights.update(zip(keys.tolist(), weights.tolist(), strict=True))
        for term in self._weights.keys() & terms_of(COMMON_WORDS).singles:
            self._weights[term] = min(self._weights[term], COMMON_WORD_RARITY)

    def is_distinctive(self, term: int) -> bool:
        return self._weights[term] > COMMON_WORD_RARITY

    def squares(self, terms: Iterable[int]) -> list[float]:
        return [self._weights[term] ** 2 for term in terms]

    def total(self, terms: Iterable[int]) -> float:
        return sum(self.squares(terms))

    def share(self, of: TermSet, within: TermSet) -> float:
        """The weighted share of the terms of `of` that are in `within`. A very short text scores lower."""
        shared = of.singles & within.singles
        return self.total(shared) / (self.total(of.singles) + 0.5) if shared else 0

    def pairs(self, one: TermSet, other: TermSet) -> float:
        """The total weight of the pairs of neighbouring terms that two texts share."""
        return sum(self._weights[first] * self._weights[second] for first, second in one.pairs & other.pairs)
