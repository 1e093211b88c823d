"""Turns signals into probabilities. "None of these" competes with the commits, so that a poor field has no winner."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import exp
from pathlib import Path
from typing import Generic, TypeVar

C = TypeVar("C")


@dataclass(frozen=True)
class CommitModel(Generic[C]):
    name: str
    evidence: Sequence[Callable[[C], float]]  # more of these never counts against a commit
    traits: Sequence[Callable[[C], float]]  # these may count either way

    @cached_property
    def signals(self) -> list[Callable[[C], float]]:
        return [*self.evidence, *self.traits]

    @property
    def path(self) -> Path:
        return Path(__file__).parents[1] / "weights" / f"{self.name}.json"

    @cached_property
    def weights(self) -> dict[str, float]:
        weights: dict[str, float] = json.loads(self.path.read_bytes())
        return weights

    def score(self, candidate: C) -> float:
        """The log-odds against "none of these"."""
        return self.weights["bias"] + sum(self.weights[signal.__name__] * signal(candidate) for signal in self.signals)


def probabilities(scores: Sequence[float]) -> list[float]:
    top = max([0.0, *scores])
    odds = [exp(score - top) for score in scores]
    total = exp(-top) + sum(odds)
    return [each / total for each in odds]
