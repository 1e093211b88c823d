"""Fits and cross-validates a CommitModel. The models for the cause and for the fix share this."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from evals.bench.ranking.cases import BugCase
from evals.fit.solvers import fit_choice
from servers.git.ranking.commits.candidate import CandidateCommit
from servers.git.ranking.commits.model import CommitModel
from servers.git.ranking.index.keys import Bools, Floats

FEWEST_CASES = 30  # with fewer, a model of 15 to 20 weights fits noise, and the shipped weights are kept

C = TypeVar("C", bound=CandidateCommit)


class CommitExample(NamedTuple):
    """One question's signal values: a row for each candidate, then a row of zeros for "none of them"."""

    repo: str
    rows: Floats
    right: Bools


def commit_example(
    model: CommitModel[C], case: BugCase, candidates: Sequence[C], right: Sequence[str]
) -> CommitExample:
    rows = [[1, *(signal(each) for signal in model.signals)] for each in candidates]  # the 1 is for the bias
    rows.append([0] * (1 + len(model.signals)))
    is_right = [each.commit.sha in right for each in candidates]
    return CommitExample(case.repo, np.array(rows, float), np.array([*is_right, not any(is_right)]))


def fitted_weights(model: CommitModel[C], examples: Sequence[CommitExample], penalty: float) -> dict[str, float]:
    names = ["bias", *(signal.__name__ for signal in model.signals)]
    return dict(zip(names, _fit(model, examples, penalty).round(3).tolist(), strict=True))


def held_out_scores(model: CommitModel[C], examples: Sequence[CommitExample], penalty: float) -> list[Floats]:
    """The scores of each example's candidates, under weights fitted on the other repositories, if any."""
    weights = {}
    for repo in {each.repo for each in examples}:
        weights[repo] = _fit(model, [each for each in examples if each.repo != repo] or examples, penalty)
    return [each.rows[:-1] @ weights[each.repo] for each in examples]


def _fit(model: CommitModel[C], examples: Sequence[CommitExample], penalty: float) -> Floats:
    signed = np.array([True, *(signal in model.traits for signal in model.signals)])
    return fit_choice([(each.rows, each.right) for each in examples], signed, penalty)
