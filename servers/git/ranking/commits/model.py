"""The linear model that scores a commit as a cause or as a fix."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import exp
from typing import Generic, TypeVar

from servers.git.ranking.weight_files import RankingWeights

C = TypeVar("C")


@dataclass(frozen=True)
class CommitModel(Generic[C]):
    name: str
    evidence: Sequence[Callable[[C], float]]  # signals whose weights are never negative
    traits: Sequence[Callable[[C], float]]  # signals whose weights may have either sign

    @cached_property
    def signals(self) -> list[Callable[[C], float]]:
        return [*self.evidence, *self.traits]

    def score(self, candidate: C, weights: RankingWeights) -> float:
        """The log-odds that this commit is the answer, against none of the candidates being it."""
        own = weights.commits[self.name]
        return own["bias"] + sum(own[signal.__name__] * signal(candidate) for signal in self.signals)


def probabilities(scores: Sequence[float]) -> list[float]:
    """A softmax that includes "none of these" with a score of 0, so that the best of poor candidates stays unlikely."""
    top = max([0.0, *scores])
    odds = [exp(score - top) for score in scores]
    total = exp(-top) + sum(odds)
    return [each / total for each in odds]
