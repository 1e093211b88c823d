"""A linear classifier that learns one ticket at a time, so that it keeps up with a queue without being fitted again.

It is AROW (Crammer, Kulesza and Dredze, 2009), one group against the rest, on TF-IDF vectors. A feature's weights
move less each time that it is seen.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from servers.zendesk.precedent.features import FEATURES, Features

Floats = NDArray[np.float32]

CAUTION = 0.3  # AROW's r: how little one ticket moves the weights
PRIOR_TICKETS = 10  # added to the count, so that no word looks common among the first few
GROUPS_AT_A_TIME = 16  # the weights grow by this many columns, which take 8 MB


class GroupGuess(NamedTuple):
    group_id: int
    margin: float  # how far its score is ahead of the next group's
    novelty: float  # from 0 for a ticket whose words are all well known, to 1


class GroupLearner:
    def __init__(self) -> None:
        self._groups: list[int] = []
        self._columns: dict[int, int] = {}
        self._weights = np.zeros((FEATURES, GROUPS_AT_A_TIME), np.float32)
        self._variances = np.ones(FEATURES, np.float32)
        self._tickets_with = np.zeros(FEATURES, np.float32)
        self._tickets = 0

    def guess(self, features: Features) -> GroupGuess | None:
        """None if there are not yet two groups to choose from."""
        vector = self._vector(features)
        return self._best(vector @ self._weights[features], vector**2 @ self._variances[features])

    def learn(self, features: Features, group_id: int) -> GroupGuess | None:
        """Returns what it would have guessed before."""
        self._make_room_for(group_id)
        vector, weights = self._vector(features), self._weights[features]
        scores, steps = vector @ weights, self._variances[features] * vector
        variance = steps @ vector
        guess = self._best(scores, variance)
        if group_id not in self._columns:
            self._columns[group_id] = len(self._groups)
            self._groups.append(group_id)
        column = self._columns[group_id]

        # The right group should score 1 or more, and every other 0 or less.
        errors = np.minimum(-scores, 0)
        errors[column] = max(1 - scores[column], 0)
        rate = 1 / (variance + CAUTION)
        self._weights[features] = weights + (rate * steps)[:, None] * errors
        self._variances[features] -= rate * steps * steps
        self._tickets_with[features] += 1
        self._tickets += 1
        return guess

    def support(self, features: list[int], group_id: int) -> Floats:
        """How much more each feature speaks for this group than for any other. It is 0 or less if it does not."""
        weights, column = self._weights[features], self._columns[group_id]
        others = np.delete(weights, column, axis=1).max(axis=1)
        support: Floats = (weights[:, column] - np.maximum(others, 0)) * self._rarity(features)
        return support

    def _best(self, scores: Floats, variance: Floats) -> GroupGuess | None:
        if len(self._groups) < 2:
            return None
        second, first = scores[: len(self._groups)].argsort()[-2:]
        return GroupGuess(self._groups[first], float(scores[first] - scores[second]), float(variance))

    def _vector(self, features: Features) -> Floats:
        rarity = self._rarity(features)
        vector: Floats = rarity / np.sqrt(rarity @ rarity)
        return vector

    def _rarity(self, features: Features | list[int]) -> Floats:
        rarity: Floats = np.log((self._tickets + PRIOR_TICKETS) / (self._tickets_with[features] + 1)) + 1
        return rarity

    def _make_room_for(self, group_id: int) -> None:
        if group_id not in self._columns and len(self._groups) == self._weights.shape[1]:
            self._weights = np.pad(self._weights, ((0, 0), (0, GROUPS_AT_A_TIME)))
