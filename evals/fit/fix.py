"""Fits the two models that recognise a fix, and for each the threshold above which one is claimed."""

from collections.abc import AsyncIterator, Sequence
from math import ceil
from pathlib import Path
from typing import NamedTuple

from evals.bench.ranking import asking
from evals.bench.ranking.cases import BugCase, KnownFix
from evals.bench.ranking.commit_scores import FixGuess, print_fix_heading, print_fix_row, threshold_for
from evals.fit.commit_models import FEWEST_CASES, commit_example, fitted_weights, held_out_scores
from servers.git.ranking.commits.fix_candidates import FixCandidate, fix_candidates
from servers.git.ranking.commits.fix_model import PLAIN, TECHNICAL, model_for, plausible, prior, strength_of_best
from servers.git.ranking.commits.later import collect_later
from servers.git.ranking.commits.model import CommitModel
from servers.git.ranking.weight_files import RankingWeights
from servers.git.repo.commits import commits_between, read_commit

SHARED_INDEX_SECONDS = 180 * 86_400
LOWEST_THRESHOLD = 0.5  # a fix that is more likely wrong than right is never claimed
PENALTY = 0.15


class _Questions(NamedTuple):
    """The commits that are weighed for one case: with its fix in HEAD, and without."""

    case: BugCase
    fix: KnownFix
    model: CommitModel[FixCandidate]
    candidates: list[list[FixCandidate]]


async def fit_fix(cases: Sequence[BugCase], clones: Path, weights: RankingWeights) -> dict[str, dict[str, float]]:
    """The new weights of each model that has enough cases. `weights` locate the code."""
    cases = [case for case in cases if case.has_fix]
    questions = []
    for repo in dict.fromkeys(case.repo for case in cases):
        questions += [each async for each in _questions([case for case in cases if case.repo == repo], clones, weights)]

    fitted = {}
    rows: dict[str, list[FixGuess]] = {"tickets about applications": [], "other reports": []}
    for model in (PLAIN, TECHNICAL):
        own = [each for each in questions if each.model is model]
        if len(own) < FEWEST_CASES:
            print(f"Kept the shipped weights for {model.name}: it has {len(own)} cases, and {FEWEST_CASES} are needed.")
            continue
        fitted[model.name], guesses = _fit(model, own)
        threshold = fitted[model.name]["threshold"]
        for at, guess in enumerate(guesses):
            row = "tickets about applications" if own[at // 2].case.later_commit else "other reports"
            rows[row].append(guess._replace(strength=guess.strength >= threshold))
    for name, guesses in rows.items():
        if guesses:
            print_fix_heading(guesses)
            print_fix_row(f"{name}, held out", guesses, 1)
    return fitted


def _fit(model: CommitModel[FixCandidate], questions: Sequence[_Questions]) -> tuple[dict[str, float], list[FixGuess]]:
    """The weights with their threshold, and the guesses that they make with each repository held out."""
    asked = [(each.case, candidates, each.fix.fix_commits) for each in questions for candidates in each.candidates]
    examples = [commit_example(model, *each) for each in asked]
    guesses = [
        _guess({each: score + prior(each) for each, score in zip(candidates, scores.tolist(), strict=True)}, right)
        for (_, candidates, right), scores in zip(asked, held_out_scores(model, examples, PENALTY), strict=True)
    ]
    threshold = max(ceil(1000 * threshold_for(guesses)) / 1000, LOWEST_THRESHOLD)
    return fitted_weights(model, examples, PENALTY) | {"threshold": min(threshold, 1)}, guesses


def _guess(scores: dict[FixCandidate, float], right: Sequence[str]) -> FixGuess:
    if not scores:
        return FixGuess(0)
    best, strength = strength_of_best(scores)
    return FixGuess(strength, best.commit.sha in right, [each.commit.sha in right for each in plausible(scores)])


async def _questions(cases: Sequence[BugCase], clones: Path, weights: RankingWeights) -> AsyncIterator[_Questions]:
    """For the cases of one repository.

    To save indexing, they share a log, and a library's code is located at an earlier case's revision if that is recent.
    """
    async with asking.open_clone(cases[0], clones, weights) as (repo, diagnoser):
        fixes = [(case, await asking.known_fix(repo, case)) for case in cases]
        dated = [(await read_commit(repo, fix.customer_rev), case, fix) for case, fix in fixes]
        dated.sort(key=lambda row: row[0].time)
        indexed, log = dated[0][0], await diagnoser.locator.log(repo, dated[-1][2].head_fixed)
        for customer, case, fix in dated:
            if case.later_commit or customer.time - indexed.time > SHARED_INDEX_SECONDS:
                indexed = customer
            [(_, report)] = await diagnoser.located_reports(asking.question(case, indexed.sha))
            candidates = []
            for head in (fix.head_fixed, fix.head_unfixed):
                own = log if log.position(head) is not None else await diagnoser.locator.log(repo, head)
                missing = await commits_between(repo, customer.sha, head)
                later = await collect_later(repo, own, customer.sha, head, missing.__contains__)
                candidates.append(await fix_candidates(repo, later, report))
            yield _Questions(case, fix, model_for(report), candidates)
