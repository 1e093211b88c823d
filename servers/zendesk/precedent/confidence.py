"""The chance that a guess is right, from its margin and novelty and from how the team's earlier guesses turned out."""

from collections.abc import Sequence

import numpy as np

from servers.zendesk.precedent.learner import GroupGuess

HIGHEST = 0.99
# For the margin, the novelty and the intercept. The prior keeps the curve flat while there are few outcomes.
PRIOR_SPREADS = (3.0, 1.0, 1.0)
NEWTON_STEPS = 10

# A tie between two groups is right half the time. Without these, a history with no wrong guess would vouch for one.
_TIES = [(0, novelty, 1, 0.5) for novelty in np.linspace(0, 1, 6)]


class ConfidenceCurve:
    """A logistic curve (Platt scaling), held down wherever few earlier guesses bear it out."""

    def __init__(self, outcomes: Sequence[tuple[GroupGuess, bool]]) -> None:
        """Each outcome is a guess, and whether it was right."""
        table = np.array([*_TIES, *((guess.margin, guess.novelty, 1, right) for guess, right in outcomes)])
        inputs, right = table[:, :3], table[:, 3]
        self._right_margins = np.sort(inputs[right == 1, 0])
        prior = np.diag(np.power(PRIOR_SPREADS, -2))
        self._line = np.zeros(3)
        for _ in range(NEWTON_STEPS):
            chances = 1 / (1 + np.exp(-inputs @ self._line))
            gradient = inputs.T @ (right - chances) - prior @ self._line
            curvature = (inputs.T * (chances * (1 - chances))) @ inputs + prior
            self._line += np.linalg.solve(curvature, gradient)
        self._covariance = np.linalg.inv(curvature)

    def chance(self, guess: GroupGuess) -> float:
        point = np.array([guess.margin, guess.novelty, 1])
        # One standard error below the fit, which matters only while there are few outcomes.
        logit = point @ self._line - np.sqrt(point @ self._covariance @ point)
        # A run of easy tickets says nothing of a harder one: only right guesses with a smaller margin vouch for it.
        vouching = int(np.searchsorted(self._right_margins, guess.margin))
        ceiling = max(0.5, 1 - 3 / max(vouching, 1))  # the rule of three: 0.9 takes 30 of them
        return min(float(1 / (1 + np.exp(-logit))), ceiling, HIGHEST)
