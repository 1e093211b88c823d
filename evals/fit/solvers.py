"""Two maximum-likelihood fits by Newton's method. Only the weights marked in `signed` may go below zero."""

from collections.abc import Sequence

import numpy as np

from servers.common.errors import ConfigError
from servers.git.ranking.index.keys import Bools, Floats

STEPS = 10
DAMPED_STEPS = 3  # the first steps go only halfway, as full ones can overshoot
ALL_ANSWERS_SHARE = 0.3  # how much it matters to rank all of a case's right answers high, and not just one


def fit_choice(
    cases: Sequence[tuple[Floats, Bools]],
    signed: Bools,
    penalty: float = 1,
    stands_for: Sequence[Floats] = (),
    all_answers: float = ALL_ANSWERS_SHARE,
) -> Floats:
    """Fits a softmax over each case's rows, so that it favours the rows that are marked right.

    Where the rows are a sample, `stands_for` gives for each case how many rows like it each one counts as.
    """
    counts = [each for each, (_, flags) in zip(stands_for, cases, strict=False) if flags.any()]
    offsets = np.log(np.concatenate(counts)) if counts else 0
    cases = [case for case in cases if case[1].any()]
    if not cases:
        raise ConfigError("Too few cases name a ranked file in gold_files. Give paths from the repository's top.")
    values = np.concatenate([rows for rows, _ in cases]).astype(np.float64)
    right = np.concatenate([flags for _, flags in cases])
    sizes = [len(flags) for _, flags in cases]
    starts, case = np.cumsum([0, *sizes[:-1]]), np.repeat(np.arange(len(cases)), sizes)

    def shares(amounts: Floats) -> Floats:
        """Each amount as a share of its case's total."""
        result: Floats = amounts / np.add.reduceat(amounts, starts)[case]
        return result

    weights: Floats = np.zeros(values.shape[-1])
    for step in range(STEPS):
        scores = values @ weights + offsets
        chosen = shares(np.exp(scores - np.maximum.reduceat(scores, starts)[case]))
        wanted = (1 - all_answers) * shares(chosen * right) + all_answers * shares(right * 1.0)
        weighted = values * chosen[:, None]
        means = np.add.reduceat(weighted, starts)
        curvature = weighted.T @ values - means.T @ means
        proposed = _newton(weights, values.T @ (wanted - chosen), curvature, signed, penalty)
        weights = (weights + proposed) / 2 if step < DAMPED_STEPS else proposed
    return weights


def fit_chance(values: Floats, outcomes: Bools, counts: Floats, signed: Bools, penalty: float = 1) -> Floats:
    """Logistic regression, in which each row counts as often as `counts` says."""
    weights: Floats = np.zeros(values.shape[1])
    for _ in range(STEPS):
        chance = 1 / (1 + np.exp(-values @ weights))
        curvature = (values * (counts * chance * (1 - chance))[:, None]).T @ values
        weights = _newton(weights, values.T @ (counts * (outcomes - chance)), curvature, signed, penalty)
    return weights


def _newton(weights: Floats, slope: Floats, curvature: Floats, signed: Bools, penalty: float) -> Floats:
    """One Newton step with an L2 penalty. Returns the new weights, with unsigned ones held at zero or above."""
    slope = slope - penalty * weights
    curvature = curvature + penalty * np.eye(len(weights))
    target = slope + curvature @ weights
    free = signed | (weights > 0) | (slope > 0)
    while True:
        proposed = np.zeros(len(weights))
        proposed[free] = np.linalg.solve(curvature[np.ix_(free, free)], target[free])
        if not (negative := (proposed < 0) & ~signed).any():
            return proposed
        free &= ~negative
