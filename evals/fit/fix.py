"""Fits the two models that recognise a fix, and the threshold above which one is claimed."""

from collections.abc import AsyncIterator, Sequence
from pathlib import Path

from evals.bench.ranking import asking
from evals.bench.ranking.cases import BugCase, KnownFix, with_fixes
from evals.bench.ranking.commit_scores import (
    FixGuess,
    print_fix_heading,
    print_fix_row,
    threshold_for,
)
from evals.fit.commit_models import FEWEST_CASES, commit_example, fitted_weights, held_out_chances
from servers.git.ranking.commits.candidate import CandidateCommit
from servers.git.ranking.commits.fixes import (
    WITH_TESTS,
    WITHOUT_TESTS,
    fix_candidates,
    likeliest,
    missing_commits,
    model_for,
)
from servers.git.ranking.weight_files import RankingWeights
from servers.git.repo.commits import read_commit

SHARED_INDEX_SECONDS = 180 * 86_400
LOWEST_THRESHOLD = 0.5  # a fix that is more likely wrong than right is never claimed


async def fit_fix(cases: Sequence[BugCase], clones: Path, weights: RankingWeights) -> dict[str, dict[str, float]]:
    """The new weights by model, or nothing if too few cases have a fix. `weights` locate the code."""
    cases = [case for case in cases if case.fix]
    if len(cases) < FEWEST_CASES:
        print(f"Kept the shipped weights for the fix: {len(cases)} cases have one, and {FEWEST_CASES} are needed.")
        return {}
    questions = []
    for repo in dict.fromkeys(case.repo for case in cases):
        own = [case for case in cases if case.repo == repo]
        questions += [question async for question in _questions(own, clones, weights)]

    fitted, chances = {}, {}
    for model in (WITH_TESTS, WITHOUT_TESTS):
        examples = [commit_example(model, case, candidates, fix.fix_commits) for case, fix, candidates in questions]
        fitted[model.name] = fitted_weights(model, examples)
        chances[model.name] = held_out_chances(model, examples)

    guesses = [FixGuess(0)] * len(questions)
    for at, (_, fix, candidates) in enumerate(questions):
        if candidates:
            top, chance = likeliest(candidates, chances[model_for(candidates).name][at].tolist())
            guesses[at] = FixGuess(chance, top.commit.sha in fix.fix_commits)
    threshold = max(threshold_for(guesses), LOWEST_THRESHOLD)
    print_fix_heading(guesses)
    print_fix_row("each repository held out", guesses, threshold)
    return {name: each | {"threshold": round(threshold, 3)} for name, each in fitted.items()}


async def _questions(
    cases: Sequence[BugCase], clones: Path, weights: RankingWeights
) -> AsyncIterator[tuple[BugCase, KnownFix, list[CandidateCommit]]]:
    """For each case of one repository, the commits that would be weighed with the fix in HEAD, and then without.

    To save indexing, the code is located at an earlier case's revision while that is recent enough.
    """
    async with asking.opened(cases[0], clones, weights) as (repo, diagnoser):
        dated = [(await read_commit(repo, fix.customer_rev), case, fix) for case, fix in with_fixes(cases)]
        dated.sort(key=lambda row: row[0].time)
        indexed, log = dated[0][0], await diagnoser.locator.log(repo, dated[-1][2].head_fixed)
        for customer, case, fix in dated:
            if customer.time - indexed.time > SHARED_INDEX_SECONDS:
                indexed = customer
            [(_, report)] = await diagnoser.located_reports(asking.question(case, indexed.sha))
            for head in (fix.head_fixed, fix.head_unfixed):
                own = log if log.position(head) is not None else await diagnoser.locator.log(repo, head)
                missing = await missing_commits(repo, fix.customer_rev, head, own)
                yield case, fix, await fix_candidates(repo, own, missing, report)
