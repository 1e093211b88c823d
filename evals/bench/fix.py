"""How often find_commits finds a report's later fix, and claims one that is not there, beside plain BM25."""

from collections.abc import AsyncIterator, Sequence
from pathlib import Path
from typing import NamedTuple

from evals.bench import _commits
from evals.bench._cases import BugCase, KnownFix
from servers.git.ranking.commits.candidate import CandidateCommit
from servers.git.ranking.commits.fixes import (
    WITH_TESTS,
    WITHOUT_TESTS,
    fix_candidates,
    likeliest,
    missing_commits,
    model_for,
)
from servers.git.repo.commits import read_commit

SHARED_INDEX_SECONDS = 180 * 86_400
FALSE_CLAIMS = 0.03  # the most that the threshold allows on held-out cases


class FixGuess(NamedTuple):
    strength: float
    is_right: bool = False


def main(argv: list[str]) -> int:
    return _commits.run("fix", __doc__, argv, _compare, _refit)


async def _compare(cases: list[BugCase], clones: Path) -> None:
    ours, baseline = [], []
    for case, fix in _with_fixes(cases):
        heads = (fix.head_fixed, fix.head_unfixed)
        for answer in await _commits.find_commits(case, clones, fix.customer_rev, heads):
            ours.append(FixGuess(1, answer.fixed_by.sha in fix.fix_commits) if answer.fixed_by else FixGuess(0))
        async with _commits.opened(case, clones) as (repo, diagnoser):
            for head in heads:
                best = await _commits.by_bm25(repo, diagnoser.locator, case.title, head, fix.customer_rev)
                baseline.append(FixGuess(best[0][1], best[0][0] in fix.fix_commits) if best else FixGuess(0))
    _print_heading(ours)
    _print_row("find_commits", ours, 1)
    _print_row("BM25, best threshold for 3% here", baseline, _threshold(baseline, FALSE_CLAIMS))
    _print_row("BM25, always answering", baseline, 1e-9)


async def _refit(cases: list[BugCase], clones: Path) -> None:
    questions = []
    for name in dict.fromkeys(case.repo for case, _ in _with_fixes(cases)):
        own = [case for case in cases if case.repo == name]
        questions += [question async for question in shortlists(own, clones)]
    fit_questions(questions)


def fit_questions(questions: Sequence[tuple[BugCase, KnownFix, list[CandidateCommit]]]) -> None:
    models = {model.name: model for model in (WITH_TESTS, WITHOUT_TESTS)}
    examples = {
        name: [_commits.example(model, case, candidates, fix.fix_commits) for case, fix, candidates in questions]
        for name, model in models.items()
    }
    chances = {name: _commits.held_out(model, examples[name]) for name, model in models.items()}
    guesses = [FixGuess(0)] * len(questions)
    for at, (_, fix, candidates) in enumerate(questions):
        if candidates:
            top, chance = likeliest(candidates, chances[model_for(candidates).name][at].tolist())
            guesses[at] = FixGuess(chance, top.commit.sha in fix.fix_commits)
    threshold = _threshold(guesses, FALSE_CLAIMS)
    _print_heading(guesses)
    _print_row("each repository held out", guesses, threshold)
    for name, model in models.items():
        _commits.save(model, _commits.fit(model, examples[name]), threshold=round(threshold, 3))


async def shortlists(
    cases: Sequence[BugCase], clones: Path
) -> AsyncIterator[tuple[BugCase, KnownFix, list[CandidateCommit]]]:
    """For each case of one repository, the commits that would be weighed with the fix in HEAD, and then without.

    To save indexing, the code is located at an earlier case's revision while that is recent enough.
    """
    async with _commits.opened(cases[0], clones) as (repo, diagnoser):
        dated = [(await read_commit(repo, fix.customer_rev), case, fix) for case, fix in _with_fixes(cases)]
        dated.sort(key=lambda row: row[0].time)
        indexed, log = dated[0][0], await diagnoser.locator.log(repo, dated[-1][2].head_fixed)
        for customer, case, fix in dated:
            if customer.time - indexed.time > SHARED_INDEX_SECONDS:
                indexed = customer
            [(_, report)] = await diagnoser.located_reports(_commits.question(case, indexed.sha))
            for head in (fix.head_fixed, fix.head_unfixed):
                own = log if log.position(head) is not None else await diagnoser.locator.log(repo, head)
                missing = await missing_commits(repo, fix.customer_rev, head, own)
                yield case, fix, await fix_candidates(repo, own, missing, report)


def _with_fixes(cases: Sequence[BugCase]) -> list[tuple[BugCase, KnownFix]]:
    return [(case, case.fix) for case in cases if case.fix]


def _threshold(guesses: Sequence[FixGuess], false_claims: float) -> float:
    """Guesses come in pairs: with the fix in HEAD, then without."""
    unfixed = sorted((guess.strength for guess in guesses[1::2]), reverse=True)
    return float(unfixed[int(false_claims * len(unfixed))]) + 1e-9


def _print_heading(guesses: Sequence[FixGuess]) -> None:
    print(f"{f'{len(guesses) // 2} cases, in percent':36}{'fix found':>10}{'wrong commit':>14}{'claimed, unfixed':>18}")


def _print_row(name: str, guesses: Sequence[FixGuess], threshold: float) -> None:
    fixed, unfixed = ([guess.is_right for guess in guesses[at::2] if guess.strength >= threshold] for at in (0, 1))
    found, wrong, false = (200 * count / len(guesses) for count in (sum(fixed), fixed.count(False), len(unfixed)))
    print(f"{name:36}{found:10.1f}{wrong:14.1f}{false:18.1f}")
